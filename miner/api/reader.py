"""The questions that an open store answers."""

from __future__ import annotations

import logging
from collections.abc import Iterable
from dataclasses import replace
from typing import Any, Self

from miner.options import values
from miner.options.question import BAR, SCOPE, SELECTION, Question
from miner.output.rows import Rows
from miner.queries import counting, explain, notes, rules, status, top
from miner.queries.explain import Explanation
from miner.queries.scope import Scope
from miner.store.database import Database


class Reader:
    def __init__(self, db: Database) -> None:
        self._db = db

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._db.close()

    def _current(self) -> Database:
        """The database, with everything committed that a read must see."""
        return self._db

    def notes(self) -> list[str]:
        """What every answer from this store should say."""
        return []

    def _noted(self, rows: Rows) -> Rows:
        return replace(rows, notes=[*rows.notes, *self.notes()])

    def top(self, limit: int | str | None = 20, **options: Any) -> Rows:
        """The frequent itemsets, most frequent first; all of them if `limit` is None.

        `options` are those of `miner top`: `monitor`, `min_support`, `min_count`, `min_size`,
        `max_size`, `max_itemsets`, `closed`, `maximal`, `with_`, `sort`, `at`, `last`, `for_`
        and `by`.
        """
        allowed = (*SCOPE, *BAR, *SELECTION, "by")
        question = Question.parse(options | {"limit": limit}, *allowed, sorts=top.SORTS)
        return self._noted(top.top(Scope(self._current(), question)))

    def rules(self, limit: int | str | None = 20, **options: Any) -> Rows:
        """The association rules with one item on the right, by falling lift.

        `options` are those of `top`, and `min_confidence`, `min_lift`, `predict` and `redundant`.
        """
        allowed = (*SCOPE, *BAR, *SELECTION, "by", *rules.OPTIONS)
        question = Question.parse(options | {"limit": limit}, *allowed, sorts=rules.SORTS)
        return self._noted(rules.rules(self._current(), question))

    def changes(self, limit: int | str | None = 20, **options: Any) -> Rows:
        """The itemsets that rose or fell by more than chance, the surest first.

        `options` are `against`, and those of `top` but for `closed`, `maximal`, `sort` and `by`.
        """
        from miner.queries import changes

        allowed = (*SCOPE, *BAR, "limit", "min_size", "with_", "against")
        question = Question.parse(options | {"limit": limit}, *allowed)
        return self._noted(changes.changes(Scope(self._current(), question)))

    def explain(
        self, items: Iterable[Any] | str, examples: int | str = 5, **options: Any
    ) -> Explanation:
        """One itemset's count, its history, its newest baskets, and SQL that gives the count.

        `options` are `monitor`, `at`, `last` and `for_`.
        """
        most = values.count("examples", examples, least=0)
        scope = Scope(self._current(), Question.parse(options, *SCOPE))
        explanation = explain.explain(scope, counting.itemset(scope, items), most)
        return replace(explanation, summary=self._noted(explanation.summary))

    def report(self, limit: int | str = 10, **options: Any) -> str:
        """One HTML page, which needs no other file, with up to `limit` rows in each table.

        `options` are `monitor`, `at`, `last`, `for_`, `against`, `min_support` and `min_count`.
        """
        from miner.queries.report.page import page

        allowed = (*SCOPE, "limit", "against", "min_support", "min_count")
        question = Question.parse(options | {"limit": limit}, *allowed)
        db = self._current()
        return page(db, db.path.stem, question, self.notes())

    def count(self, items: Iterable[Any] | str, **options: Any) -> int:
        """How many baskets of the window hold all of these items, however few.

        `options` are `monitor`, `at`, `last` and `for_`. Where the baskets are not kept, this is
        the monitor's own count, which `explain` gives with its bounds.
        """
        scope = Scope(self._current(), Question.parse(options, *SCOPE))
        count = counting.figures(scope, counting.itemset(scope, items))["count"]
        for note in (*notes.caveats(scope, stored=scope.span is None), *self.notes()):
            logging.getLogger("miner").info("%s", note)
        return count

    def sql(self, query: str) -> Rows:
        """Runs one query that only reads."""
        return Rows(self._current().query(query), self.notes())

    def status(self) -> dict[str, Any]:
        """How far the stream and each monitor have got."""
        return status.describe(self._current())
