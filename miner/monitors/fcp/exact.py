"""The default monitor: the true frequent itemsets and counts at every commit.

The records are the state. A record's count is `f`, less the part of its head segment that has left
a count window, and the answer is the records whose count reaches the threshold. So a commit costs
what changed. The kept baskets are read again only for these:

- A record that began within the window is *recounted* from its start once it may be frequent.
- While the budget keeps large itemsets from being admitted, each one whose subsets are all nearly
  frequent has a *pinned* record instead. No other can be frequent.
- Where the records cannot vouch for the answer, the window is mined.
"""

from typing import Any

import numpy as np

from miner.core.piece import Piece
from miner.core.sets import Array, Sets
from miner.kernels import eclat, lookup, occurrences, supersets
from miner.kernels.eclat import Mined
from miner.monitors.base import FROM_RECORDS, FROM_WINDOW, Outcome
from miner.monitors.fcp import paths
from miner.monitors.fcp.base import Fcp, FcpRecords
from miner.monitors.fcp.snapshots import SnapshotLog
from miner.monitors.windows.base import Extent
from miner.store.baskets import Retention

#: Reading the window is the cost of a recount, so it takes along the itemsets that have this share
#: of the threshold, or are on their way to it.
_NEARLY = 0.7
#: The share for pinning supersets, whose number explodes as it falls.
_VERY_NEARLY = 0.9


