"""Where itemsets occur, with a bit for every itemset and basket. That suits common itemsets."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from miner.core.sets import Array, Sets
from miner.kernels import inlined, kernel

_TILE_WORDS = 1 << 19  # 4 MB, which stays in the processor's cache
_SPARE_ROWS = 8


class Tile(NamedTuple):
    """Bit `j` of row `i` is set if itemset `i` is in the basket at position `after + 1 + j`."""

    bits: Array
    after: int
    end: int


def tiles(itemsets: Sets, baskets: Sets, after: int = 0) -> Iterator[Tile]:
    """Covers `baskets`, the first of which is at position `after + 1`, in bounded memory."""
    step = 64 * min(max(_TILE_WORDS // (len(itemsets) + 1), 8), 256)
    for start in range(0, len(baskets), step):
        part = baskets.slice(start, start + step)
        bits = _bitmaps(itemsets.offsets, itemsets.items, part.offsets, part.items)
        yield Tile(bits, after + start, after + start + len(part))


@inlined
def _steps(offsets: Array) -> Array:
    """At each basket's first item, the basket's bit in its word; elsewhere 0.

    One loop can then run over many baskets' items, and mispredict no basket's end.
    """
    steps = np.zeros(offsets[-1] - offsets[0] + 1, np.uint8)
    for basket in range(len(offsets) - 1):
        steps[np.uint64(offsets[basket] - offsets[0])] = basket & 63
    return steps


@kernel
def _bitmaps(set_offsets: Array, set_items: Array, offsets: Array, items: Array) -> Array:
    # Each item in use gets a row. The others share the first few, which spares a branch.
    beyond = np.uint32(0)
    for at in range(set_offsets[0], set_offsets[-1]):
        beyond = max(beyond, np.uint32(set_items[at] + 1))
    row_of, rows = np.empty(beyond + 1, np.uint32), _SPARE_ROWS
    for item in range(len(row_of)):
        row_of[item] = item & (_SPARE_ROWS - 1)
    for at in range(set_offsets[0], set_offsets[-1]):
        if row_of[set_items[at]] < _SPARE_ROWS:
            row_of[set_items[at]] = rows
            rows += 1
    words = (len(offsets) + 62) >> 6
    by_item, column = np.empty((rows, words), np.uint64), np.zeros(rows, np.uint64)
    flat, steps = items[offsets[0] : offsets[-1]], _steps(offsets)
    for word in range(words):
        first, last = offsets[word << 6], offsets[min((word + 1) << 6, len(offsets) - 1)]
        bit = np.uint64(0)
        for at in range(np.uint64(first - offsets[0]), np.uint64(last - offsets[0])):
            bit = max(bit, np.uint64(steps[at]))
            column[row_of[min(np.uint32(flat[at]), beyond)]] |= np.uint64(1) << bit
        for row in range(rows):
            by_item[row, word], column[row] = column[row], 0
    bits = np.empty((len(set_offsets) - 1, words), np.uint64)
    for index in range(len(bits)):
        start, stop = set_offsets[index], set_offsets[index + 1]
        first, last = row_of[set_items[start]], row_of[set_items[stop - 1]]
        for word in range(words):
            bits[index, word] = by_item[first, word] & by_item[last, word]
        for at in range(start + 1, stop - 1):
            other = row_of[set_items[at]]
            for word in range(words):
                bits[index, word] &= by_item[other, word]
    return bits
