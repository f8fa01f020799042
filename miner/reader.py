"""The questions that an open store answers."""

from __future__ import annotations

import logging
from collections.abc import Iterable
from dataclasses import replace
from typing import Any, Self

from miner.queries import counting, finding, notes, status, top
from miner.queries.question import BAR, SCOPE, SELECTION, Question
from miner.queries.scope import Scope
from miner.rows import Rows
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

    def _notes(self) -> list[str]:
        """What every answer from this store should say."""
        return []

    def _noted(self, rows: Rows) -> Rows:
        return replace(rows, notes=[*rows.notes, *self._notes()])

    def top(self, limit: int | str | None = 20, **options: Any) -> Rows:
        """The frequent itemsets, most frequent first; all of them if `limit` is None.

        `options` are those of `miner top`: `monitor`, `min_support`, `min_count`, `min_size`,
        `max_size`, `max_itemsets`, `closed`, `maximal`, `with_`, `sort`, `at`, `last`, `for_`
        and `by`.
        """
        allowed = (*SCOPE, *BAR, *SELECTION, "by")
        question = Question.parse(options | {"limit": limit}, *allowed, sorts=top.SORTS)
        scope = Scope(self._current(), question)
        found = finding.find(scope)
        return self._noted(finding.to_rows(found, top.pick, top.noun(question), scope.question))

    def count(self, items: Iterable[Any] | str, **options: Any) -> int:
        """How many baskets of the window hold all of these items, however few.

        `options` are `monitor`, `at`, `last` and `for_`. Where the baskets are not kept, this is
        the monitor's own count, which `explain` gives with its bounds.
        """
        scope = Scope(self._current(), Question.parse(options, *SCOPE))
        count = counting.figures(scope, counting.itemset(scope, items))["count"]
        for note in (*notes.caveats(scope, stored=scope.span is None), *self._notes()):
            logging.getLogger("miner").info("%s", note)
        return count

    def sql(self, query: str) -> Rows:
        """Runs one query that only reads."""
        return Rows(self._current().query(query), self._notes())

    def status(self) -> dict[str, Any]:
        """How far the stream and each monitor have got."""
        return status.describe(self._current())
