"""The FCP records in memory, a column an array."""

from __future__ import annotations

import numpy as np
import pyarrow as pa

from miner.core import arrow
from miner.core.sets import Array, Sets
from miner.kernels.segments import Tails

_STORED = (
    "id", "t_e", "tail_start", "tail_count", "since", "in_window", "in_block", "credit",
    "capped_at",
)  # fmt: skip
_COLUMNS = (*_STORED, "seen")


class Records:
    """`t_s`, `f` and `C_d` are not here: SQL works them out from the Rqueue and the tail."""

    id: Array
    #: The last occurrence.
    t_e: Array
    #: The first occurrence in the open segment, and how many it holds.
    tail_start: Array
    tail_count: Array
    #: Every occurrence after this position was counted.
    since: Array
    #: How many of those are in the window, where the window's baskets are kept.
    in_window: Array
    #: How many are in the open block.
    in_block: Array
    #: The most by which a recent run of closed blocks passed the allowance, up to a cap.
    credit: Array
    #: The end of the last block at which the cap took credit away.
    capped_at: Array
    #: Occurrences were counted up to this position.
    seen: Array

    def __init__(self, itemsets: Sets, columns: Array) -> None:
        self.itemsets, self._columns = itemsets, np.ascontiguousarray(columns)
        vars(self).update(zip(_COLUMNS, self._columns, strict=True))

    @staticmethod
    def new(itemsets: Sets, first_id: int, since: int) -> Records:
        records = Records(itemsets, np.zeros((len(_COLUMNS), len(itemsets)), np.int64))
        records.begin_again(first_id, since)
        return records

    @staticmethod
    def from_table(rows: pa.Table, seen: int) -> Records:
        columns = [arrow.to_numpy(rows[name]) for name in _STORED]
        itemsets = arrow.to_sets(rows["item_ids"])
        return Records(itemsets, np.array([*columns, np.full(len(rows), seen)]))

    def stored_columns(self) -> dict[str, Array]:
        return {name: getattr(self, name) for name in _STORED}

    def __len__(self) -> int:
        return len(self.itemsets)

    def __add__(self, other: Records) -> Records:
        itemsets = Sets.concat([self.itemsets, other.itemsets])
        return Records(itemsets, np.concatenate((self._columns, other._columns), axis=1))

    def take(self, mask: Array) -> Records:
        return Records(self.itemsets.take(mask), self._columns.compress(mask, axis=1))

    def put(self, mask: Array, records: Records) -> None:
        """Writes back what `take(mask)` gave."""
        self._columns[:, mask] = records._columns

    def begin_again(self, first_id: int, since: int) -> None:
        """Forgets the occurrences, to count them from `since` under new ids. Credit stays."""
        self.id[:] = np.arange(first_id, first_id + len(self))
        self.since[:] = self.seen[:] = since
        self.t_e[:] = self.tail_count[:] = self.in_window[:] = 0

    @property
    def tails(self) -> Tails:
        return Tails(self.id, self.t_e, self.tail_start, self.tail_count)
