"""Every frequent itemset of some baskets, within a budget.

Items are taken from the most frequent down. The baskets that hold an item are scanned for the
more frequent items beside it, which counts its pairs; the frequent partners then get bitsets
over those baskets alone, and Eclat (Zaki 2000) goes on from there. So a rare item costs little.
"""

from typing import NamedTuple

import numpy as np

from miner.core.sets import Array, Sets
from miner.kernels import inlined, kernel
from miner.kernels.intrinsics import popcount, prefetch

# The columns of a found itemset. Its other items are those of the nearest smaller rows above.
SIZE, ITEM, COUNT = 0, 1, 2
# The cells of the tally; the cell `OF_SIZE + k` counts the itemsets of size `k`.
FOUND, LIMIT, WAS_CUT, OF_SIZE = 0, 1, 2, 3
_AT_ONCE = 4
_AHEAD = 8  # baskets, whose memory is fetched before it is needed


class Mined(NamedTuple):
    itemsets: Sets
    counts: Array
    #: The largest size that fitted the budget whole; None if everything did.
    complete_to_size: int | None

    def take(self, mask: Array) -> "Mined":
        return Mined(self.itemsets.take(mask), self.counts[mask], self.complete_to_size)


def mine(baskets: Sets, min_count: int, max_size: int | None, budget: int) -> Mined:
    """The itemsets in at least `min_count` baskets. Past `budget`, the shortest sizes that fit."""
    # An itemset of this size has more subsets than the budget, so no search goes deeper.
    limit = min(max_size or 64, budget.bit_length() + 1)
    found, complete = _mine(
        baskets.offsets, baskets.items, min(max(min_count, 1), len(baskets) + 1), limit, budget
    )
    itemsets = Sets(*_spell_out(found))
    return Mined(itemsets, found[:, COUNT].astype(np.int64), None if complete < 0 else complete)


def sizes_that_fit(sizes: Array, budget: int) -> int | None:
    """The largest size up to which itemsets of these sizes fit the budget; None if all do."""
    if len(sizes) <= budget:
        return None
    return int(np.searchsorted(np.cumsum(np.bincount(sizes)), budget, "right")) - 1


@kernel
def _mine(
    offsets: Array, items: Array, min_count: int, limit: int, budget: int
) -> tuple[Array, int]:
    item_of, supports, rank_of = _rank(items[offsets[0] : offsets[-1]], min_count)
    holders, holders_from, spans = _holders(offsets, items, rank_of, supports)
    # Each basket's items that were taken so far, by rank; `spans` has where they start and stop.
    seen = np.zeros(len(holders) + _AT_ONCE, np.uint32)
    tally = np.zeros(OF_SIZE + limit + 2, np.int64)
    tally[LIMIT] = limit
    found = np.empty((1024, 3), np.int32)
    pairs = np.zeros(len(item_of), np.int32)
    for rank in range(len(item_of)):
        held = holders[holders_from[rank] : holders_from[rank + 1]]
        coming = holders[holders_from[rank] + _AHEAD :]
        found = _add(found, tally, budget, 1, item_of[rank], supports[rank])
        if tally[LIMIT] < 2:
            continue
        _count_pairs(pairs, rank, held, coming, seen, spans)
        partners = _frequent(pairs[:rank], min_count)[::-1]
        if len(partners) < 2 or tally[LIMIT] < 3:
            for partner in partners:
                found = _add(found, tally, budget, 2, item_of[partner], pairs[partner])
            continue
        # A level of the search a plane: the items that may extend it, their counts and bitsets.
        shape = (min(tally[LIMIT], len(partners) + 1), len(partners) + 1)
        level_items, level_counts = np.empty(shape, np.int32), np.empty(shape, np.int32)
        bits = np.empty((shape[0], shape[1], (len(held) + 63) >> 6), np.uint64)
        for row, partner in enumerate(partners):
            level_items[0, row], level_counts[0, row] = item_of[partner], pairs[partner]
        _project(bits[0], held, partners, pairs[: rank + 1], seen, spans)
        found = _extend(found, tally, budget, min_count, level_items, level_counts, bits)
    return found[: tally[FOUND]], tally[LIMIT] if tally[WAS_CUT] else -1


