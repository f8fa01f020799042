"""How the itemsets of one answer contain each other."""

from itertools import count

import numpy as np

from miner.core.sets import Array, Sets


def parents(itemsets: Sets) -> Array:
    """For each entry of `itemsets.flat`, the index of its itemset without it, or -1.

    An itemset's code is the sum of its items' random codes, so a parent's is one subtraction
    away. Codes are drawn until no two itemsets share one; a parent that is there is then found.
    """
    if not len(itemsets):
        return np.empty(0, np.int64)
    flat = itemsets.flat
    for seed in count():
        of_item = np.random.default_rng(seed).integers(1, 2**64, flat.max() + 1, np.uint64)[flat]
        codes = np.add.reduceat(of_item, itemsets.offsets[:-1] - itemsets.offsets[0])
        distinct, rows = np.unique(codes, return_index=True)
        if len(distinct) == len(codes):
            break
    wanted = np.repeat(codes, itemsets.sizes) - of_item
    places = np.minimum(distinct.searchsorted(wanted), len(distinct) - 1)
    return np.where(distinct[places] == wanted, rows[places], -1)


def condensed(itemsets: Sets, counts: Array, *, maximal: bool) -> Array:
    """Which itemsets of a whole, exact answer are closed, or maximal."""
    parent = parents(itemsets)
    covered = parent >= 0
    if not maximal:
        covered &= counts[parent] == counts[itemsets.owners]
    return np.bincount(parent[covered], minlength=len(itemsets)) == 0
