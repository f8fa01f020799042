"""Fills baskets from weighted patterns, as Agrawal and Srikant's Quest generator (1994) does."""

import numpy as np

from miner.core.sets import Array, Sets
from miner.kernels import kernel


def fill(
    rng: np.random.Generator, sizes: Array, patterns: Sets, weights: Array, corruption: Array
) -> Sets:
    """A basket of about each of `sizes`, never empty. It may hold an item twice."""
    room = int(sizes.sum() + len(sizes) * patterns.sizes.max())
    odds = np.cumsum(weights) / weights.sum()
    return Sets(*_fill(rng, sizes, patterns.offsets, patterns.items, odds, corruption, room))


@kernel
def _fill(
    rng: np.random.Generator, sizes: Array, starts: Array, pattern_items: Array,
    odds: Array, corruption: Array, room: int,
) -> tuple[Array, Array]:  # fmt: skip
    offsets, items = np.zeros(len(sizes) + 1, np.int64), np.empty(room, np.int32)
    end, put_off = 0, -1
    for basket in range(len(sizes)):
        full = offsets[basket] + sizes[basket]
        while end < full:
            pattern = put_off if put_off >= 0 else int(np.searchsorted(odds[:-1], rng.random()))
            size, put_off = starts[pattern + 1] - starts[pattern], -1
            for index in range(size):
                items[end + index] = pattern_items[starts[pattern] + index]
            while size > 1 and rng.random() < corruption[pattern]:
                size -= 1
                items[end + int(rng.random() * (size + 1))] = items[end + size]
            # A pattern that does not fit goes to the next basket half of the time.
            if end + size > full and end > offsets[basket] and rng.random() < 0.5:
                put_off = pattern
                break
            end += size
        offsets[basket + 1] = end
    return offsets, items[:end]
