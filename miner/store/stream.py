"""The store's one row about the stream as a whole."""

from __future__ import annotations

import json
from dataclasses import asdict, dataclass
from datetime import datetime
from typing import Any
from zoneinfo import ZoneInfo

from miner.core import periods
from miner.store import schema
from miner.store.database import Database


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

    @staticmethod
    def load(db: Database) -> Stream:
        row = db.rows(schema.stream.select())[0]._asdict()
        return Stream(**row | {"inputs": json.loads(row["inputs"])})

    def save(self, db: Database) -> None:
        self.committed_at = periods.now()
        db.run(schema.stream.update(), **asdict(self) | {"inputs": json.dumps(self.inputs)})

    @property
    def transactions(self) -> int:
        return self.t + self.set_aside

    @property
    def timezone(self) -> ZoneInfo:
        return periods.zone(self.inputs.get("timezone"))