class ExactFcp(Fcp):
    exact = takes_changes = True

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self._log = SnapshotLog(self)
        self._path, self._recounted = paths.UPDATED, 0
        self._outcome = Outcome(FROM_RECORDS)

    def retention(self) -> Retention:
        return self.window.retain_windows(1)

    def pinned_items(self) -> Array:
        return np.concatenate((super().pinned_items(), self._log.named.flat))

    def block_start(self, t: int) -> int:
        """What has left the window no longer matters, and may not be kept."""
        return max(super().block_start(t), self.extent.before)

    def spared(self) -> Array:
        return self.records.pinned > 0

    def receive(self, instants: Array, corrections: Piece, corrected: int) -> None:
        self.plan_cuts(self.extent)
        super().receive(instants, corrections, corrected)

    def take_snapshots(self) -> None:
        window, commit = self.window, self._commit()
        (self._path, snapshots), self._recounted = paths.choose(commit), 0
        if snapshots == paths.STOP:
            for extent in window.due:
                self.advance(extent)
                self._snapshot()
        elif window.due:
            self._log.add_afresh(window.due, self.blocks if snapshots == paths.SWEEP else None)
        if self._path != paths.UPDATED:
            if self.settings.period:
                window.start()
            self.restart(window.end if self._path == paths.SKIPPED else window.now.before)

    def _commit(self) -> paths.Commit:
        window, old, now, blocks = self.window, self.extent, self.window.now, self.blocks
        replaces_window, records = now.before > old.t, len(self.records)
        if blocks.worthwhile and replaces_window and records < paths.MANY_RECORDS:
            trial = window.read(max(now.t - blocks.length, now.before), now.t, now).baskets
            limits = blocks.allowance + 1, self.settings.max_size, self.settings.max_itemsets
            records = max(records, len(eclat.mine(trial, *limits).counts))
        touched, needed = window.blocks_touched(now.before, now.t), now.n // blocks.length + 2
        threshold = self.settings.threshold(now.n)
        scattered = bool(self.settings.period) and (
            blocks.allowance * needed < threshold <= blocks.allowance * touched
        )
        return paths.Commit(
            arrived=now.t - old.t,
            n=now.n,
            allowance=blocks.allowance,
            worthwhile=blocks.worthwhile,
            replaces_window=replaces_window,
            stale=self.state["start"] > old.before or now.last < old.last or scattered,
            records=records,
            snapshots=len(window.due),
            snapshot_baskets=sum(extent.n for extent in window.due),
        )

    def advance(self, target: Extent) -> None:
        left = self.extent.left
        self.plan_cuts(target)
        if self._path != paths.SKIPPED:
            super().advance(target)
        self.adjust_start()
        self._trim_heads(left)
        if self._path != paths.SKIPPED and self.vouches() and self._settle():
            self._outcome = Outcome(FROM_RECORDS)
        else:
            mined = self.mine_window()
            self._recount(mined.itemsets)
            self._outcome = Outcome(FROM_WINDOW, mined.complete_to_size)

    def admit(self, mined: Mined, stop: int) -> FcpRecords:
        """Once a block has passed the budget, the sizes that are cut anyway need no admission."""
        if mined.complete_to_size is not None and (cut := self.cut_size()) is not None:
            mined = mined.take(mined.itemsets.sizes <= cut)
        return super().admit(mined, stop)

    def _trim_heads(self, left: int) -> None:
        """Counts what has left a count window since `left`, of the segments that straddle it."""
        extent, straddling = self.extent, self.records.t_s <= self.extent.left
        straddling &= self.records.f > self.records.gone
        if extent.left > left and straddling.any():
            heads = self.records.take(straddling)
            for piece in self.window.pieces(
                max(left, int(heads.t_s.min()) - 1), extent.left, extent
            ):
                gone = occurrences.count_arrived(heads.itemsets, piece, heads.since, heads.t_s - 1)
                self.records.gone[straddling] += gone

    def _settle(self) -> bool:
        """Gives whatever may be frequent a true count. False if that passes the budget."""
        records, extent, cut = self.records, self.extent, self.cut_size()
        threshold, counts = self.settings.threshold(extent.n), records.f - records.gone
        missed, sizes = self.missed(records.since), records.itemsets.sizes
        admitted = sizes <= (np.inf if cut is None else cut)
        possible = counts + missed >= threshold
        doubtful = possible & admitted & (missed > 0)
        unknown = Sets.of()
        if cut is None or cut == self.settings.max_size:
            records.pinned[:] = 0
        elif not cut or (found := self._unknown_supersets(possible, cut)) is None:
            return False
        else:
            unknown = found
        if doubtful.any() or len(unknown):
            pace = counts * (extent.t - extent.before) / np.maximum(extent.t - records.since, 1)
            share = np.where(possible, 1, np.where(missed, pace, counts) / threshold)
            wanted = records.itemsets.take((share >= _NEARLY) & admitted & (missed > 0))
            if len(unknown) and cut:
                larger = self._larger(share >= _VERY_NEARLY, cut, int(_VERY_NEARLY * threshold))
                if (larger := larger or self._larger(possible, cut, threshold)) is None:
                    return False
                self._recount(Sets.concat([wanted, larger]))
                self.records.pinned[:] = lookup.find(self.records.itemsets, larger) >= 0
            else:
                self._recount(wanted)
        return int((self._counts() >= threshold).sum()) <= self.settings.max_itemsets

    def _candidates(self, itemsets: Sets) -> Sets | None:
        largest = self.settings.max_size or np.inf
        return supersets.candidates(
            itemsets.take(itemsets.sizes < largest), self.settings.max_itemsets
        )

    def _trusted(self, chosen: Array, cut: int) -> Sets:
        """Of the chosen records, those of the cut size, and the larger ones with true counts."""
        sizes, whole = self.records.itemsets.sizes, self.records.since <= self.extent.before
        return self.records.itemsets.take(chosen & ((sizes == cut) | ((sizes > cut) & whole)))

    def _unknown_supersets(self, chosen: Array, cut: int) -> Sets | None:
        """The itemsets past the cut size that lack a true count, though all their subsets are
        among the chosen records. None if they pass the budget.
        """
        if (candidates := self._candidates(self._trusted(chosen, cut))) is None:
            return None
        known = self._trusted(np.ones(len(chosen), bool), cut)
        return candidates.take(lookup.find(candidates, known) < 0)

    def _larger(self, chosen: Array, cut: int, least: int) -> Sets | None:
        """The itemsets past the cut size all of whose subsets are chosen, or reach the count
        `least`. None if they pass the budget.
        """
        if (seeds := self._unknown_supersets(chosen, cut)) is None:
            return None
        known = self._trusted(chosen, cut)
        items = np.unique(known.flat)
        parts = (supersets.holders(seeds, part, items) for part in self.window.baskets(self.extent))
        limits = self.settings.max_size, self.settings.max_itemsets
        found = supersets.mine(seeds, parts, max(least, 1), *limits)
        if found.complete_to_size is not None:
            return None
        new = found.itemsets.take(lookup.find(found.itemsets, known) < 0)
        if (candidates := self._candidates(Sets.concat([known, new]))) is None:
            return None
        return Sets.concat([candidates, new.take(lookup.find(new, candidates) < 0)])

    def _recount(self, itemsets: Sets) -> None:
        """Gives each of these itemsets a record that has counted the whole window."""
        records, extent = self.records, self.extent
        rows = lookup.find(itemsets, records.itemsets)
        lacking = np.append(records.since, extent.t + 1)[rows] > extent.before
        if not lacking.any():
            return
        again, rows = self.new_records(itemsets.take(lacking), extent.before), rows[lacking]
        for piece in self.window.contents(extent):
            self.count(again, piece)
        again.in_block[:] = occurrences.count(
            again.itemsets, self.open_block(self.t, extent).baskets
        )
        again.credit[:] = np.append(records.credit, 0)[rows]
        again.capped_at[:] = np.append(records.capped_at, 0)[rows]
        self.records = records.take(np.bincount(rows + 1, minlength=len(records) + 1)[1:] == 0)
        self.records += again
        self._recounted += len(again)

    def _counts(self) -> Array:
        """Each record's count in the window, without the later periods that it may have seen."""
        records, extent = self.records, self.extent
        counts = records.f - records.gone
        if extent.last < self.window.now.last and extent.t > 0:
            ids, ac = self.rqueue.ahead(extent)
            known, rows = records.find(ids)
            counts -= np.bincount(rows, ac[known], len(records)).astype(np.int64)
            counts -= (records.f - records.c_d) * (records.tail_period > extent.last)
        return counts

    def _snapshot(self) -> None:
        counts, complete = self._counts(), self._outcome.complete_to_size
        frequent = counts >= self.settings.threshold(self.extent.n)
        frequent &= self.records.itemsets.sizes <= (np.inf if complete is None else complete)
        answer = Mined(self.records.itemsets, counts, complete).take(frequent)
        self._log.add_mined(self.extent, answer)

    def retake_snapshots(self) -> None:
        self._log.retake(self.blocks, len(self.records))

    def write(self) -> Outcome:
        self._log.write()
        self.write_records(horizon=None)
        return self._outcome._replace(path=self._path, recounted=self._recounted)
