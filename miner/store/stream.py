"""The store's one row about the stream as a whole."""

from __future__ import annotations

import json
from dataclasses import dataclass
from datetime import datetime
from typing import Any
from zoneinfo import ZoneInfo

from miner.core import periods
from miner.options.input import FIXED
from miner.store import schema
from miner.store.database import Database

_AS_JSON = ("inputs", "clock", "recent", "undo")


@dataclass
class Stream:
    """See `schema.stream`."""

    t: int
    set_aside: int
    kept_after: int
    kept_since: int | None
    newest: int | None
    keep: str | None
    inputs: dict[str, Any]
    items_in_use: int
    committed_at: datetime | None
    newest_load: int
    steps: int
    waiting: int
    clock: dict[str, int]
    recent: dict[str, list[int]]
    undo: list[dict[str, Any]]
    dropped_ids: int
    ids_since: int | None
    traced_from: int
    read_anew_after: int

    @staticmethod
    def load(db: Database) -> Stream:
        row = db.rows(schema.stream.select())[0]._asdict()
        return Stream(**row | {name: json.loads(row[name]) for name in _AS_JSON})

    def save(self, db: Database) -> None:
        self.committed_at, row = periods.now(), vars(self)
        db.run(schema.stream.update(), **row | {name: json.dumps(row[name]) for name in _AS_JSON})

    def remember(self, fixed: dict[str, Any]) -> bool:
        """Takes these for its fixed input options. Returns whether any has changed."""
        own = {name: value for name, value in self.inputs.items() if name not in FIXED}
        old, self.inputs = self.inputs, own | json.loads(json.dumps(fixed))
        return self.inputs != old

    def next_step(self) -> int:
        self.steps += 1
        return self.steps

    @property
    def transactions(self) -> int:
        return self.t + self.set_aside

    @property
    def timezone(self) -> ZoneInfo:
        return periods.zone(self.inputs.get("timezone"))

    @property
    def session_gap(self) -> int | None:
        """In microseconds, if baskets are sessions."""
        gap = periods.Duration.parse(self.inputs.get("session_gap"))
        return gap.length if gap else None
