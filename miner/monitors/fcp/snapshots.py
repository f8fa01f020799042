"""Takes an exact monitor's snapshots, and writes those of one commit together."""

from collections.abc import Callable
from functools import partial
from itertools import groupby

import numpy as np

from miner.core import arrow, parallel
from miner.core.sets import Array, Sets
from miner.kernels import lookup, partitioned
from miner.kernels.eclat import Mined
from miner.kernels.sweep import Sweep, Windows
from miner.monitors.admission import BlockMonitor
from miner.monitors.blocks import Blocks
from miner.monitors.fcp import paths
from miner.monitors.windows.base import Extent
from miner.store import schema

_MOST_ENTRIES = 1_000_000
_SHORTEST_AHEAD, _MOST_AHEAD = 2000, 1_000_000  # baskets, mined on other cores


class SnapshotLog:
    def __init__(self, monitor: BlockMonitor) -> None:
        self._monitor = monitor
        #: The itemsets of the last write, which the next need not name again, and their ids.
        self.named, self._named_ids = Sets.of(), np.empty(0, np.int64)
        self._clear()

    def _clear(self) -> None:
        self._itemsets: list[Sets] = []
        self._listed = self._entries = 0
        # An entry a frequent itemset of a snapshot: its index in `_itemsets`, and its count.
        self._rows: list[Array] = []
        self._counts: list[Array] = []
        self._extents: list[Extent] = []
        self._lengths: list[Array] = []
        self._complete: list[int] = []

    def add_afresh(self, due: list[Extent], blocks: Blocks | None) -> None:
        """Takes snapshots from the baskets: in one sweep, given `blocks`, or else one by one."""
        settings, (read, befores, ends) = self._monitor.settings, self._monitor.window.lineup(due)
        limits, left = (settings.max_size, settings.max_itemsets), np.ones(len(due), bool)
        thresholds = np.array([settings.threshold(extent.n) for extent in due])
        if blocks:
            sweep = Sweep(read, blocks.length, blocks.allowance, *limits)
            for rows, itemsets, counts in sweep.counted(Windows(befores, ends, thresholds)):
                self._add([due[row] for row in rows], itemsets, counts, counts >= thresholds[rows])
                left[rows] = False

        def task(row: int) -> Callable[[], Mined]:
            baskets = read(befores[row], ends[row])
            return partial(
                partitioned.mine, lambda: [baskets], len(baskets), thresholds[row], *limits
            )

        single, longest = np.flatnonzero(left).tolist(), max(int((ends - befores).max()), 1)
        ahead = min(len(single) - 1, _MOST_AHEAD // longest) if longest > _SHORTEST_AHEAD else 0
        for row, mined in zip(single, parallel.in_order(map(task, single), ahead), strict=True):
            self.add_mined(due[row], mined)

    def retake(self, blocks: Blocks, records: int) -> None:
        """Replaces the stale snapshots whose baskets are kept, and adds those that are missing."""
        monitor = self._monitor
        assert monitor.owed_from is not None
        first, wanted = monitor.window.past_snapshots(monitor.owed_from)
        taken, window = monitor.snapshots.since(first), monitor.window
        # The hour that the clocks repeat has two periods, and a stored snapshot tells only one.
        told = {p: window.place(one.t, window.period_start(one)) for p, one in wanted.items()}
        stale = set(taken.places[taken.stale_by >= 0].tolist())
        known = set(taken.places.tolist())
        due = [
            p
            for p in wanted
            if told[p] in stale or (told[p] not in known and p >= monitor.first_place)
        ]
        fresh = np.isin(taken.places, list(set(told.values()) - stale))
        monitor.snapshots.delete(taken.ids[~fresh & (taken.places >= first)])
        for _, group in groupby(due, lambda place: place // min(max(window.width, 64), 1 << 40)):
            places = list(group)
            extents, reach = [wanted[p] for p in places], places[-1] - places[0] + window.width
            way = paths.afresh(records, blocks.allowance, len(places) * window.width / reach)
            if blocks.worthwhile and way == paths.SWEEP:
                self.add_afresh(extents, blocks)
                continue
            for extent in extents:
                self.add_mined(extent, monitor.mine_window(extent))
        self.write()
        monitor.owed_from = None
        monitor.save_state()

    def _add(self, extents: list[Extent], itemsets: Sets, counts: Array, frequent: Array) -> None:
        """`counts` and `frequent` have a column for each snapshot."""
        used = np.flatnonzero(frequent.any(axis=1))
        frequent = frequent[used].T
        self._complete += [-1] * len(extents)
        self._lengths.append(frequent.sum(axis=1))
        self._note(extents, itemsets.take(used), np.nonzero(frequent)[1], counts[used].T[frequent])

    def add_mined(self, extent: Extent, mined: Mined) -> None:
        self._complete.append(-1 if mined.complete_to_size is None else mined.complete_to_size)
        self._lengths.append(np.array([len(mined.counts)]))
        self._note([extent], mined.itemsets, np.arange(len(mined.counts)), mined.counts)

    def _note(self, extents: list[Extent], itemsets: Sets, rows: Array, counts: Array) -> None:
        self._extents += extents
        self._itemsets.append(itemsets)
        self._rows.append(rows + self._listed)
        self._counts.append(counts)
        self._listed += len(itemsets)
        self._entries += len(rows)
        if self._entries > _MOST_ENTRIES:
            self.write()

    def write(self) -> None:
        if not self._extents:
            return
        monitor = self._monitor
        db, window, (t, _, n, *_) = monitor.db, monitor.window, np.array(self._extents).T
        snapshot, itemset = db.rows("store/next_snapshot_ids", monitor=monitor.id)[0]
        ids, complete = snapshot + np.arange(len(t)), np.array(self._complete)
        periods = list(map(window.period_start, self._extents)) if monitor.settings.period else None
        taken = arrow.table(
            id=ids,
            t=t,
            n=n,
            complete_to_size=arrow.array(complete, complete >= 0),
            **({"period": arrow.strings([str(p) for p in periods])} if periods else {}),
        )
        entries = arrow.table(
            snapshot=np.repeat(ids, np.concatenate(self._lengths)),
            itemset=self._name(itemset)[np.concatenate(self._rows)],
            count=np.concatenate(self._counts),
        )
        self._clear()
        db.insert(schema.snapshots, taken, monitor=monitor.id, load=window.kept.stream.newest_load)
        db.insert(schema.snapshot_counts, entries, monitor=monitor.id)

    def _name(self, next_id: int) -> Array:
        """Stores the noted itemsets that are new. Returns the id of each noted one."""
        monitor, known = self._monitor, len(self.named)
        itemsets = Sets.concat([self.named, *self._itemsets])
        first = lookup.first_equal(itemsets)
        new = known + np.flatnonzero(first[known:] == np.arange(known, len(first)))
        ids = np.pad(self._named_ids, (0, len(first) - known))
        ids[new] = next_id + np.arange(len(new))
        names = arrow.name_lists(itemsets.take(new), monitor.vocabulary.names)
        rows = arrow.table(id=ids[new], items=names)
        monitor.db.insert(schema.snapshot_itemsets, rows, monitor=monitor.id)
        used = np.flatnonzero(np.bincount(first[known:]))
        self.named, self._named_ids = itemsets.take(used), ids[used]
        return ids[first[known:]]
