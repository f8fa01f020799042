"""Itemsets with their counts, whether stored or just mined. Nothing here needs a kernel."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa

from miner.core import arrow
from miner.core.sets import Array, Sets
from miner.options.question import Question
from miner.queries import lattice

ITEMS = pa.list_(pa.string())


@dataclass(frozen=True)
class Answer:
    #: The names that the ids stand for, sorted, so that ids sort as names do.
    names: list[str]
    itemsets: Sets
    #: A row an itemset: `count`, `count_low`, `count_high`, `support`, and what a method adds.
    figures: pa.Table
    #: Each item's own count, as a float; NaN where that is unknown.
    item_counts: Array
    n: int
    threshold: int
    exact: bool = True
    #: Where the budget cut the answer: the size up to which, or the count from which, it is whole.
    complete_to_size: int | None = None
    complete_from_count: int | None = None
    #: Whether it holds only closed or maximal sets; otherwise it holds their subsets too.
    condensed: bool = False

    @staticmethod
    def of(
        itemsets: Sets, figures: pa.Table, names: Sequence[str], n: int, threshold: int
    ) -> Answer:
        """`names` is by the ids in `itemsets`, which may stand in any order."""
        used, itemsets = itemsets.by_name(names)
        single, item_counts = itemsets.sizes == 1, np.full(len(used), np.nan)
        item_counts[itemsets.take(single).flat] = arrow.to_numpy(figures["count"])[single]
        return Answer(used, itemsets, figures, item_counts, n, threshold)

    @staticmethod
    def counted(
        itemsets: Sets, counts: Array, names: Sequence[str], n: int, threshold: int
    ) -> Answer:
        """From true counts."""
        figures = arrow.table(
            count=counts, count_low=counts, count_high=counts, support=counts / max(n, 1)
        )
        return Answer.of(itemsets, figures, names, n, threshold)

    def __len__(self) -> int:
        return len(self.itemsets)

    def __getitem__(self, figure: str) -> Array:
        return arrow.to_numpy(self.figures[figure])

    @property
    def complete(self) -> bool:
        return self.complete_to_size is None and self.complete_from_count is None

    @property
    def has_bounds(self) -> bool:
        """Whether the counts are estimates between true bounds."""
        return not self.exact and not self.figures["count_high"].null_count

    def where(self, mask: Array) -> Answer:
        if mask.all():
            return self
        figures = self.figures.filter(arrow.array(mask))
        return replace(self, itemsets=self.itemsets.take(mask), figures=figures)

    def wanted(self, question: Question) -> Array:
        """Which itemsets have the items, the size and the standing that a question asks for."""
        sizes = self.itemsets.sizes
        mask = (sizes >= question.min_size) & (sizes <= (question.max_size or np.inf))
        if question.with_:
            mask &= holding(self.itemsets, self.ids(question.with_))
        if question.condensed and not self.condensed:
            mask &= lattice.condensed(self.itemsets, self["count"], maximal=question.maximal)
        return mask

    def ids(self, names: Sequence[str]) -> list[int]:
        """-1 stands for an item that no itemset has."""
        return [self.names.index(name) if name in self.names else -1 for name in names]

    def spelled(self, itemsets: Sets) -> pa.Array:
        """A column of lists of names."""
        names = arrow.strings(self.names).take(arrow.array(itemsets.flat))
        return arrow.lists(itemsets, names).cast(ITEMS)


def holding(sets: Sets, items: Sequence[int]) -> Array:
    """Which sets hold all of these distinct items."""
    hits = np.flatnonzero(np.isin(sets.flat, items)) + sets.offsets[0]
    owners = sets.offsets.searchsorted(hits, "right") - 1
    return np.bincount(owners, minlength=len(sets)) == len(items)


def first(limit: int | None, keys: Sequence[Array], itemsets: Sets, rows: Array) -> Array:
    """The indices of the first entries by falling keys, then by size and names.

    Entry `i` is about the itemset `rows[i]`.
    """
    chosen = np.arange(len(rows))
    if limit and limit < len(rows):
        chosen = np.flatnonzero(keys[0] >= np.partition(keys[0], -limit)[-limit])
    distinct, which = np.unique(rows[chosen], return_inverse=True)
    ranks = _ranks(itemsets.take(distinct))[which]
    return chosen[np.lexsort([ranks, *(-key[chosen] for key in reversed(keys))])][:limit]


def _ranks(itemsets: Sets) -> Array:
    """Each itemset's place among them by size and then by ids."""
    sizes, ranks, done = itemsets.sizes, np.empty(len(itemsets), np.int64), 0
    for size in np.flatnonzero(np.bincount(sizes)):
        rows = np.flatnonzero(sizes == size)
        columns = itemsets.items[itemsets.offsets[rows] + np.arange(size)[::-1, None]]
        ranks[rows[np.lexsort(columns)]] = done + np.arange(len(rows))
        done += len(rows)
    return ranks