@inlined
def _frequent(counts: Array, min_count: int) -> Array:
    # Counting first is vectorised, and most partners have low ranks, so the search ends early.
    total = np.int32(0)
    for index in range(len(counts)):
        total = np.int32(total + (counts[index] >= np.int32(min_count)))
    chosen, size, index = np.empty(total, np.int32), 0, 0
    while size < total:
        chosen[np.uint64(size)] = index
        size += counts[np.uint64(index)] >= min_count
        index += 1
    return chosen


@inlined
def _count_pairs(
    pairs: Array, rank: int, held: Array, coming: Array, seen: Array, spans: Array
) -> None:
    """Counts what the baskets of a rank hold so far, and then adds the rank to them.

    It takes four at a time, adding 0 past a basket's end, to mispredict that end less often.
    """
    pairs[:rank] = 0
    for index in range(len(held)):
        prefetch(spans, 2 * np.int64(coming[index + _AHEAD]))
        prefetch(seen, np.int64(spans[coming[index], 0]))
        basket = held[index]
        at, end = np.int64(spans[basket, 0]), np.int64(spans[basket, 1])
        while True:
            for ahead in range(_AT_ONCE):
                pairs[seen[np.uint64(at + ahead)]] += at + ahead < end
            at += _AT_ONCE
            if at >= end:
                break
        seen[np.uint64(end)], spans[basket, 1] = rank, end + 1


@inlined
def _rank(flat: Array, min_count: int) -> tuple[Array, Array, Array]:
    """The frequent items, most frequent first; their counts; and each item's rank, or -1."""
    highest = np.int32(0)
    for index in range(len(flat)):
        highest = max(highest, flat[index])
    counts = np.zeros(highest + 1, np.int32)
    for index in range(len(flat)):
        counts[np.uint32(flat[index])] += 1
    frequent = _frequent(counts, min_count)
    # Counting sort: the library's sort would double the time to compile.
    most = 0
    for item in frequent:
        most = max(most, counts[item])
    places = np.zeros(most + 2, np.int32)
    for item in frequent:
        places[counts[item] - 1] += 1
    for count in range(len(places) - 2, -1, -1):
        places[count] += places[count + 1]
    item_of, supports = np.empty(len(frequent), np.int32), np.empty(len(frequent), np.int32)
    rank_of = np.full(len(counts), -1, np.int32)
    for item in frequent:
        rank = places[counts[item]]
        places[counts[item]] += 1
        item_of[rank], supports[rank], rank_of[item] = item, counts[item], rank
    return item_of, supports, rank_of


@inlined
def _holders(
    offsets: Array, items: Array, rank_of: Array, supports: Array
) -> tuple[Array, Array, Array]:
    """The baskets of each rank, where each rank's begin, and an empty span for each basket."""
    holders_from = np.zeros(len(supports) + 1, np.int64)
    for rank in range(len(supports)):
        holders_from[rank + 1] = holders_from[rank] + supports[rank]
    total = holders_from[-1]
    # Rare items are written too and then overwritten: a branch would be mispredicted often.
    ranks, owners = np.empty(total + 1, np.int32), np.empty(total + 1, np.uint32)
    spans, size = np.empty((len(offsets) - 1, 2), np.uint32), np.uint64(0)
    for basket in range(len(offsets) - 1):
        spans[basket, 0] = spans[basket, 1] = size
        for at in range(np.uint64(offsets[basket]), np.uint64(offsets[basket + 1])):
            rank = rank_of[np.uint32(items[at])]
            ranks[size], owners[size] = rank, basket
            size += np.uint64(rank >= 0)
    holders, ends = np.empty(total + 2 * _AHEAD, np.uint32), holders_from.astype(np.uint64)
    holders[total:] = 0
    for index in range(total):
        slot = np.uint32(ranks[index])
        holders[ends[slot]] = owners[index]
        ends[slot] += np.uint64(1)
    return holders, holders_from, spans


