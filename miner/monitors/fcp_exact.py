"""The default monitor: the true frequent itemsets and counts at every commit.

What the records' bounds leave open is settled from the kept baskets. Leaving baskets are
subtracted, which settles a head segment that straddles the window's start. A record that began
within the window is counted again from the window's start once it may be frequent. So a commit
costs what arrived. Only where the records cannot vouch for the answer is the window mined.
"""

from __future__ import annotations

from typing import Any

import numpy as np

from miner.kernels import bitmaps, lookup
from miner.monitors.base import Outcome
from miner.monitors.fcp import FROM_RECORDS, FROM_WINDOW, Fcp
from miner.monitors.snapshots import SnapshotLog
from miner.sets import Array
from miner.store.kept import Need

_MOST_CELLS = 2_000_000  # records times snapshots, counted in one step


class ExactFcp(Fcp):
    exact = keeps_window = can_rebuild = True

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self._log = SnapshotLog(self)
        self._outcome = Outcome(FROM_RECORDS)

    def retention(self) -> Need:
        return self.lane.need_windows(2)

    def block_start(self) -> int:
        """What has left the window no longer matters, and may not be kept."""
        return max(super().block_start(), int(self.lane.before(self.t)))

    def take_snapshots(self) -> None:
        """`advance` takes them on its way."""

    def advance(self, end: int) -> None:
        self.plan_cuts(end)
        if self.blocks.worthwhile:
            vouched = self._advance_by_blocks(end, self.lane.due)
        else:
            for t in self.lane.due.tolist():
                self._snapshot_by_mining(t)
            self.restart(end)
            vouched = False
        self._outcome = Outcome(FROM_RECORDS) if vouched else self._settle_by_mining()

    def _advance_by_blocks(self, end: int, due: Array) -> bool:
        """Returns whether the records vouch for the answer at `end`."""
        while True:
            start, stop = self.t, self.next_stop(end)
            reached = int(due.searchsorted(stop, "right"))
            if reached > (most := 1 + _MOST_CELLS // (len(self.records) + 1000)):
                reached, stop = most, int(due[most - 1])
            snapshots, due = due[:reached], due[reached:]
            self.admit(stop)
            cuts = np.append(snapshots, end) if stop == end else snapshots
            if len(cuts):
                counts, frequent, vouched = self._take_in_and_settle(stop, cuts)
                self._snapshot(snapshots, counts, frequent, vouched[:reached])
            else:
                self.take_in(stop)
            if stop > start:
                self.close_full_block()
            if stop == end:
                return bool(vouched[-1])

    def _take_in_and_settle(self, stop: int, cuts: Array) -> tuple[Array, Array, Array]:
        """The counts at each cut, which are frequent, and the cuts at which that is the answer."""
        records, since = self.records, self.records.since.copy()
        counts = self.take_in(stop, cuts)
        befores, thresholds = self.lane.before(cuts), self.thresholds(cuts)
        vouched = self.vouches(cuts, thresholds)
        late = np.flatnonzero(since > befores[0])
        missed = self.missed(befores, since[late, None])
        doubtful = ((missed > 0) & (counts[late] + missed >= thresholds) & vouched).any(axis=1)
        if doubtful.any():
            mask = np.zeros(len(records), bool)
            mask[late[doubtful]] = True
            counts[mask] = self._count_again(mask, cuts)
        frequent = counts >= thresholds
        if (cut := self.cut_size(int(cuts[0]))) is not None:
            # Larger frequent itemsets can exist only if some of the largest size at hand do.
            vouched &= ~frequent[records.itemsets.sizes == cut].any(axis=0) & (cut > 0)
        return counts, frequent, vouched

    def _count_again(self, mask: Array, cuts: Array) -> Array:
        """Back-fills records from the start of the first cut's window; returns their counts."""
        again = self.records.take(mask)
        again.begin_again(self.take_ids(len(again)), int(self.lane.before(cuts[0])))
        counts, _ = self.count(again, self.t, cuts)
        self.records.put(mask, again)
        return counts

    def _snapshot(self, due: Array, counts: Array, frequent: Array, vouched: Array) -> None:
        itemsets = self.records.itemsets
        if len(due) and vouched.all():
            self._log.add(due, itemsets, counts[:, : len(due)], frequent[:, : len(due)])
            return
        for column, t in enumerate(due.tolist()):
            if vouched[column]:
                self._log.add(due[[column]], itemsets, counts[:, [column]], frequent[:, [column]])
            else:
                self._snapshot_by_mining(t)

    def _snapshot_by_mining(self, t: int) -> None:
        itemsets, counts, complete = self.mine_window(t)
        self._log.add(np.array([t]), itemsets, counts[:, None], counts[:, None] > 0, complete)

    def _settle_by_mining(self) -> Outcome:
        """Mines the window, and gives each itemset of the answer a settled record."""
        mined = self.mine_window(self.t)
        self.add_records(mined.itemsets, self.t)
        records, before = self.records, self.lane.before(self.t)
        mask = (records.since > before) & (lookup.find(records.itemsets, mined.itemsets) >= 0)
        if mask.any():
            self._count_again(mask, np.array([self.t]))
            open_block = self.lane.read(self.block_start(), self.t)
            records.in_block[mask] = bitmaps.count(records.itemsets.take(mask), open_block)
        return Outcome(FROM_WINDOW, mined.complete_to_size)

    def write(self) -> Outcome:
        self._log.write()
        self.write_records(horizon=int(self.lane.before(self.t)))
        self.db.run("fcp/answer_exact", **self.answer_parameters(self._outcome.complete_to_size))
        return self._outcome
