"""Collects a commit's exact snapshots in memory, and writes them in three statements."""

import numpy as np

from miner.core import arrow
from miner.core.sets import Array, Sets
from miner.kernels import lookup
from miner.kernels.eclat import Mined
from miner.monitors.base import Monitor
from miner.store import schema

_MOST_ENTRIES = 1_000_000


class SnapshotLog:
    def __init__(self, monitor: Monitor) -> None:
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
        self._t: list[Array] = []
        self._lengths: list[Array] = []
        self._complete: list[int] = []

    def add(self, t: Array, itemsets: Sets, counts: Array, frequent: Array) -> None:
        """Notes a snapshot at each of `t`; `counts` and `frequent` have a column for each."""
        used = np.flatnonzero(frequent.any(axis=1))
        frequent = frequent[used].T
        self._complete += [-1] * len(t)
        self._lengths.append(frequent.sum(axis=1))
        self._note(t, itemsets.take(used), np.nonzero(frequent)[1], counts[used].T[frequent])

    def add_mined(self, t: int, mined: Mined) -> None:
        self._complete.append(-1 if mined.complete_to_size is None else mined.complete_to_size)
        self._lengths.append(np.array([len(mined.counts)]))
        self._note(np.array([t]), mined.itemsets, np.arange(len(mined.counts)), mined.counts)

    def _note(self, t: Array, itemsets: Sets, rows: Array, counts: Array) -> None:
        self._t.append(t)
        self._itemsets.append(itemsets)
        self._rows.append(rows + self._listed)
        self._counts.append(counts)
        self._listed += len(itemsets)
        self._entries += len(rows)
        if self._entries > _MOST_ENTRIES:
            self.write()

    def write(self) -> None:
        if not self._t:
            return
        monitor = self._monitor
        db, window, t = monitor.db, monitor.window, np.concatenate(self._t)
        snapshot, itemset = db.rows("store/next_snapshot_ids", monitor=monitor.id)[0]
        ids, complete = snapshot + np.arange(len(t)), np.array(self._complete)
        periods = [window.period(one) for one in t.tolist()] if monitor.settings.period else None
        taken = arrow.table(
            id=ids,
            t=t,
            n=window.size(t),
            complete_to_size=arrow.array(complete, complete >= 0),
            **({"period": arrow.strings([str(p) for p in periods])} if periods else {}),
        )
        entries = arrow.table(
            snapshot=np.repeat(ids, np.concatenate(self._lengths)),
            itemset=self._name(itemset)[np.concatenate(self._rows)],
            count=np.concatenate(self._counts),
        )
        self._clear()
        db.insert(schema.snapshots, taken, monitor=monitor.id)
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
