"""The default monitor: the true frequent itemsets and counts at every commit.

What the records' bounds leave open is settled from the kept baskets. Leaving baskets are
subtracted, which settles a head segment that straddles the window's start. A record that began
within the window is counted again from the window's start once it may be frequent. So a commit
costs what arrived. The window is mined only where the records cannot vouch for the answer,
or would cost more than that.
"""

from typing import Any

import numpy as np

from miner.core.sets import Array
from miner.kernels import bitmaps, lookup
from miner.monitors.base import FROM_RECORDS, FROM_WINDOW, Outcome
from miner.monitors.blocks import ALLOWANCE
from miner.monitors.fcp.base import Fcp
from miner.monitors.snapshots import SnapshotLog
from miner.store.baskets import Retention

_MOST_CELLS = 2_000_000  # records times snapshots, counted in one step
_MANY_RECORDS = 3000


class ExactFcp(Fcp):
    exact = keeps_window = can_rebuild = True

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self._log = SnapshotLog(self)
        self._outcome = Outcome(FROM_RECORDS)

    def retention(self) -> Retention:
        return self.window.retain_windows(2)

    def pinned_items(self) -> Array:
        return np.concatenate((super().pinned_items(), self._log.named.flat))

    def block_start(self, t: int) -> int:
        """What has left the window no longer matters, and may not be kept."""
        return max(super().block_start(t), int(self.window.before(t)))

    def take_snapshots(self) -> None:
        """`advance` takes them on its way."""

    def advance(self, end: int) -> None:
        self.plan_cuts(end)
        window, due, by_blocks = self.window, self.window.due, self.blocks.worthwhile
        crowd = self._crowd(end) if by_blocks else 0
        if not by_blocks or self._skipping_pays(end, crowd):
            self._snapshot_by_mining(due.tolist())
            due, by_blocks = due[:0], by_blocks and crowd < _MANY_RECORDS
            self.restart(int(window.before(end)) if by_blocks else end)
        elif self.state["start"] > window.before(self.t):  # the last commit passed blocks by
            self.restart(int(window.before(self.t)))
        vouched = by_blocks and self._advance_by_blocks(end, due)
        self._outcome = Outcome(FROM_RECORDS) if vouched else self._settle_by_mining()

    def _crowd(self, end: int) -> int:
        """About how many records there will be. Before a long way, a trial of one block tells."""
        length = self.blocks.length
        if len(self.records) >= _MANY_RECORDS or self.window.before(end) <= self.t + length:
            return len(self.records)
        trial = next(self.mine_each([(end - length, end, self.blocks.allowance + 1)]))
        return max(len(self.records), len(trial.itemsets))

    def _skipping_pays(self, end: int, crowd: int) -> bool:
        """Whether to pass over the baskets that will have left the window by `end`.

        Their snapshots are then mined one by one. That is the cheaper way if those windows hardly
        overlap. The more records there would be, the more they may.
        """
        if self.window.before(end) <= self.t:
            return False
        costly = crowd >= _MANY_RECORDS or self.blocks.allowance < ALLOWANCE
        overlap = 5 + crowd / _MANY_RECORDS if costly else 1.5
        return bool(self.window.size(self.window.due).sum() <= overlap * (end - self.t))

    def _advance_by_blocks(self, end: int, due: Array) -> bool:
        """Returns whether the records vouch for the answer at `end`."""
        for stop, mined in self.mined_blocks(end):
            start, reached = self.t, int(due.searchsorted(stop, "right"))
            self.admit(mined)
            snapshots, due = due[:reached], due[reached:]
            while len(snapshots) > (most := 1 + _MOST_CELLS // (len(self.records) + 1000)):
                self._step(int(snapshots[most - 1]), snapshots[:most], settle=False)
                snapshots = snapshots[most:]
            vouched = self._step(stop, snapshots, settle=stop == end)
            if stop > start:
                self.close_full_block()
        return vouched

    def _step(self, stop: int, snapshots: Array, *, settle: bool) -> bool:
        """Takes in part of a block. Returns whether the records, if settled, vouch at its end."""
        cuts = np.append(snapshots, stop) if settle else snapshots
        if not len(cuts):
            self.take_in(stop)
            return False
        counts, frequent, vouched = self._take_in_and_settle(stop, cuts)
        self._snapshot(snapshots, counts, frequent, vouched[: len(snapshots)])
        return bool(vouched[-1])

    def _take_in_and_settle(self, stop: int, cuts: Array) -> tuple[Array, Array, Array]:
        """The counts at each cut, which are frequent, and the cuts at which that is the answer."""
        records, since = self.records, self.records.since.copy()
        counts = self.take_in(stop, cuts)
        befores, thresholds = self.window.before(cuts), self.thresholds(cuts)
        vouched = self.vouches(cuts, thresholds)
        late = np.flatnonzero(since > befores[0])
        missed = self.missed(befores, since[late, None])
        doubtful = ((missed > 0) & (counts[late] + missed >= thresholds) & vouched).any(axis=1)
        if doubtful.any():
            # Reading the window again is the cost, so take along those that are on their way.
            pace = counts[late, -1] / np.maximum(cuts[-1] - since[late], 1)
            rising = pace * (cuts[-1] - befores[-1]) >= 0.8 * thresholds[-1]
            mask = np.zeros(len(records), bool)
            mask[late[doubtful | rising]] = True
            counts[mask] = self._count_again(mask, cuts)
        frequent = counts >= thresholds
        if (cut := self.cut_size(int(cuts[0]))) is not None:
            # Larger frequent itemsets can exist only if some of the largest size at hand do.
            vouched &= ~frequent[records.itemsets.sizes == cut].any(axis=0) & (cut > 0)
        return counts, frequent, vouched

    def _count_again(self, mask: Array, cuts: Array) -> Array:
        """Back-fills records from the start of the first cut's window; returns their counts."""
        old = self.records.take(mask)
        again = self.kind.new(old.itemsets, self.take_ids(len(old)), self.window.before(cuts[0]))
        again.in_block[:], again.credit[:], again.capped_at[:] = (
            old.in_block,
            old.credit,
            old.capped_at,
        )
        counts, _ = self.count(again, self.t, cuts)
        self.records.put(mask, again)
        return counts

    def _snapshot(self, due: Array, counts: Array, frequent: Array, vouched: Array) -> None:
        if len(columns := np.flatnonzero(vouched)):
            itemsets = self.records.itemsets
            self._log.add(due[columns], itemsets, counts[:, columns], frequent[:, columns])
        if len(columns) < len(due):
            self._snapshot_by_mining(due[~vouched].tolist())

    def _snapshot_by_mining(self, due: list[int]) -> None:
        for t, mined in zip(due, self.mined_windows(due), strict=True):
            self._log.add_mined(t, mined)

    def _settle_by_mining(self) -> Outcome:
        """Mines the window, and gives each itemset of the answer a settled record."""
        mined = self.mine_window(self.t)
        self.add_records(mined.itemsets, self.t)
        records, before = self.records, self.window.before(self.t)
        mask = (records.since > before) & (lookup.find(records.itemsets, mined.itemsets) >= 0)
        if mask.any():
            self._count_again(mask, np.array([self.t]))
            open_block = self.window.read(self.block_start(self.t), self.t)
            records.in_block[mask] = bitmaps.count(records.itemsets.take(mask), open_block)
        return Outcome(FROM_WINDOW, mined.complete_to_size)

    def write(self) -> Outcome:
        self._log.write()
        self.write_records(horizon=int(self.window.before(self.t)))
        self.db.run("fcp/answer_exact", **self.answer_parameters(self._outcome.complete_to_size))
        return self._outcome
