"""Koh and Shin's average time stamps: each occurrence updates its record `(t_s, f, sum)`."""

from typing import NamedTuple

import numpy as np

from miner.core.sets import Array
from miner.kernels import kernel
from miner.kernels.intrinsics import trailing_zeros
from miner.kernels.occurrences import Tile


class Stamps(NamedTuple):
    """Columns of the records, changed in place. `sum` is `mean * f + rest`, with `rest < f`."""

    t_s: Array
    f: Array
    mean: Array
    rest: Array
    #: The paper's first rule ends a record once `sum / f` is nearer to `t_s` than to the window's
    #: start: once the window starts after this position.
    expires: Array


def append(stamps: Stamps, tile: Tile, positions: Array, width: int) -> None:
    """Appends a tile of the baskets at these positions. A record that had expired starts afresh."""
    _append(*stamps, *tile[:-1], positions, width)


@kernel
def _append(
    starts: Array, counts: Array, means: Array, rests: Array, expiries: Array,
    itemsets: Array, bits: Array, words_from: Array, holders: Array, holders_from: Array,
    positions: Array, width: int,
) -> None:  # fmt: skip
    for row, own in enumerate(itemsets):
        t_s, f, mean, rest, expires = (
            starts[own],
            counts[own],
            means[own],
            rests[own],
            expiries[own],
        )
        for word in range(words_from[row], words_from[row + 1]):
            pending, origin = bits[word], holders_from[row] + ((word - words_from[row]) << 6)
            while pending:
                t = positions[holders[origin + trailing_zeros(pending)]]
                pending &= pending - np.uint64(1)
                if f == 0 or t - width > expires:
                    t_s, f, mean, rest = t, 0, t, 0
                f += 1
                step = (rest + t - mean) // f
                mean, rest = mean + step, rest + t - mean - step * f
                expires = 2 * mean + (2 * rest >= f) - t_s
        starts[own], counts[own], means[own], rests[own], expiries[own] = (
            t_s,
            f,
            mean,
            rest,
            expires,
        )
