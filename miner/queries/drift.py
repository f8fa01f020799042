"""Tells change from chance in a run of baskets that is split in two, and dates it.

Which itemsets are tested, and which are folded together, hangs only on the two sides taken
together. Choosing them by their count on one side would favour the lucky ones, and the false
discovery rate would not hold.
"""

from __future__ import annotations

from functools import partial
from typing import NamedTuple

import numpy as np
from scipy import special, stats

from miner.core import parallel
from miner.core.sets import Array, Sets
from miner.kernels import lookup, occurrences, partitioned

FALSE_DISCOVERY_RATE = 0.05
_PIECE = 150_000


class Counted(NamedTuple):
    itemsets: Sets
    before: Array
    now: Array

    def take(self, rows: Array) -> Counted:
        return Counted(self.itemsets.take(rows), self.before[rows], self.now[rows])


class Tally:
    """Counts itemsets on each side, and reads the baskets again only for those it has not seen.

    Each basket gets a random number of 64 bits, and their sum tells an itemset's baskets.
    """

    def __init__(self, before: partitioned.Parts, now: partitioned.Parts) -> None:
        self._sides, self._seen = (before, now), Sets.of()
        #: By side, the count and the sum of each itemset that it has seen.
        self._totals = np.zeros((2, 2, 0), np.int64)

    def _of(self, itemsets: Sets) -> Array:
        if len(new := itemsets.take(lookup.find(itemsets, self._seen) < 0)):
            self._totals = np.append(self._totals, self._read(new), axis=2)
            self._seen = Sets.concat([self._seen, new])
        return self._totals[:, :, lookup.find(itemsets, self._seen)]

    def _read(self, itemsets: Sets) -> Array:
        rng, totals = np.random.default_rng(0), np.zeros((2, 2, len(itemsets)), np.int64)
        for side, parts in zip(totals, self._sides, strict=True):
            pieces = partitioned.regrouped(parts(), _PIECE)
            weighted = ((piece, rng.integers(-(2**63), 2**63, len(piece))) for piece in pieces)
            tasks = (partial(occurrences.count_and_sum, itemsets, *pair) for pair in weighted)
            for counts_and_sums in parallel.in_order(tasks, ahead=2):
                side += counts_and_sums
        return totals

    def count(self, itemsets: Sets) -> Array:
        """On both sides together."""
        return self._of(itemsets)[:, 0].sum(axis=0)

    def folded(self, itemsets: Sets) -> Counted:
        """Itemsets of the same baskets become one: their union."""
        totals = self._of(itemsets)
        _, firsts, groups = np.unique(totals[:, 1].sum(axis=0), True, True)
        entries = np.unique(groups[itemsets.owners] << 32 | itemsets.flat)
        unions = Sets.from_sizes(np.bincount(entries >> 32), entries % 2**32)
        return Counted(unions, *totals[:, 0, firsts])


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


def beginnings(counts: Array, points: Array, rose: Array) -> Array:
    """The index of the point at which each itemset's change began.

    `counts` has a row an itemset: its count among the first so many baskets, for each of `points`,
    the last of which is all. Each point is weighed by how well one rate before it and another after
    it explain the occurrences. The weighted median misses by less than the likeliest point does.
    """
    n, points, early = points[-1], points[:-1], counts[:, :-1]
    late = counts[:, -1:] - early
    fit = _log_likelihood(early, points) + _log_likelihood(late, n - points)
    fit[(late * points > early * (n - points)) != rose[:, None]] = -np.inf
    weights = np.cumsum(special.softmax(fit, axis=1) * np.diff(points, prepend=0), axis=1)
    return (weights < weights[:, -1:] / 2).sum(axis=1)


def _log_likelihood(count: Array, n: Array) -> Array:
    return special.xlogy(count, count / n) + special.xlogy(n - count, 1 - count / n)
