"""Where known itemsets occur in baskets. Whatever counts one starts here.

An itemset can only be in the baskets of its rarest item, its *anchor*, so it gets a bit for each
of those alone, and the work follows what occurs. Where the anchor is common anyway, `bitmaps`
gives it a bit for every basket.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from miner.core.piece import Piece
from miner.core.sets import Array, Sets
from miner.kernels import bitmaps, inlined, kernel
from miner.kernels.intrinsics import popcount, prefetch, trailing_zeros

_STEP = 200_000  # baskets, which about fit the processor's cache
_TILE_WORDS = 1 << 19
_COMMON = 16  # an anchor is common from one basket in this many
_WORDS_AN_ITEM = 16  # plain bitmaps are the faster up to this many words for each item read
_AHEAD = 8


class Tile(NamedTuple):
    """Some itemsets, a row each, in some baskets. Successive tiles of an itemset are in order.

    Bit `j` of row `r` stands for the basket `holders[holders_from[r] + j]`.
    """

    #: Each row's index among the itemsets.
    itemsets: Array
    #: Row `r` is `bits[words_from[r]:words_from[r + 1]]`.
    bits: Array
    words_from: Array
    #: Indices among the baskets, which rise from a row's `holders_from` up to its `holders_to`.
    holders: Array
    holders_from: Array
    holders_to: Array


def tiles(itemsets: Sets, baskets: Sets) -> Iterator[Tile]:
    """Covers every occurrence once, in bounded memory."""
    if not len(itemsets) or not len(baskets):
        return
    if len(itemsets.flat) * len(baskets) <= 64 * _WORDS_AN_ITEM * len(baskets.flat):
        yield from _by_basket(itemsets, np.arange(len(itemsets)), baskets, 0)
        return
    steps = -(-len(baskets) // _STEP)
    for step in range(steps):
        start, stop = (len(baskets) * edge // steps for edge in (step, step + 1))
        part = baskets.slice(start, stop)
        anchors, supports = _anchors(itemsets.offsets, itemsets.items, part.flat)
        reach = supports[anchors]
        if len(common := np.flatnonzero(reach * _COMMON >= len(part))):
            yield from _by_basket(itemsets.take(common), common, part, start)
        if len(rare := np.flatnonzero((reach > 0) & (reach * _COMMON < len(part)))):
            rare = np.sort(anchors[rare] << 32 | rare) & 0xFFFFFFFF
            yield from _by_anchor(itemsets.take(rare), rare, anchors[rare], supports, part, start)


def count_up_to(itemsets: Sets, baskets: Sets, cuts: Array) -> Array:
    """How many of the first `cuts[c]` baskets hold itemset `i`, at `[i, c]`. `cuts` rise."""
    totals = np.zeros((len(itemsets), len(cuts)), np.int64)
    for tile in tiles(itemsets, baskets):
        _add_counts(totals, np.array(cuts, np.int64), *tile)
    return totals


def count(itemsets: Sets, baskets: Sets) -> Array:
    """How many baskets hold each itemset."""
    return count_up_to(itemsets, baskets, np.array([len(baskets)]))[:, 0]


def count_arrived(itemsets: Sets, piece: Piece, since: Array, after: Array) -> Array:
    """For itemset `i`, the sum of the signs of its baskets past the position `after[i]`, as far
    as their forms arrived since the position `since[i]`.
    """
    totals = np.zeros(len(itemsets), np.int64)
    for tile in tiles(itemsets, piece.baskets):
        _add_arrived(totals, since, after, piece.t, piece.arrived_after, piece.signs, *tile[:-1])
    return totals


def count_and_sum(itemsets: Sets, baskets: Sets, weights: Array) -> Array:
    """A row of each itemset's count, and one of the sum of its baskets' weights, which may wrap."""
    totals = np.zeros((2, len(itemsets)), np.int64)
    for tile in tiles(itemsets, baskets):
        _add_counts(totals[0].reshape(-1, 1), np.array([len(baskets)]), *tile)
        _add_weights(totals[1], weights, *tile[:-1])
    return totals


def holding_any(itemsets: Sets, baskets: Sets) -> Array:
    """Which baskets hold at least one of the itemsets."""
    mask = np.zeros(len(baskets), bool)
    for tile in tiles(itemsets, baskets):
        _mark(mask, *tile[1:-1])
    return mask


def _by_basket(itemsets: Sets, indices: Array, baskets: Sets, first: int) -> Iterator[Tile]:
    for bits, start, stop in bitmaps.tiles(itemsets, baskets, first):
        words_from, holders = np.arange(len(bits) + 1) * bits.shape[1], np.arange(start, stop)
        ends = np.zeros(len(bits), np.int64), np.full(len(bits), stop - start)
        yield Tile(indices, bits.ravel(), words_from, holders.astype(np.int32), *ends)


def _by_anchor(
    itemsets: Sets, indices: Array, anchors: Array, supports: Array, baskets: Sets, first: int
) -> Iterator[Tile]:
    """`itemsets` stand in order of their `anchors`. `supports` counts each item."""
    holders, holders_from, offsets, partners = _index(
        itemsets.offsets, itemsets.items, anchors, supports, baskets.offsets, baskets.items
    )
    numbered = holders + np.int32(first)
    words = np.concatenate(([0], np.cumsum((supports[anchors] + 63) >> 6)))
    start = 0
    while start < len(anchors):
        stop = max(int(words.searchsorted(words[start] + _TILE_WORDS, "right")) - 1, start + 1)
        own, words_from = anchors[start:stop], words[start : stop + 1] - words[start]
        bits = _bits(
            itemsets.offsets[start : stop + 1], itemsets.items, own, words_from,
            holders, holders_from, offsets, partners,
        )  # fmt: skip
        ends = holders_from[own], holders_from[own + 1]
        yield Tile(indices[start:stop], bits, words_from, numbered, *ends)
        start = stop


@kernel
def _anchors(set_offsets: Array, set_items: Array, flat: Array) -> tuple[Array, Array]:
    """Each itemset's rarest item, and each item's count. Higher ids share the last count."""
    beyond = np.uint32(0)
    for at in range(set_offsets[0], set_offsets[-1]):
        beyond = max(beyond, np.uint32(set_items[at] + 1))
    supports = np.zeros(beyond + 1, np.int32)
    for at in range(len(flat)):
        supports[min(np.uint32(flat[at]), beyond)] += 1
    anchors = np.empty(len(set_offsets) - 1, np.int64)
    for index in range(len(anchors)):
        anchor = set_items[set_offsets[index]]
        for at in range(set_offsets[index] + 1, set_offsets[index + 1]):
            anchor = set_items[at] if supports[set_items[at]] < supports[anchor] else anchor
        anchors[index] = anchor
    return anchors, supports


@kernel
def _index(
    set_offsets: Array, set_items: Array, anchors: Array, supports: Array,
    offsets: Array, items: Array,
) -> tuple[Array, Array, Array, Array]:  # fmt: skip
    """The baskets of each anchor and where they begin, and the baskets with only their *partners*:
    the items that stand beside an anchor in some itemset.
    """
    beyond = np.uint32(len(supports) - 1)
    is_anchor, is_partner = np.zeros(len(supports), np.uint8), np.zeros(len(supports), np.uint8)
    for index in range(len(anchors)):
        is_anchor[anchors[index]] = 1
        for at in range(set_offsets[index], set_offsets[index + 1]):
            is_partner[set_items[at]] |= set_items[at] != anchors[index]
    holders_from = np.zeros(len(supports) + 1, np.int64)
    for item in range(len(supports)):
        holders_from[item + 1] = holders_from[item] + supports[item] * is_anchor[item]
    # Other items are written too, to a spare place: a branch would be mispredicted often.
    total, ends = holders_from[-1], np.empty(len(supports), np.uint32)
    for item in range(len(supports)):
        ends[item] = holders_from[item] if is_anchor[item] else total
    holders = np.zeros(total + 2 * _AHEAD + 1, np.int32)
    partners, size = np.empty(offsets[-1] - offsets[0] + 1, np.uint32), np.uint32(0)
    partners_from = np.zeros(len(offsets), np.uint32)
    for basket in range(len(offsets) - 1):
        for at in range(np.uint64(offsets[basket]), np.uint64(offsets[basket + 1])):
            own = min(np.uint32(items[at]), beyond)
            holders[ends[own]], partners[size] = basket, own
            ends[own] += is_anchor[own]
            size += is_partner[own]
        partners_from[basket + 1] = size
    return holders, holders_from, partners_from, partners


@inlined
def _project(
    plane: Array, row_of: Array, words: int, held: Array, count: int, offsets: Array, items: Array
) -> None:
    """Sets bit `j` in the row of each item of the basket `held[j]`, for `count` baskets."""
    for index in range(count):
        prefetch(offsets, np.int64(held[index + 2 * _AHEAD]))
        prefetch(items, np.int64(offsets[held[index + _AHEAD]]))
        basket, word, bit = np.uint32(held[index]), index >> 6, np.uint64(1 << (index & 63))
        for at in range(offsets[basket], offsets[basket + 1]):
            plane[np.uint64(row_of[items[np.uint64(at)]] * words + word)] |= bit


@kernel
def _bits(
    set_offsets: Array, set_items: Array, anchors: Array, words_from: Array,
    holders: Array, holders_from: Array, offsets: Array, partners: Array,
) -> Array:  # fmt: skip
    bits, plane = np.empty(words_from[-1], np.uint64), np.empty(0, np.uint64)
    row_of, first = np.zeros(len(holders_from), np.int32), 0  # row 0 is spare
    while first < len(anchors):
        anchor, last, rows = anchors[first], first, 1
        while last < len(anchors) and anchors[last] == anchor:
            last += 1
        members = set_items[set_offsets[first] : set_offsets[last]]
        for item in members:
            if item != anchor and not row_of[item]:
                row_of[item] = rows
                rows += 1
        count = holders_from[anchor + 1] - holders_from[anchor]
        words = (count + 63) >> 6
        if rows > 1:
            if len(plane) < rows * words:
                plane = np.empty(2 * rows * words, np.uint64)
            plane[: rows * words] = 0
            held = holders[holders_from[anchor] :]
            _project(plane, row_of, words, held, count, offsets, partners)
        for index in range(first, last):
            start = words_from[index]
            for word in range(words):
                bits[start + word] = ~np.uint64(0)
            bits[start + words - 1] >>= np.uint64(-count & 63)
            for at in range(set_offsets[index], set_offsets[index + 1]):
                row = row_of[set_items[at]]
                for word in range(words if row else 0):
                    bits[start + word] &= plane[row * words + word]
        for item in members:
            row_of[item] = 0
        first = last
    return bits


@inlined
def _rank(holders: Array, start: int, stop: int, basket: int) -> int:
    """How many of `holders[start:stop]` are below `basket`."""
    low = start
    while low < stop:
        middle = (low + stop) >> 1
        low, stop = (middle + 1, stop) if holders[middle] < basket else (low, middle)
    return low - start


@inlined
def _between(bits: Array, start: int, stop: int) -> int:
    """The set bits from `start` up to `stop`, which is larger."""
    first, last, total = start >> 6, (stop - 1) >> 6, 0
    for word in range(np.uint64(first), np.uint64(last + 1)):
        total += popcount(bits[word])
    total -= popcount(bits[first] & np.uint64((1 << (start & 63)) - 1))
    return total - popcount(bits[last] >> np.uint64((stop - 1) & 63) >> np.uint64(1))


@kernel
def _add_counts(
    totals: Array, cuts: Array, itemsets: Array, bits: Array, words_from: Array,
    holders: Array, holders_from: Array, holders_to: Array,
) -> None:  # fmt: skip
    stops = np.empty(len(cuts), np.int64)
    for row in range(len(itemsets)):
        if row == 0 or holders_from[row] != holders_from[row - 1]:
            for column in range(len(cuts)):
                stops[column] = _rank(holders, holders_from[row], holders_to[row], cuts[column])
        origin, start, total = words_from[row] << 6, 0, 0
        for column in range(len(cuts)):
            if stops[column] > start:
                total += _between(bits, origin + start, origin + stops[column])
                start = stops[column]
            totals[itemsets[row], column] += total


@kernel
def _add_arrived(
    totals: Array, since: Array, after: Array, t: Array, arrived_after: Array, signs: Array,
    itemsets: Array, bits: Array, words_from: Array, holders: Array, holders_from: Array,
) -> None:  # fmt: skip
    for row, itemset in enumerate(itemsets):
        for word in range(words_from[row], words_from[row + 1]):
            pending, first = bits[word], holders_from[row] + ((word - words_from[row]) << 6)
            while pending:
                basket = np.uint32(holders[np.uint64(first + trailing_zeros(pending))])
                counts = (t[basket] > after[itemset]) & (arrived_after[basket] >= since[itemset])
                totals[itemset] += signs[basket] * counts
                pending &= pending - np.uint64(1)


@kernel
def _add_weights(
    totals: Array, weights: Array, itemsets: Array, bits: Array, words_from: Array,
    holders: Array, holders_from: Array,
) -> None:  # fmt: skip
    for row in range(len(itemsets)):
        total = 0
        for word in range(words_from[row], words_from[row + 1]):
            pending, first = bits[word], holders_from[row] + ((word - words_from[row]) << 6)
            while pending:
                total += weights[np.uint32(holders[np.uint64(first + trailing_zeros(pending))])]
                pending &= pending - np.uint64(1)
        totals[itemsets[row]] += total


@kernel
def _mark(mask: Array, bits: Array, words_from: Array, holders: Array, holders_from: Array) -> None:
    for row in range(len(holders_from)):
        for word in range(words_from[row], words_from[row + 1]):
            pending, first = bits[word], holders_from[row] + ((word - words_from[row]) << 6)
            while pending:
                mask[holders[first + trailing_zeros(pending)]] = True
                pending &= pending - np.uint64(1)
