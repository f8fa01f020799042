"""Moves "now" along with arriving times, past no jump that the rest of them contradict."""

import numpy as np

from miner.core.sets import Array
from miner.kernels import kernel


@kernel
def advance(instants: Array, now: int, slack: int, few: int) -> tuple[int, int]:
    """Returns the new "now", and the index of the last instant that was at it, or -1.

    An instant moves it by up to `slack`. A longer jump takes more than `few` instants, more than
    were passed over, and no later one that stays behind.
    """
    lowest = instants.copy()
    for index in range(len(instants) - 2, -1, -1):
        lowest[index] = min(lowest[index], lowest[index + 1])
    last, passed = -1, np.int64(0)
    for index in range(len(instants)):
        if lowest[index] > now + slack and len(instants) - index > few + passed:
            now, passed = lowest[index], np.int64(0)
        if instants[index] > now + slack:
            passed += 1
        elif instants[index] >= now:
            now, last = instants[index], index
    return now, last
