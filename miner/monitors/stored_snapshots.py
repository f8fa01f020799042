"""The snapshots that a monitor has stored: which of them are stale, and deleting them.

A snapshot's *place* is the number of its last period, or in a count window its last position.
"""

from typing import NamedTuple

import numpy as np
import sqlalchemy

from miner.core import arrow
from miner.core.periods import END_OF_TIME
from miner.core.sets import Array
from miner.monitors.windows.base import Window
from miner.store import schema


class Taken(NamedTuple):
    """An entry a snapshot; see `schema.snapshots`. `stale_by` is -1 for one that is not stale."""

    ids: Array
    places: Array
    loads: Array
    stale_by: Array


class StoredSnapshots:
    def __init__(self, monitor: int, window: Window) -> None:
        self._monitor, self._window, self._db = monitor, window, window.kept.db

    def since(self, place: int = -END_OF_TIME) -> Taken:
        t, period = self._window.start_of(place)
        bounds = {"t": t, "period": period, "newest": self._window.kept.stream.newest_load}
        rows = self._db.rows("snapshots/taken", monitor=self._monitor, **bounds)
        entries = [
            (number, self._window.place(t, period), load, -1 if stale_by is None else stale_by)
            for number, t, period, load, stale_by in rows
        ]
        return Taken(*np.array(entries, np.int64).reshape(-1, 4).T)

    def reaching(self, taken: Taken, firsts: Array, lasts: Array) -> Array:
        """Which have one of these ranges of places in their windows. The ranges are in order."""
        latest = firsts.searchsorted(taken.places, "right") - 1
        return (latest >= 0) & (lasts[latest] > taken.places - self._window.width)

    def mark(self, ids: Array, stale_by: int | None) -> None:
        if len(ids):
            incoming = arrow.table(id=ids)
            self._db.run(
                "snapshots/mark_stale", monitor=self._monitor, incoming=incoming, load=stale_by
            )

    def delete(self, ids: Array) -> None:
        if not len(ids):
            return
        for table in (schema.snapshots, schema.snapshot_counts, schema.snapshot_estimates):
            own = f"monitor = :monitor AND {'id' if 'id' in table.c else 'snapshot'} IN (FROM ids)"
            deleting = sqlalchemy.text(f"DELETE FROM {table.name} WHERE {own}")
            self._db.run(deleting, monitor=self._monitor, ids=arrow.table(id=ids))
