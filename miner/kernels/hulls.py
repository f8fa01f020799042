"""Borders: the positions from which a window can still come to have the highest frequency.

Plot a target's running count against the position. A window's frequency is the slope from the
point before it to the newest point, so the borders are the corners of the lower convex hull.
Only the start of a run of occurrences can be a corner, and each costs amortised constant time.
"""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from miner.core.sets import Array
from miner.kernels import inlined, kernel
from miner.kernels.bitmaps import Tile
from miner.kernels.intrinsics import popcount, trailing_zeros


class Hulls(NamedTuple):
    """A hull a target. A corner that the newest baskets have made stale may still be in it."""

    #: Each target's running count, and how many corners it has.
    counts: Array
    sizes: Array
    #: Each corner's position and the running count before it, by target and then by position.
    p: Array
    before: Array

    @staticmethod
    def empty(targets: int) -> Hulls:
        return Hulls(*(np.zeros(length, np.int64) for length in (targets, targets, 0, 0)))

    def joined(self, other: Hulls) -> Hulls:
        return Hulls(*map(np.concatenate, zip(self, other, strict=True)))


def extend(hulls: Hulls, tile: Tile, absent: Array) -> Hulls:
    """The hulls after a tile. An `absent` target occurs where its itemset does not."""
    return Hulls(*_extend(*hulls, tile.bits, tile.after, tile.end, absent))


def _compare(context: Any, x: Any, y: Any, other_x: Any, other_y: Any) -> Any:
    """Whether `x / y >= other_x / other_y`, by products of 128 bits."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        x, y, other_x, other_y = (builder.zext(value, ir.IntType(128)) for value in arguments)
        return builder.icmp_unsigned(">=", builder.mul(x, other_y), builder.mul(other_x, y))

    return types.boolean(*[types.int64] * 4), build


_at_least: Any = intrinsic(_compare)


@inlined
def _push(p: Array, before: Array, bottom: int, top: int, position: int, count: int) -> int:
    """Adds a corner to the hull at `[bottom, top)`, less those it hides; returns the new top."""
    while top - bottom >= 2:
        last, prior = np.uint64(top - 1), np.uint64(top - 2)
        if not _at_least(
            count - before[prior], position - p[prior], count - before[last], position - p[last]
        ):
            break
        top -= 1
    p[np.uint64(top)], before[np.uint64(top)] = position, count
    return top + 1


@kernel
def _extend(
    old_counts: Array, old_sizes: Array, old_p: Array, old_before: Array,
    bits: Array, after: int, end: int, absent: Array,
) -> tuple[Array, Array, Array, Array]:  # fmt: skip
    room, one = len(old_p) + len(bits), np.uint64(1)
    for word in bits.ravel():
        room += popcount(word & ~(word << one))
    counts, sizes = np.empty_like(old_counts), np.empty_like(old_sizes)
    p, before = np.empty(room, np.int64), np.empty(room, np.int64)
    last_word, read, top = bits.shape[1] - 1, 0, 0
    for row in range(len(bits)):
        bottom, count, carry = top, old_counts[row], np.uint64(0)
        for _ in range(old_sizes[row]):
            p[top], before[top] = old_p[read], old_before[read]
            top, read = top + 1, read + 1
        flip = ~np.uint64(0) if absent[row] else np.uint64(0)
        for word in range(last_word + 1):
            held = bits[row, word] ^ flip
            if word == last_word:
                held &= ~np.uint64(0) >> np.uint64((after - end) & 63)
            starts = held & ~(held << one | carry)
            while starts:
                position = after + 1 + (word << 6) + trailing_zeros(starts)
                earlier = popcount(held & (starts - one) & ~starts)
                top = _push(p, before, bottom, top, position, count + earlier)
                starts &= starts - one
            count, carry = count + popcount(held), held >> np.uint64(63)
        counts[row], sizes[row] = count, top - bottom
    return counts, sizes, p[:top].copy(), before[:top].copy()
