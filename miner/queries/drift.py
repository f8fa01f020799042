"""Tells change from chance in a run of baskets that is split in two, and dates it.

Which itemsets are tested, and which are folded together, hangs only on the two sides taken
together. Choosing them by their count on one side would favour the lucky ones, and the false
discovery rate would not hold.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from scipy import special, stats

from miner.core.sets import Array, Sets
from miner.kernels import bitmaps, fingerprints

FALSE_DISCOVERY_RATE = 0.05
_STEPS = 500  # a change is dated to one of this many points on each side
_DATED_AT_A_TIME = 1000


class Counted(NamedTuple):
    itemsets: Sets
    before: Array
    now: Array

    def take(self, rows: Array) -> Counted:
        return Counted(self.itemsets.take(rows), self.before[rows], self.now[rows])


def folded(itemsets: Sets, baskets: Sets, split: int) -> Counted:
    """Counts each side. Itemsets of the same baskets become one: their union."""
    totals, since = np.zeros((len(itemsets), 2), np.int64), np.zeros(len(itemsets), np.int64)
    codes = np.ones(len(itemsets), np.uint64)
    for tile in bitmaps.tiles(itemsets, baskets):
        bitmaps.add_counts(totals, tile, since, np.array([split, len(baskets)]))
        fingerprints.mix_in(codes, tile.bits)
    _, firsts, groups = np.unique(codes, return_index=True, return_inverse=True)
    entries = np.unique(groups[itemsets.owners] << 32 | itemsets.flat)
    unions = Sets.from_sizes(np.bincount(entries >> 32), entries % 2**32)
    before, both = totals[firsts].T
    return Counted(unions, before, both - before)


def q_values(counted: Counted, n_before: int, n_now: int, eligible: Array) -> Array:
    """Fisher's exact test, twice the smaller tail, adjusted as by Benjamini and Hochberg.

    An itemset that is not `eligible` counts as a test, and is never a discovery.
    """
    n, both = n_before + n_now, counted.before + counted.now
    expected = both * (n_now / n)
    # Within a standard deviation of what is expected, p is far above the rate: 1 stands for it.
    spread = np.sqrt(expected * (n_before / n) * (1 - both / n))
    tested = eligible & (np.abs(counted.now - expected) > spread)
    # Either way the tail is the lower one of the side that has too few.
    rose = counted.now > expected
    tables = np.stack([np.where(rose, counted.before, counted.now), both, rose])[:, tested]
    (few, total, up), which = np.unique(tables, axis=1, return_inverse=True)
    tails = stats.hypergeom.cdf(few, n, total, np.where(up, n_before, n_now))
    p = np.ones(len(both))
    p[tested] = np.minimum(2 * tails, 1)[which]
    return stats.false_discovery_control(p) if len(p) else p


def beginnings(itemsets: Sets, rose: Array, baskets: Sets, split: int) -> Array:
    """How many of the baskets came before each itemset's change.

    Each point is weighed by how well one rate before it and another after it explain the
    occurrences. The weighted median misses by less than the likeliest point does.
    """
    n = len(baskets)
    sides = np.linspace(0, split, _STEPS), np.linspace(split, n, _STEPS)
    cuts = np.unique(np.concatenate(sides).astype(np.int64))[1:]
    points, found = cuts[:-1], [np.empty(0, np.int64)]
    for start in range(0, len(itemsets), _DATED_AT_A_TIME):
        stop = start + _DATED_AT_A_TIME
        counts = bitmaps.count_up_to(itemsets.slice(start, stop), baskets, cuts)
        early, late = counts[:, :-1], counts[:, -1:] - counts[:, :-1]
        fit = _log_likelihood(early, points) + _log_likelihood(late, n - points)
        fit[(late * points > early * (n - points)) != rose[start:stop, None]] = -np.inf
        weights = np.cumsum(special.softmax(fit, axis=1) * np.diff(points, prepend=0), axis=1)
        found.append(points[(weights < weights[:, -1:] / 2).sum(axis=1)])
    return np.concatenate(found)


def _log_likelihood(count: Array, n: Array) -> Array:
    return special.xlogy(count, count / n) + special.xlogy(n - count, 1 - count / n)
