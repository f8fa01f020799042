"""How far the stream and each monitor have got."""

from __future__ import annotations

from typing import Any

import sqlalchemy

from miner.store.database import Database
from miner.store.stream import Stream


def describe(db: Database) -> dict[str, Any]:
    monitors = db.rows(sqlalchemy.text("FROM monitors"))
    return {
        "transactions": Stream.load(db).transactions,
        "monitors": [row._asdict() for row in monitors],
    }