@inlined
def _project(
    bits: Array,
    held: Array,
    partners: Array,
    row_of: Array,
    seen: Array,
    spans: Array,
) -> None:
    """Fills a row of `bits` a partner, with a bit for each of `held`. Others go to a spare row."""
    row_of[:] = len(partners)
    for row, partner in enumerate(partners):
        row_of[partner] = row
    bits[:] = 0
    for index in range(len(held)):
        basket, word, bit = held[index], np.uint64(index >> 6), np.uint64(1 << (index & 63))
        at, end = np.int64(spans[basket, 0]), np.int64(spans[basket, 1]) - 1
        while True:
            for ahead in range(_AT_ONCE):
                own = np.uint32(row_of[seen[np.uint64(at + ahead)]])
                bits[own, word] |= bit * np.uint64(at + ahead < end)
            at += _AT_ONCE
            if at >= end:
                break


@inlined
def _extend(
    found: Array,
    tally: Array,
    budget: int,
    min_count: int,
    items: Array,
    counts: Array,
    bits: Array,
) -> Array:
    """Adds the itemsets of two or more items that level 0 leads to, depth first."""
    widths, cursors = np.zeros(len(items), np.int64), np.zeros(len(items), np.int64)
    widths[0], level = items.shape[1] - 1, 0
    while level >= 0:
        row = cursors[level]
        if row == widths[level] or level + 2 > tally[LIMIT]:
            level -= 1
            continue
        cursors[level] += 1
        if tally[FOUND] < min(len(found), budget):  # nearly always, and much cheaper than `_add`
            _note(found, tally, level + 2, items[level, row], counts[level, row])
        else:
            found = _add(found, tally, budget, level + 2, items[level, row], counts[level, row])
        if level + 3 > tally[LIMIT]:
            continue
        width = 0
        for other in range(row + 1, widths[level]):
            count = 0
            for word in range(bits.shape[2]):
                both = bits[level, row, word] & bits[level, other, word]
                bits[level + 1, width, word] = both
                count += popcount(both)
            items[level + 1, width], counts[level + 1, width] = items[level, other], count
            width += count >= min_count
        if width:
            level += 1
            widths[level], cursors[level] = width, 0
    return found


@inlined
def _note(found: Array, tally: Array, size: int, item: int, count: int) -> None:
    row = tally[FOUND]
    found[row, SIZE], found[row, ITEM], found[row, COUNT] = size, item, count
    tally[FOUND] += 1
    tally[OF_SIZE + size] += 1


@kernel
def _add(found: Array, tally: Array, budget: int, size: int, item: int, count: int) -> Array:
    """Notes an itemset. Past the budget, gives up the largest size for good."""
    if size > tally[LIMIT]:
        return found
    if tally[FOUND] == len(found):
        found = np.concatenate((found, found))
    _note(found, tally, size, item, count)
    if tally[FOUND] > budget:
        while tally[OF_SIZE + tally[LIMIT]] == 0:
            tally[LIMIT] -= 1
        tally[LIMIT] -= 1
        tally[WAS_CUT], kept = 1, 0
        for row in range(tally[FOUND]):
            for column in range(3):
                found[kept, column] = found[row, column]
            kept += found[row, SIZE] <= tally[LIMIT]
        tally[FOUND] = kept
    return found


@kernel
def _spell_out(found: Array) -> tuple[Array, Array]:
    """Each found itemset in full, its ids sorted."""
    offsets = np.zeros(len(found) + 1, np.int64)
    for row in range(len(found)):
        offsets[row + 1] = offsets[row] + found[row, SIZE]
    items, path = np.empty(offsets[-1], np.int32), np.empty(65, np.int32)
    for row in range(len(found)):
        start, size = offsets[row], found[row, SIZE]
        path[size - 1] = found[row, ITEM]
        for index in range(size):
            at = start + index
            while at > start and items[at - 1] > path[index]:
                items[at] = items[at - 1]
                at -= 1
            items[at] = path[index]
    return offsets, items
