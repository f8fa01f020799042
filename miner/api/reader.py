"""The questions that an open store answers."""

import functools
import logging
import threading
from collections.abc import Callable
from dataclasses import replace
from typing import Any, Self, TypeVar, Unpack, cast

from miner.options import values
from miner.options.question import (
    ChangeOptions,
    Question,
    ReportOptions,
    RuleOptions,
    ScopeOptions,
    TopOptions,
)
from miner.options.values import Count, Names
from miner.output.rows import Rows
from miner.queries import counting, explain, notes, rules, status, top
from miner.queries.explain import Explanation
from miner.queries.scope import Scope
from miner.store.database import Database

Method = TypeVar("Method", bound=Callable[..., Any])


def in_turn(method: Method) -> Method:
    """A store has one connection, so its threads take turns."""

    @functools.wraps(method)
    def locked(self: "Reader", *arguments: Any, **options: Any) -> Any:
        with self._lock:
            return method(self, *arguments, **options)

    return cast(Method, locked)


class Reader:
    """A store that is open for questions. Their options are those of the commands. Any
    thread may ask.

    >>> with miner.open("shop.duckdb") as writer:
    ...     loads = writer.ingest([["milk"]] * 60 + [["milk", "tea"]] * 40)
    >>> store = miner.open("shop.duckdb", read_only=True)
    """

    def __init__(self, db: Database) -> None:
        self._db, self._lock = db, threading.RLock()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @in_turn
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

    @in_turn
    def top(self, limit: Count = 20, **options: Unpack[TopOptions]) -> Rows:
        """The frequent itemsets, most frequent first; all of them if `limit` is None.

        >>> store.top(min_size=2)[0]["items"]
        ['milk', 'tea']
        """
        question = Question.parse(TopOptions, options, limit)
        return self._noted(top.top(Scope(self._current(), question)))

    @in_turn
    def rules(self, limit: Count = 20, **options: Unpack[RuleOptions]) -> Rows:
        """The association rules with one item on the right, by falling lift.

        >>> store.rules(predict="tea")[0]["confidence"]
        0.4
        """
        question = Question.parse(RuleOptions, options, limit)
        return self._noted(rules.rules(self._current(), question))

    @in_turn
    def changes(self, limit: Count = 20, **options: Unpack[ChangeOptions]) -> Rows:
        """The itemsets that rose or fell by more than chance, the surest first.

        >>> store.changes(last=50)[0]["change"]
        'rose'
        """
        from miner.queries import changes

        question = Question.parse(ChangeOptions, options, limit)
        return self._noted(changes.changes(Scope(self._current(), question)))

    @in_turn
    def explain(
        self, items: Names, examples: int | str = 5, **options: Unpack[ScopeOptions]
    ) -> Explanation:
        """One itemset's count, its history, its newest baskets, and SQL that gives the count.

        >>> store.explain("tea").examples[0]["t"]
        100
        """
        most = values.count("examples", examples, least=0)
        scope = Scope(self._current(), Question.parse(ScopeOptions, options))
        explanation = explain.explain(scope, counting.itemset(scope, items), most)
        return replace(explanation, summary=self._noted(explanation.summary))

    @in_turn
    def report(self, limit: int | str = 10, **options: Unpack[ReportOptions]) -> str:
        """One HTML page, which needs no other file, with up to `limit` rows in each table.

        >>> "milk" in store.report()
        True
        """
        from miner.queries.report.page import page

        question, db = Question.parse(ReportOptions, options, limit), self._current()
        return page(db, db.path.stem, question, self.notes())

    @in_turn
    def count(self, items: Names, **options: Unpack[ScopeOptions]) -> int:
        """How many baskets of the window hold all of these items, however few.

        Where the baskets are not kept, this is the monitor's own count; `explain` has its bounds.

        >>> store.count(["milk", "tea"])
        40
        """
        scope = Scope(self._current(), Question.parse(ScopeOptions, options))
        count = counting.figures(scope, counting.itemset(scope, items))["count"]
        for note in (*notes.caveats(scope, stored=scope.span is None), *self.notes()):
            logging.getLogger("miner").info("%s", note)
        return count

    @in_turn
    def sql(self, query: str) -> Rows:
        """Runs one query that only reads.

        >>> store.sql("select max(t) as newest from baskets")[0]
        {'newest': 100}
        """
        return Rows(self._current().query(query), self.notes())

    @in_turn
    def status(self) -> dict[str, Any]:
        """How far the stream and each monitor have got.

        >>> store.status()["transactions"]
        100
        """
        return status.describe(self._current())
