"""`fcp-published`: Koh and Shin's FCP algorithm as printed, with its arithmetic corrected.

It can miss a frequent itemset, and its estimates have no bounds.
"""

from typing import Any

import numpy as np

from miner.core import arrow
from miner.core.sets import Array
from miner.kernels.segments import COLUMNS, NEVER, Cutting
from miner.monitors.fcp.base import Fcp, FcpRecords
from miner.monitors.paper.base import Published
from miner.store import schema

_LAST = COLUMNS.index("last")
_NO_ROWS = np.empty((0, len(COLUMNS)), np.int64)


class PublishedFcp(Published[FcpRecords], Fcp):
    """Every pruning point reads the Rqueues, so they are held in memory too."""

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self._gap = min(int(1 / self.settings.min_support), NEVER)
        self.cutting = Cutting(min(self._gap, self.width), 1, NEVER, NEVER)
        self._stored = self._unstored = _NO_ROWS

    def load(self) -> None:
        super().load()
        table = schema.fcp_rqueue
        rows = self.db.arrow(table.select().where(table.c.monitor == self.id))
        self._stored = np.array([arrow.to_numpy(rows[name]) for name in COLUMNS], np.int64).T

    def enqueue(self, records: FcpRecords, closed: Array) -> None:
        """Segments are cut at each changing point, and after a gap so long that the record died.

        The paper does not store a segment's last occurrence. It reckons the latest that it can be,
        as no gap within the segment was a changing point, and `AdjustStart` goes by that.
        """
        _, _, start, last, ct, ac, _ = closed.T
        latest = np.minimum(ct - self._gap - 1, start + (ac - 1) * self._gap)
        np.copyto(last, latest, where=ct - last <= self.width)
        self._unstored = np.concatenate((self._unstored, closed))

    def _expire(self) -> None:
        self._stored, self._unstored = (
            rows.compress(rows[:, _LAST] >= self.first(), axis=0)
            for rows in (self._stored, self._unstored)
        )

    def lives(self) -> tuple[Array, Array, Array]:
        self._expire()
        records = self.records
        t_s, f = records.tail_start.copy(), records.f - records.c_d
        for rows in (self._stored, self._unstored) if len(records) else ():
            owner, _, start, _, _, ac, _ = rows.T
            at = np.minimum(records.id.searchsorted(owner), len(records) - 1)
            owned = records.id[at] == owner
            np.minimum.at(t_s, at[owned], start[owned])
            np.add.at(f, at[owned], ac[owned])
        return t_s, f, records.t_e

    def store_records(self) -> None:
        t_s, f, _ = self.lives()
        self.rqueue.add(self._unstored)
        self.rqueue.expire(self.extent)
        records = self.records
        records.c_d += f - records.f
        records.t_s[:], records.f[:] = t_s, f
        self.write_records(horizon=self.first() - 1)
        self._stored, self._unstored = np.concatenate((self._stored, self._unstored)), _NO_ROWS
