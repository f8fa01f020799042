"""Koh and Shin's average time stamps: each occurrence updates its record `(t_s, f, sum)`."""

from typing import NamedTuple

import numpy as np

from miner.core.sets import Array
from miner.kernels import kernel
from miner.kernels.bitmaps import Tile
from miner.kernels.intrinsics import trailing_zeros


class Stamps(NamedTuple):
    """Columns of the records, changed in place. `sum` is `mean * f + rest`, with `rest < f`."""

    t_s: Array
    f: Array
    mean: Array
    rest: Array
    #: The paper's first rule ends a record once `sum / f` is nearer to `t_s` than to the window's
    #: start: once the window starts after this position.
    expires: Array


def append(stamps: Stamps, tile: Tile, since: Array, width: int) -> None:
    """Appends each record's occurrences after `since`. One that had expired starts afresh."""
    _append(*stamps, tile.bits, tile.after, since, width)


@kernel
def _append(
    starts: Array, counts: Array, means: Array, rests: Array, expiries: Array,
    bits: Array, after: int, since: Array, width: int,
) -> None:  # fmt: skip
    for row in range(len(bits)):
        t_s, f, mean, rest = starts[row], counts[row], means[row], rests[row]
        expires = expiries[row]
        for word in range(max(since[row] - after, 0) >> 6, bits.shape[1]):
            pending = bits[row, word]
            while pending:
                t = after + 1 + (word << 6) + trailing_zeros(pending)
                pending &= pending - np.uint64(1)
                if t <= since[row]:
                    continue
                if f == 0 or t - width > expires:
                    t_s, f, mean, rest = t, 0, t, 0
                f += 1
                step = (rest + t - mean) // f
                mean, rest = mean + step, rest + t - mean - step * f
                expires = 2 * mean + (2 * rest >= f) - t_s
        starts[row], counts[row], means[row], rests[row] = t_s, f, mean, rest
        expiries[row] = expires
