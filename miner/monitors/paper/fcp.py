"""`fcp-published`: Koh and Shin's FCP algorithm as printed, with its arithmetic corrected.

It can miss a frequent itemset, and its estimates have no bounds.
"""

from typing import Any

import numpy as np

from miner.core import arrow
from miner.core.sets import Array
from miner.kernels import segments
from miner.kernels.bitmaps import Tile
from miner.kernels.segments import COLUMNS, NEVER, Cutting
from miner.monitors.admission import NO_CUTS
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
        self._stored = self._unstored = _NO_ROWS

    def load(self) -> None:
        super().load()
        table = schema.fcp_rqueue
        rows = self.db.arrow(table.select().where(table.c.monitor == self.id))
        self._stored = np.array([arrow.to_numpy(rows[name]) for name in COLUMNS], np.int64).T

    def occurred(self, records: FcpRecords, tile: Tile) -> None:
        """Cuts at each changing point, and after a gap so long that the record died in it.

        The paper does not store a segment's last occurrence. It reckons the latest that it can be,
        as no gap within the segment was a changing point, and `AdjustStart` goes by that.
        """
        gap = self._gap
        cutting = Cutting(min(gap, self.width), 1, NEVER, NEVER, 0, False)
        closed = segments.append(records.tails, tile, records.seen, cutting, NO_CUTS)
        _, start, last, ct, ac, _ = closed.T
        latest = np.minimum(ct - gap - 1, start + (ac - 1) * gap)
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
        t_s, f = records.tail_start.copy(), records.tail_count.copy()
        for rows in (self._stored, self._unstored) if len(records) else ():
            owner, start, _, _, ac, _ = rows.T
            at = np.minimum(records.id.searchsorted(owner), len(records) - 1)
            owned = records.id[at] == owner
            np.minimum.at(t_s, at[owned], start[owned])
            np.add.at(f, at[owned], ac[owned])
        return t_s, f, records.t_e

    def store_records(self) -> None:
        self._expire()
        self._closed = [self._unstored]
        self.write_records(horizon=self.first() - 1)
        self._stored, self._unstored = np.concatenate((self._stored, self._unstored)), _NO_ROWS
