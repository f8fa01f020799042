"""Finds the large frequent itemsets from the smaller ones, where listing them all would explode.

A few large baskets that repeat give millions of itemsets a count just under the threshold. But an
itemset can only be frequent if all its subsets are (Agrawal and Srikant's Apriori), and only in the
baskets that hold them.
"""

from collections.abc import Iterable

import numpy as np

from miner.core.sets import Array, Sets
from miner.kernels import eclat, lookup, occurrences

_JOINS_EACH = 20  # pairs that may be tried for each candidate of the budget


def candidates(itemsets: Sets, budget: int) -> Sets | None:
    """The itemsets all of whose subsets of one item less are among these. None past the budget."""
    sizes, parts = itemsets.sizes, []
    for size in np.flatnonzero(np.bincount(sizes)):
        level = itemsets.take(sizes == size)
        if (joined := _joined(level.flat.reshape(-1, size), _JOINS_EACH * budget)) is None:
            return None
        for column in range(size - 1):
            joined = joined[lookup.find(_as_sets(np.delete(joined, column, axis=1)), level) >= 0]
        parts.append(_as_sets(joined))
    return Sets.concat(parts) if sum(map(len, parts)) <= budget else None


def _joined(rows: Array, most: int) -> Array | None:
    """The union of each two rows that differ only in their last item, unless those are too many."""
    rows = rows[np.lexsort(rows.T[::-1])]
    starts = np.flatnonzero(np.append(True, (rows[1:, :-1] != rows[:-1, :-1]).any(axis=1)))
    lengths = np.diff(starts, append=len(rows))
    later = np.repeat(starts + lengths, lengths) - np.arange(len(rows)) - 1
    if later.sum() > most:
        return None
    left = np.repeat(np.arange(len(rows)), later)
    right = left + 1 + np.arange(len(left)) - np.repeat(np.cumsum(later) - later, later)
    return np.column_stack((rows[left], rows[right, -1]))


def _as_sets(rows: Array) -> Sets:
    return Sets.from_sizes(np.full(len(rows), rows.shape[1]), rows.ravel())


def holders(seeds: Sets, baskets: Sets, items: Array) -> Sets:
    """The baskets that hold one of the seeds, with only those of their items that are `items`."""
    held = baskets.take(occurrences.holding_any(seeds, baskets))
    return held.keep_items(np.isin(held.flat, items, kind="table"))


def mine(
    seeds: Sets, parts: Iterable[Sets], min_count: int, max_size: int | None, budget: int
) -> eclat.Mined:
    """The frequent itemsets that hold one of the seeds, from the seeds' `holders`."""
    found, counts, complete = eclat.mine(Sets.concat(list(parts)), min_count, max_size, budget)
    whole = occurrences.holding_any(seeds, found)  # the others occur in more baskets than these
    return eclat.Mined(found.take(whole), counts[whole], complete)
