"""Closed and maximal itemsets, found without listing their subsets.

Each frequent item's baskets are projected to bitsets, a row for each item that is frequent
there, rarest first. A set is extended only by later rows and takes in every row that all its
baskets have. If that is an earlier row, the set is found elsewhere (Uno, Kiyomi and Arimura's
prefix-preserving closure extension), so nothing has to be remembered or compared.
"""

from typing import NamedTuple

import numpy as np

from miner.core.sets import Array, Sets
from miner.kernels import inlined, kernel
from miner.kernels.intrinsics import popcount

#: The search for maximal sets gives up after this many words for each itemset of the budget.
_WORDS_EACH = 40_000


class Condensed(NamedTuple):
    itemsets: Sets
    counts: Array
    #: The count from which the itemsets are all there.
    min_count: int


class _Index(NamedTuple):
    """Baskets of ranks, 0 for the rarest frequent item, and the baskets of each rank."""

    offsets: Array
    ranks: Array
    holders_from: Array
    holders: Array


def closed(baskets: Sets, min_count: int, budget: int) -> Condensed:
    """Past `budget`, those of the highest counts that fit."""
    item_of, index = _index(baskets, min_count)
    parts: list[Sets] = []
    counts: list[Array] = []
    rank, total = len(item_of) - 1, 0
    while rank >= 0:
        sets, found, _ = _sets_from(index, rank, min_count, False, 2 * budget, 2**62)
        total += len(found)
        if total > budget:
            min_count = int(np.sort(np.concatenate([*counts, found]))[-budget - 1]) + 1
            parts = [part.take(c >= min_count) for part, c in zip(parts, counts, strict=True)]
            counts = [c[c >= min_count] for c in counts]
            total = sum(map(len, counts))
        else:
            parts.append(sets)
            counts.append(found)
            rank -= 1
    return _joined(parts, counts, item_of, min_count)


def maximal(baskets: Sets, min_count: int, budget: int) -> Condensed | None:
    """None if they pass `budget`, or finding them takes far more work than that many would."""
    item_of, index = _index(baskets, min_count)
    parts, counts, effort = [], [], min(max(budget, 10_000) * _WORDS_EACH, 2**62)
    for rank in range(len(item_of)):
        sets, found, effort = _sets_from(index, rank, min_count, True, budget, effort)
        budget -= len(found)
        if budget < 0 or effort < 0:
            return None
        parts.append(sets)
        counts.append(found)
    return _joined(parts, counts, item_of, min_count)


def _joined(parts: list[Sets], counts: list[Array], item_of: Array, min_count: int) -> Condensed:
    every = np.concatenate([np.empty(0, np.int64), *counts])
    return Condensed(Sets.concat(parts).renumbered(item_of), every, min_count)


def _index(baskets: Sets, min_count: int) -> tuple[Array, _Index]:
    supports = np.bincount(baskets.flat)
    item_of = np.argsort(supports, kind="stable")[(supports < min_count).sum() :].astype(np.int32)
    rank_of = np.full(len(supports), -1, np.int32)
    rank_of[item_of] = np.arange(len(item_of))
    ranked = baskets.renumbered(rank_of)
    ranked = ranked.keep_items(ranked.flat >= 0)
    holders_from = np.concatenate(([0], np.cumsum(supports[item_of])))
    holders = _holders(ranked.offsets, ranked.items, holders_from)
    return item_of, _Index(ranked.offsets, ranked.items, holders_from, holders)


def _sets_from(
    index: _Index, rank: int, min_count: int, maximal: bool, room: int, effort: int
) -> tuple[Sets, Array, int]:
    """The sets whose rarest item has this rank, their counts, and the effort that is left.

    Stops once it has more than `room`, or no effort left.
    """
    held = index.holders[index.holders_from[rank] : index.holders_from[rank + 1]]
    if len(held) < min_count:
        return Sets.of(), np.empty(0, np.int64), effort
    rank_of, bits = _project(index.offsets, index.ranks, held, len(index.holders_from), min_count)
    root = int(rank_of.searchsorted(rank))
    rows, sizes, counts, effort = _search(bits, root, min_count, maximal, room, effort)
    return Sets.from_sizes(sizes, rank_of[rows]), counts, effort


