"""Finds repeats: itemsets among itemsets, items within a basket, and ids among ids."""

import numpy as np

from miner.core.sets import Array, Sets
from miner.kernels import inlined, kernel

_MIX = np.uint64(0x9E3779B97F4A7C15)


def first_equal(itemsets: Sets) -> Array:
    """For each itemset, the index of the first that equals it."""
    return _first_equal(itemsets.offsets, itemsets.items)


def find(wanted: Sets, among: Sets) -> Array:
    """The index of each wanted itemset in `among`, or -1."""
    first = first_equal(Sets.concat([among, wanted]))[len(among) :]
    return np.where(first < len(among), first, -1)


def without_repeats(baskets: Sets, items: int) -> Sets:
    """Each basket with each of its ids once, and none that is negative. Ids are below `items`."""
    return Sets(*_without_repeats(baskets.offsets, baskets.items, items))


def used(baskets: Sets, items: int) -> Array:
    """Which of the ids below `items` some basket holds."""
    return _used(baskets.flat, items)


@kernel
def _used(flat: Array, items: int) -> Array:
    mask = np.zeros(items, np.bool_)
    for item in flat:
        mask[np.uint32(item)] = True
    return mask


def unions(one: Sets, other: Sets) -> Sets:
    """Each set of `one` together with the set at the same index of `other`."""
    distinct = max(one.flat.max(initial=0), other.flat.max(initial=0)) + 1
    return Sets(*_unions(one.offsets, one.items, other.offsets, other.items, int(distinct)))


@kernel
def hashes(offsets: Array, text: Array) -> Array:
    """64 bits for each text `text[offsets[i]:offsets[i + 1]]`."""
    codes = np.empty(len(offsets) - 1, np.uint64)
    for index in range(len(codes)):
        code = np.uint64(1)
        for at in range(offsets[index], offsets[index + 1]):
            code = (code ^ code >> np.uint64(29) ^ np.uint64(text[at])) * _MIX
        codes[index] = code
    return codes


@kernel
def _unions(
    offsets: Array, items: Array, other_offsets: Array, other_items: Array, distinct: int
) -> tuple[Array, Array]:
    room = offsets[-1] - offsets[0] + other_offsets[-1] - other_offsets[0] + 1
    ends, both = np.zeros(len(offsets), np.int64), np.empty(room, np.int32)
    last_set, size = np.full(distinct, -1, np.int64), 0
    for index in range(len(offsets) - 1):
        for at in range(offsets[index], offsets[index + 1]):
            both[size], last_set[items[at]] = items[at], index
            size += 1
        for at in range(other_offsets[index], other_offsets[index + 1]):
            both[size] = other_items[at]
            size += last_set[other_items[at]] != index
        ends[index + 1] = size
    return ends, both[:size]


@kernel
def _without_repeats(offsets: Array, items: Array, distinct: int) -> tuple[Array, Array]:
    ends, kept = np.zeros(len(offsets), np.int64), np.empty(offsets[-1] - offsets[0] + 1, np.int32)
    last_basket, size = np.full(distinct + 1, -1, np.int32), np.uint64(0)
    for basket in range(len(offsets) - 1):
        for at in range(np.uint64(offsets[basket]), np.uint64(offsets[basket + 1])):
            item = kept[size] = items[at]
            size += np.uint64((item >= 0) & (last_basket[np.uint32(item + 1)] != basket))
            last_basket[np.uint32(item + 1)] = basket
        ends[basket + 1] = size
    return ends, kept[: ends[-1]]


@inlined
def _same(offsets: Array, items: Array, one: int, other: int) -> bool:
    size = offsets[one + 1] - offsets[one]
    same = size == offsets[other + 1] - offsets[other]
    while same and size:
        size -= 1
        same = items[offsets[one] + size] == items[offsets[other] + size]
    return same


@kernel
def _first_equal(offsets: Array, items: Array) -> Array:
    first, width = np.empty(len(offsets) - 1, np.int64), 4
    while 1 << width < 2 * len(first):
        width += 1
    slots = np.full(1 << width, -1, np.int32)
    for index in range(len(first)):
        code = np.uint64(0)
        for at in range(offsets[index], offsets[index + 1]):
            code = (code ^ np.uint64(items[at] + 1)) * _MIX
            code ^= code >> np.uint64(29)
        slot = np.int64(code >> np.uint64(64 - width))
        while slots[slot] >= 0 and not _same(offsets, items, slots[slot], index):
            slot = (slot + 1) & (len(slots) - 1)
        if slots[slot] < 0:
            slots[slot] = index
        first[index] = slots[slot]
    return first
