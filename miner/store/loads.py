"""The record of what was read, and how far."""

from __future__ import annotations

import json
from collections import Counter
from collections.abc import Sequence
from typing import TYPE_CHECKING

from miner.core.load import Load
from miner.core.periods import now
from miner.store import schema
from miner.store.database import Database

if TYPE_CHECKING:
    from miner.core.batch import BadRow

_AS_JSON = ("position", "dropped", "options")
#: The newest so many are kept.
MOST_BAD_ROWS = MOST_PASSED_OVER = 10_000


class Loads(dict[int, Load]):
    """By id, oldest first. Change one through `edit`, so that `save` stores it."""

    def __init__(self, db: Database) -> None:
        self._db, self._edited = db, set[int]()
        for row in db.rows(schema.loads.select().order_by("id")):
            fields = row._asdict()
            load = self[row.id] = Load(**fields | {n: json.loads(fields[n]) for n in _AS_JSON})
            load.dropped = Counter(load.dropped)

    def edit(self, number: int) -> Load:
        self._edited.add(number)
        return self[number]

    def save(self) -> None:
        edited, self._edited = sorted(self._edited & self.keys()), set()
        rows = [vars(self[number]) for number in edited]
        if rows := [row | {name: json.dumps(row[name]) for name in _AS_JSON} for row in rows]:
            self._db.run("store/merge_loads", loads=json.dumps(rows, default=str))


def save_bad_rows(db: Database, load: int, bad_rows: Sequence[BadRow]) -> None:
    if bad_rows := bad_rows[-MOST_BAD_ROWS:]:
        rows = [dict(zip(("line", "cause", "text"), row, strict=True)) for row in bad_rows]
        db.run("store/insert_bad_rows", load=load, bad_rows=json.dumps(rows))
        db.run("store/trim_bad_rows", most=MOST_BAD_ROWS)


def save_passed_over(db: Database, notes: Sequence[tuple[str, str]]) -> None:
    """Each is a source that was not read, or not all of it, and why."""
    if distinct := list(dict.fromkeys(notes))[-MOST_PASSED_OVER:]:
        db.run("store/merge_passed_over", notes=json.dumps(distinct), now=now())
        db.run("store/trim_passed_over", most=MOST_PASSED_OVER)
