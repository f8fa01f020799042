"""A monitor's records in memory: an itemset each, and an array of whole numbers for each field."""

from typing import Self

import numpy as np
import pyarrow as pa
from sqlalchemy import Table

from miner.core import arrow
from miner.core.sets import Array, Sets


class Records:
    """What admission needs of a record. A method's subclass declares its own fields likewise."""

    id: Array
    #: Every form of a basket that arrived after this position was counted.
    since: Array
    #: How many occurrences are in the open block.
    in_block: Array
    #: The most by which a recent run of closed blocks passed the allowance, up to a cap.
    credit: Array
    #: The end of the last block at which the cap took credit away.
    capped_at: Array

    FIELDS = tuple(__annotations__)

    def __init_subclass__(cls) -> None:
        cls.FIELDS += tuple(cls.__annotations__)

    def __init__(self, itemsets: Sets, columns: Array) -> None:
        self.itemsets, self._columns = itemsets, np.ascontiguousarray(columns)
        vars(self).update(zip(self.FIELDS, self._columns, strict=True))

    @classmethod
    def new(cls, itemsets: Sets, first_id: int, since: int) -> Self:
        records = cls(itemsets, np.zeros((len(cls.FIELDS), len(itemsets)), np.int64))
        records.id[:] = np.arange(first_id, first_id + len(itemsets))
        records.since[:] = since
        return records

    @classmethod
    def from_table(cls, rows: pa.Table) -> Self:
        """From `item_ids` and the columns that are named as fields."""
        records = cls.new(arrow.to_sets(rows["item_ids"]), 0, 0)
        for name in set(cls.FIELDS).intersection(rows.column_names):
            getattr(records, name)[:] = arrow.to_numpy(rows[name])
        return records

    def columns(self, table: Table) -> dict[str, Array]:
        """The fields that a table has a column for."""
        return {name: getattr(self, name) for name in self.FIELDS if name in table.c}

    def __len__(self) -> int:
        return len(self.itemsets)

    def __add__(self, other: Self) -> Self:
        itemsets = Sets.concat([self.itemsets, other.itemsets])
        return type(self)(itemsets, np.concatenate((self._columns, other._columns), axis=1))

    def take(self, mask: Array) -> Self:
        return type(self)(self.itemsets.take(mask), self._columns.compress(mask, axis=1))

    def copy(self) -> Self:
        return type(self)(self.itemsets, self._columns.copy())

    def changes_from(self, old: Self) -> tuple[Array, Array, Array]:
        """Which of these are new, which differ from `old`, and the ids of those that are gone.

        The ids of both rise, and a new record has a higher one than any old.
        """
        known = int(self.id.searchsorted(old.id[-1], "right")) if len(old) else 0
        stays = np.zeros(len(old), bool)
        stays[old.id.searchsorted(self.id[:known])] = True
        changed = np.zeros(len(self), bool)
        changed[:known] = (self._columns[:, :known] != old._columns.compress(stays, axis=1)).any(0)
        return np.arange(len(self)) >= known, changed, old.id[~stays]