@kernel
def _holders(offsets: Array, ranks: Array, holders_from: Array) -> Array:
    holders, ends = np.empty(len(ranks), np.int32), holders_from.copy()
    for basket in range(len(offsets) - 1):
        for at in range(offsets[basket], offsets[basket + 1]):
            holders[ends[ranks[at]]] = basket
            ends[ranks[at]] += 1
    return holders


@kernel
def _project(
    offsets: Array, ranks: Array, held: Array, distinct: int, min_count: int
) -> tuple[Array, Array]:
    """The ranks that are frequent in the baskets `held`, and for each a bit a basket."""
    counts = np.zeros(distinct, np.int64)
    for basket in held:
        for at in range(offsets[basket], offsets[basket + 1]):
            counts[ranks[at]] += 1
    rank_of = np.flatnonzero(counts >= min_count)
    row_of = np.full(distinct, len(rank_of), np.int64)  # the others share a spare row
    for row in range(len(rank_of)):
        row_of[rank_of[row]] = row
    bits = np.zeros((len(rank_of) + 1, (len(held) + 63) >> 6), np.uint64)
    for index in range(len(held)):
        for at in range(offsets[held[index]], offsets[held[index] + 1]):
            bits[row_of[ranks[at]], index >> 6] |= np.uint64(1 << (index & 63))
    return rank_of, bits[:-1]


@inlined
def _shared(within: Array, level: int, bits: Array, row: int) -> int:
    count = 0
    for word in range(bits.shape[1]):
        count += popcount(within[level, word] & bits[row, word])
    return count


@inlined
def _narrow(within: Array, level: int, source: int, bits: Array, row: int) -> int:
    """Makes a level's baskets those of the level `source` that have `row`, and counts them."""
    count = 0
    for word in range(bits.shape[1]):
        within[level, word] = within[source, word] & bits[row, word]
        count += popcount(within[level, word])
    return count


@inlined
def _count_if_maximal(
    within: Array, level: int, bits: Array, live: Array, later: int, count: int, min_count: int
) -> int:
    """Tries a level's set with all of `live[later:]`, the largest that its branch could reach.

    Returns that set's count if it is maximal, 0 if it is only frequent, and -1 if it is not that.
    """
    source = level
    for row in live[later:]:
        count, source = _narrow(within, level + 1, source, bits, row), level + 1
        if count < min_count:
            return -1
    for row in live[:later]:
        if _shared(within, source, bits, row) >= min_count:
            count = 0
            break
    return count


@kernel
def _search(
    bits: Array, root: int, min_count: int, maximal: bool, room: int, effort: int
) -> tuple[Array, Array, Array, int]:
    # A level of the search a row: its baskets, and the rows that are frequent but not certain
    # there. Those from its cursor up to its stop have yet to extend it.
    depth = len(bits) + 2
    within, live = np.empty((depth, bits.shape[1]), np.uint64), np.empty((depth, depth), np.int32)
    widths, cursors = np.zeros(depth, np.int64), np.zeros(depth, np.int64)
    path, lengths = np.empty(depth, np.int32), np.zeros(depth, np.int64)
    for row in range(len(bits)):
        live[0, row] = row
    within[0], widths[0], cursors[0] = ~np.uint64(0), len(bits), root
    rows, sizes, counts = [np.int32(0)][:0], [0][:0], [0][:0]
    level = 0
    while level >= 0 and len(counts) <= room and effort >= 0:
        if cursors[level] == (widths[level] if level else root + 1):
            level -= 1
            continue
        chosen, child = live[level, cursors[level]], level + 1
        cursors[level] += 1
        count = _narrow(within, child, level, bits, chosen)
        length, width, later = lengths[level], 0, 0
        for row in live[level, : widths[level]]:
            shared = _shared(within, child, bits, row)
            effort -= bits.shape[1] + 8
            if shared == count and row < chosen:
                count = 0
                break
            if shared == count:
                path[length] = row
                length += 1
            elif shared >= min_count:
                live[child, width] = row
                width, later = width + 1, later + (row < chosen)
        descend = count > 0
        if descend and maximal:
            count = _count_if_maximal(
                within, child, bits, live[child, :width], later, count, min_count
            )
            descend = count < 0
        if descend:
            level, widths[child], cursors[child], lengths[child] = child, width, later, length
        if count > 0:
            for row in path[:length]:
                rows.append(row)
            for row in live[child, later : width if maximal else later]:
                rows.append(row)
            sizes.append(length + (width - later) * maximal)
            counts.append(count)
    return np.array(rows), np.array(sizes), np.array(counts), effort
