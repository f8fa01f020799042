"""A monitor's Rqueues: the closed segments of all its records, a row each in one table."""

import numpy as np

from miner.core import arrow
from miner.core.sets import Array
from miner.kernels.segments import COLUMNS, LATE
from miner.monitors.windows.base import Extent
from miner.store import schema
from miner.store.database import Database

_MOST_HELD = 400_000  # rows, in memory


class Rqueue:
    """Holds new rows and adjustments until the table is next read."""

    def __init__(self, db: Database, monitor: int) -> None:
        self._db, self._monitor = db, monitor
        self._held: list[Array] = []
        self._rows = 0

    def add(self, rows: Array) -> None:
        """Takes what `segments.append` returns."""
        if len(rows):
            self._held.append(rows)
            self._rows += len(rows)
        if self._rows > _MOST_HELD:
            self.write()

    def write(self) -> None:
        if not self._held:
            return
        rows, self._held, self._rows = np.concatenate(self._held), [], 0
        late = rows[:, -1] == LATE
        closed, changes = (dict(zip(COLUMNS, rows[mask].T, strict=True)) for mask in (~late, late))
        self._db.insert(schema.fcp_rqueue, arrow.table(**closed), monitor=self._monitor)
        if late.any():
            periods = {"first": int(changes["period"].min()), "last": int(changes["period"].max())}
            incoming = arrow.table(**changes)
            self._db.run("fcp/adjust_rqueue", monitor=self._monitor, incoming=incoming, **periods)

    def expire(self, extent: Extent) -> list[Array]:
        """Deletes the rows that have left the window. Gives their `record`, `last`, `ct`, `ac`."""
        self.write()
        bounds = {"left": extent.left, "first": extent.first}
        rows = self._db.arrow("fcp/adjust_start", monitor=self._monitor, **bounds)
        return [arrow.to_numpy(column) for column in rows.columns]

    def ahead(self, extent: Extent) -> list[Array]:
        """The `record` and `ac` of the rows whose period is after the window's last."""
        self.write()
        rows = self._db.arrow("fcp/rqueue_ahead", monitor=self._monitor, last=extent.last)
        return [arrow.to_numpy(column) for column in rows.columns]
