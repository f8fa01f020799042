"""Mines many baskets a piece at a time: in the processor's cache, on every core, in little memory.

Each piece is mined for what passes an allowance, a little under its share of the threshold. An
itemset is frequent in the whole only if it passes these by enough, and one more pass counts those
candidates (after Savasere, Omiecinski and Navathe 1995).
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from miner.core import parallel
from miner.core.sets import Array, Sets
from miner.kernels import eclat, lookup, occurrences, supersets
from miner.kernels.eclat import Mined

_PIECE = 32_768  # baskets, at least
_FEWEST_PIECES = 4
_LEAST_IN_PIECE = 30  # a piece's share of the threshold; with less, chance makes many candidates
_ALLOWANCE = 0.8  # of that share
_AHEAD = 3
_HELD_ITEMSETS = 500_000  # of the pieces, before their repeats are summed

#: Gives the same baskets, in parts of any size, each time that it is called.
Parts = Callable[[], Iterable[Sets]]


class Excess(NamedTuple):
    """Itemsets, and by how much they have passed the allowances of some pieces."""

    itemsets: Sets
    counts: Array

    @staticmethod
    def total(parts: Sequence["Excess"]) -> "Excess":
        """Each itemset once."""
        itemsets = Sets.concat([part.itemsets for part in parts])
        counts = np.concatenate([np.empty(0, np.int64), *(part.counts for part in parts)])
        sums = np.bincount(lookup.first_equal(itemsets), counts, len(counts)).astype(np.int64)
        return Excess(itemsets.take(sums > 0), sums[sums > 0])


def mine(
    parts: Parts,
    n: int,
    min_count: int,
    max_size: int | None,
    budget: int,
    counter: Callable[[Sets], Array] | None = None,
) -> Mined:
    """The same as `eclat.mine` of all `n` baskets, in another order.

    A `counter` counts itemsets in those baskets, for a caller that learns more in the same pass.
    """
    length = max(_PIECE, _LEAST_IN_PIECE * n // max(min_count, 1))
    if n < _FEWEST_PIECES * length:
        return eclat.mine(Sets.concat(list(parts())), min_count, max_size, budget)
    candidates, cut = _candidates(regrouped(parts(), length), n, min_count, max_size, budget)
    counts = counter(candidates) if counter else count(candidates, parts())
    found = Mined(candidates, counts, None).take(counts >= min_count)
    if cut is not None and len(found.counts) <= budget:
        found = _with_larger(found, cut, parts, min_count, max_size, budget)
    fitting = eclat.sizes_that_fit(found.itemsets.sizes, budget)
    if fitting is None:
        return found
    return found.take(found.itemsets.sizes <= fitting)._replace(complete_to_size=fitting)


def count(itemsets: Sets, parts: Iterable[Sets]) -> Array:
    """How many of the baskets hold each itemset."""
    tasks = (partial(occurrences.count, itemsets, part) for part in regrouped(parts, 4 * _PIECE))
    return sum(parallel.in_order(tasks, _AHEAD), np.zeros(len(itemsets), np.int64))


def regrouped(parts: Iterable[Sets], length: int) -> Iterator[Sets]:
    """The same baskets in pieces of at least two thirds of `length`, and at most twice that."""
    held: list[Sets] = []
    ready = None
    for part in parts:
        held.append(part)
        if 3 * sum(map(len, held)) >= 2 * length:
            whole, held = Sets.concat(held), []
            pieces = max(round(len(whole) / length), 1)
            for index in range(pieces):
                yield from [ready] if ready else []
                ready = whole.slice(
                    len(whole) * index // pieces, len(whole) * (index + 1) // pieces
                )
    yield Sets.concat([ready or Sets.of(), *held])


def _candidates(
    pieces: Iterable[Sets], n: int, min_count: int, max_size: int | None, budget: int
) -> tuple[Sets, int | None]:
    """What may be frequent, and the size up to which that is all, if a piece passed the budget."""
    cut: int | None = None
    slack, held = min_count, list[Excess]()

    def task(piece: Sets) -> tuple[int, Mined]:
        allowance = int(_ALLOWANCE * (min_count - 1) * len(piece) / n)
        return allowance, eclat.mine(piece, allowance + 1, cut or max_size, budget)

    for allowance, mined in parallel.in_order((partial(task, piece) for piece in pieces), _AHEAD):
        if mined.complete_to_size is not None:
            cut = mined.complete_to_size if cut is None else min(cut, mined.complete_to_size)
        slack -= allowance
        held.append(Excess(mined.itemsets, mined.counts - allowance))
        if sum(len(part.counts) for part in held[1:]) > max(_HELD_ITEMSETS, len(held[0].counts)):
            held = [Excess.total(held)]
    itemsets, excess = Excess.total(held)
    return itemsets.take((excess >= slack) & (cut is None or itemsets.sizes <= cut)), cut


def _with_larger(
    found: Mined, size: int, parts: Parts, min_count: int, max_size: int | None, budget: int
) -> Mined:
    """Adds the itemsets larger than `size`, up to which `found` is whole."""
    seeds = supersets.candidates(found.itemsets.take(found.itemsets.sizes == size), budget)
    if not size or seeds is None:
        return eclat.mine(Sets.concat(list(parts())), min_count, max_size, budget)
    if not len(seeds):
        return found
    items, pieces = np.unique(seeds.flat), regrouped(parts(), 4 * _PIECE)
    tasks = (partial(supersets.holders, seeds, piece, items) for piece in pieces)
    larger = supersets.mine(seeds, parallel.in_order(tasks, _AHEAD), min_count, max_size, budget)
    itemsets, cut = Sets.concat([found.itemsets, larger.itemsets]), larger.complete_to_size
    return Mined(itemsets, np.append(found.counts, larger.counts), cut)
