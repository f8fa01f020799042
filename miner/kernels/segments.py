"""Koh and Shin's `AppendNew_FCP`: each occurrence updates its record, in transaction order.

A record's occurrences are cut into segments. The newest, its tail, is still open; each earlier
one is a row of its Rqueue.
"""

from typing import NamedTuple

import numpy as np

from miner.core.sets import Array
from miner.kernels import inlined, kernel
from miner.kernels.bitmaps import Tile
from miner.kernels.intrinsics import leading_zeros, popcount, trailing_zeros

#: Why a segment was cut; `sql/views/fcp_rqueue.sql` names them.
CHANGE, SIZE, BLOCK, PERIOD = range(4)
#: The columns of a closed segment.
COLUMNS = ("record", "start", "last", "ct", "ac", "cause")
NEVER = 1 << 58


class Cutting(NamedTuple):
    """When a tail is closed. That happens at the occurrence after it, which is the row's `ct`."""

    #: Occurrences more than this far apart make a frequency changing point.
    gap: int
    #: A changing point or a block's end closes only a tail that holds this many.
    least: int
    #: A tail that holds this many is closed in any case.
    most: int
    #: Blocks end at the multiples of this.
    block: int
    #: Segments that end at or before this position are not reported.
    expired: int
    #: Whether those need not even be cut. Later cuts then depend on `expired`.
    skip_expired: bool


class Tails(NamedTuple):
    """Columns of the records, changed in place."""

    ids: Array
    t_e: Array
    start: Array
    held: Array


def append(tails: Tails, tile: Tile, since: Array, cutting: Cutting, period_ends: Array) -> Array:
    """Appends each record's occurrences after `since`; returns the segments that they closed.

    Clears the earlier bits of the tile. A tail is also closed at each of `period_ends`, which rise.
    """
    ends = np.concatenate(([-1], period_ends, [NEVER]))
    skip = cutting.skip_expired and tile.end <= cutting.expired
    return _append(*tails, tile.bits, tile.after, since, ends, skip, *cutting[:-1])


@inlined
def _clear_up_to(bits: Array, row: int, stop: int) -> None:
    for word in range(min(stop >> 6, bits.shape[1])):
        bits[row, word] = 0
    if 0 < stop < bits.shape[1] << 6:
        bits[row, stop >> 6] &= ~np.uint64((1 << (stop & 63)) - 1)


@inlined
def _skip(t_e: Array, count: Array, bits: Array, after: int) -> None:
    """Notes only each record's last occurrence; its next one starts a segment afresh."""
    for row in range(len(bits)):
        for word in range(bits.shape[1] - 1, -1, -1):
            if bits[row, word]:
                t_e[row], count[row] = after + ((word + 1) << 6) - leading_zeros(bits[row, word]), 0
                break


@kernel
def _append(
    ids: Array, t_e: Array, start: Array, count: Array,
    bits: Array, after: int, since: Array, period_ends: Array, skip: bool,
    gap: int, least: int, most: int, block: int, expired: int,
) -> Array:  # fmt: skip
    for row in range(len(bits)):
        _clear_up_to(bits, row, since[row] - after)
    if skip:
        _skip(t_e, count, bits, after)
        return np.empty((0, 6), np.int64)
    total = 0
    for word in bits.ravel():
        total += popcount(word)
    room = min(total, total // least + len(bits) * (len(period_ends) - 1))
    closed, size = np.empty((room + 1, 6), np.int64), 0
    for row in range(len(bits)):
        last, began, held, period = t_e[row], start[row], count[row], 0
        while period_ends[period] < last:
            period += 1
        block_end = (last + block - 1) // block * block
        for word in range(bits.shape[1]):
            pending = bits[row, word]
            while pending:
                t = after + 1 + (word << 6) + trailing_zeros(pending)
                pending &= pending - np.uint64(1)
                cause = -1
                if held >= least:
                    if t - last > gap:
                        cause = CHANGE
                    elif held >= most:
                        cause = SIZE
                    elif t > block_end:
                        cause = BLOCK
                if t > block_end:
                    block_end = (t + block - 1) // block * block
                while t > period_ends[period]:
                    cause, period = PERIOD, period + 1
                if cause >= 0 and held:
                    closed[size, 0], closed[size, 1], closed[size, 2] = ids[row], began, last
                    closed[size, 3], closed[size, 4], closed[size, 5] = t, held, cause
                    size += last > expired
                    held = 0
                if held == 0:
                    began = t
                last, held = t, held + 1
        t_e[row], start[row], count[row] = last, began, held
    return closed[:size].copy()
