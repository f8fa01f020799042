"""Collects a commit's exact snapshots in memory, and writes them in two statements."""

from __future__ import annotations

import numpy as np

from miner import arrow
from miner.kernels import lookup
from miner.kernels.eclat import Mined
from miner.monitors.base import Monitor
from miner.sets import Array, Sets
from miner.store import schema

_MOST_ENTRIES = 1_000_000


class SnapshotLog:
    def __init__(self, monitor: Monitor) -> None:
        self._monitor = monitor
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
        db, lane, t = monitor.db, monitor.lane, np.concatenate(self._t)
        itemsets = Sets.concat(self._itemsets)
        first = lookup.first_equal(itemsets)
        distinct = first == np.arange(len(first))
        next_id = db.rows("store/next_snapshot_itemset", monitor=monitor.id)[0].id
        ids = (np.cumsum(distinct) - 1 + next_id)[first]
        names = arrow.name_lists(itemsets.take(distinct), monitor.vocabulary.names)
        db.run(
            "store/insert_snapshot_itemsets",
            monitor=monitor.id,
            incoming=arrow.table(id=ids[distinct], items=names),
        )
        entries = np.concatenate(self._rows)
        shape = Sets.from_sizes(np.concatenate(self._lengths), entries[:0])
        complete = np.array(self._complete)
        periods = [lane.period(one) for one in t.tolist()] if monitor.settings.period else None
        rows = arrow.table(
            t=t,
            n=lane.size(t),
            complete_to_size=arrow.array(complete, complete >= 0),
            itemsets=arrow.lists(shape, arrow.array(ids[entries])),
            counts=arrow.lists(shape, arrow.array(np.concatenate(self._counts))),
            **({"period": arrow.strings([str(p) for p in periods])} if periods else {}),
        )
        db.insert(schema.snapshots, rows, monitor=monitor.id)
        self._clear()
