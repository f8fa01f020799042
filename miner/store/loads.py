"""The record of what was read, and how far."""

from __future__ import annotations

import json
from collections import Counter
from dataclasses import dataclass, field
from datetime import datetime
from typing import TYPE_CHECKING, Any

from miner.store import schema
from miner.store.database import Database
from miner.store.stream import now

if TYPE_CHECKING:
    from miner.batch import Mark


@dataclass
class Load:
    """See `schema.loads`."""

    id: int
    source: str
    shape: str | None = None
    position: dict[str, Any] = field(default_factory=dict)
    finished: bool = False
    rows_read: int = 0
    baskets: int = 0
    dropped: Counter[str] = field(default_factory=Counter)
    last_t: int | None = None
    started_at: datetime = field(default_factory=now)
    updated_at: datetime = field(default_factory=now)

    def advance(self, mark: Mark, baskets: int, dropped: Counter[str]) -> None:
        self.source, self.shape = mark.source, mark.shape or self.shape
        self.position, self.finished = mark.position, mark.finished
        self.rows_read += mark.rows
        self.baskets += baskets
        self.dropped = self.dropped + mark.dropped + dropped
        self.updated_at = now()


def load_all(db: Database) -> list[Load]:
    """Oldest first."""
    found = []
    for row in db.rows(schema.loads.select().order_by("id")):
        load = Load(**row._asdict())
        load.position, load.dropped = json.loads(row.position), Counter(json.loads(row.dropped))
        found.append(load)
    return found


def save(db: Database, loads: list[Load]) -> None:
    if loads:
        rows = [vars(load) | {"position": json.dumps(load.position)} for load in loads]
        db.run("store/merge_loads", loads=json.dumps(rows, default=str))


def save_bad_rows(db: Database, mark: Mark) -> None:
    if mark.bad_rows:
        rows = [dict(zip(("line", "cause", "text"), row, strict=True)) for row in mark.bad_rows]
        db.run("store/insert_bad_rows", load=mark.load, bad_rows=json.dumps(rows))
