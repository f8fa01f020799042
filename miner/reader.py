"""The questions that an open store answers."""

from __future__ import annotations

from typing import Any, Self

from miner.queries import status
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

    def top(self, limit: int | None = 20, *, monitor: str = "main") -> Rows:
        """The frequent itemsets, most frequent first."""
        return Rows(
            self._current().arrow("queries/top", monitor=monitor, limit=limit), self._notes()
        )

    def sql(self, query: str) -> Rows:
        """Runs one query that only reads."""
        return Rows(self._current().query(query), self._notes())

    def status(self) -> dict[str, Any]:
        """How far the stream and each monitor have got."""
        return status.describe(self._current())
