"""Koh and Shin's frequency changing points: the records `(t_s, f, t_e, C_d)` and their Rqueues.

`exact` and `approximate` differ in how they reach an answer from them.
"""

from math import floor
from typing import Any

import numpy as np

from miner.core import arrow
from miner.core.piece import Piece
from miner.core.sets import Array, Sets
from miner.kernels import occurrences, segments
from miner.kernels.segments import LATE, NEVER, Cutting, Fields
from miner.monitors.admission import BlockMonitor
from miner.monitors.fcp.rqueue import Rqueue
from miner.monitors.records import Records
from miner.monitors.windows.base import Extent
from miner.store import schema

_FEWEST_IN_ROW = 8  # occurrences, where the counts do not depend on the cuts
_RECORDS_EACH = 250  # there, each so many records make the rows one occurrence longer


class FcpRecords(Records):
    #: The paper's record: `f` occurrences from `t_s` on, of which `c_d` are in the Rqueue. The
    #: others are the open segment, or *tail*, whose last is at `t_e`.
    t_s: Array
    f: Array
    t_e: Array
    c_d: Array
    #: The tail's first occurrence, and the number of its period.
    tail_start: Array
    tail_period: Array
    #: How many of the `f` have left a count window, while the rest of their segment has not.
    gone: Array
    #: The most occurrences in the window that can have come before `since`.
    missed: Array
    #: 1 if an exact monitor needs its count however low that is; see `exact.py`.
    pinned: Array

    def find(self, ids: Array) -> tuple[Array, Array]:
        """Which of these ids have a record, and the indices of those records."""
        rows = self.id.searchsorted(ids)
        known = np.append(self.id, -1)[rows] == ids
        return known, rows[known]

    def lose(self, ids: Array, last: Array, ct: Array, ac: Array, left: int) -> None:
        """Takes expired segments, given by their columns, out of their records."""
        known, rows = self.find(ids)
        lost = np.bincount(rows, ac[known], len(self)).astype(np.int64)
        self.f -= lost
        self.c_d -= lost
        self.gone[rows] = 0
        np.maximum.at(self.t_s, rows, np.maximum(ct, (last + 1) * (last <= left))[known])


class Fcp(BlockMonitor[FcpRecords]):
    kind, table = FcpRecords, schema.fcp_records

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self.rqueue, self.cutting = Rqueue(self.db, self.id), Cutting(NEVER, NEVER, NEVER, NEVER)
        #: The window at the end of the present step. Segments that leave by then need no row.
        self._target = self.extent
        #: The records as the table has them.
        self._written = FcpRecords.new(Sets.of(), 0, 0)
        self._ids_written: int = self.state.get("next_id", 0)

    def load(self) -> None:
        super().load()
        self._written = self.records.copy()

    def plan_cuts(self, target: Extent) -> None:
        """Decides how segments are cut on the way to the target, where they will be written."""
        blocks, window = self.blocks, self.settings.window
        width = window if isinstance(window, int) else target.n
        least = max(_FEWEST_IN_ROW if self.exact else 1, floor(blocks.error * width / 100))
        if window is None:
            least = NEVER  # nothing would ever expire
        gap = min(blocks.support.denominator // blocks.support.numerator, NEVER)
        block = NEVER if self.settings.period else blocks.length
        self.cutting, self._target = Cutting(gap, least, 8 * least, block), target

    def count(self, records: FcpRecords, piece: Piece) -> None:
        cutting, periods = self.cutting, self.window.periods(piece)
        least = max(len(self.records), len(records)) // _RECORDS_EACH
        if self.exact and least > cutting.least:
            cutting = cutting._replace(least=least, most=8 * least)
        fields = Fields(*(getattr(records, name) for name in Fields._fields))
        for tile in occurrences.tiles(records.itemsets, piece.baskets):
            self.enqueue(records, segments.append(fields, tile, piece, periods, cutting))

    def enqueue(self, records: FcpRecords, rows: Array) -> None:
        ids, period, _, last, ct, ac, cause = rows.T
        expired = ((last <= self._target.left) | (period < self._target.first)) & (cause != LATE)
        if expired.any():
            records.lose(ids[expired], last[expired], ct[expired], ac[expired], self._target.left)
            rows = rows[~expired]
        self.rqueue.add(rows)

    def adjust_start(self) -> None:
        """The paper's `AdjustStart`: the segments that have left the window leave their records."""
        records, extent = self.records, self.extent
        ids, last, ct, ac = self.rqueue.expire(extent)
        records.lose(ids, last, ct, ac, extent.left)
        np.copyto(records.f, records.c_d, where=records.tail_period < extent.first)

    def write_records(self, horizon: int | None) -> None:
        """Stores the records that have changed; SQL then prunes those that have ended.

        So has one that has not occurred after the `horizon` or, without one, in the window.
        """
        db, records = self.db, self.records
        self.rqueue.write()
        records.missed[:] = self.missed(records.since)
        new, changed, ended = records.changes_from(self._written)
        if changed.any():
            columns = {name: c[changed] for name, c in records.columns(self.table).items()}
            db.run("fcp/update_records", monitor=self.id, incoming=arrow.table(**columns))
        if new.any():
            added = records.take(new)
            names = arrow.name_lists(added.itemsets, self.vocabulary.names)
            rows = arrow.table(items=names, item_ids=added.itemsets, **added.columns(self.table))
            db.insert(self.table, rows, monitor=self.id)
        pruned = db.arrow(
            "fcp/prune_records", monitor=self.id, ended=arrow.table(id=ended), horizon=horizon
        )
        ended = arrow.to_numpy(pruned["id"])
        if len(indices := records.find(ended)[1]):
            self.records = records.take(np.bincount(indices, minlength=len(records)) == 0)
        unwritten = np.arange(self._ids_written, self.state["next_id"])
        ended = np.append(ended, unwritten[~records.find(unwritten)[0]])  # those came and went
        if len(ended):
            db.run("fcp/prune_rqueue", monitor=self.id, ended=arrow.table(id=ended))
        self._written, self._ids_written = self.records.copy(), self.state["next_id"]
