"""The record of what was read, and how far."""

from __future__ import annotations

import json
from collections import Counter
from typing import TYPE_CHECKING

from miner.core.load import Load
from miner.store import schema
from miner.store.database import Database

if TYPE_CHECKING:
    from miner.core.batch import LoadProgress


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


def save_bad_rows(db: Database, advance: LoadProgress) -> None:
    if advance.bad_rows:
        rows = [dict(zip(("line", "cause", "text"), row, strict=True)) for row in advance.bad_rows]
        db.run("store/insert_bad_rows", load=advance.load, bad_rows=json.dumps(rows))
