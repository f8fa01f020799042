"""Mines many baskets a piece at a time, which keeps the work in the processor's cache.

An itemset that is frequent in the whole is as frequent in some piece. So the pieces' answers hold
the whole one, and one more pass counts them (Savasere, Omiecinski and Navathe 1995).
"""

from functools import partial
from itertools import pairwise

import numpy as np

from miner.core import parallel
from miner.core.sets import Sets
from miner.kernels import bitmaps, eclat, lookup

_PIECE = 32_768
_FEWEST_PIECES = 8
_LEAST_IN_PIECE = 30  # with a lower count, chance makes too many candidates
_MOST_CANDIDATES = 30_000  # counting more costs what the pieces save


def mine(baskets: Sets, min_count: int, max_size: int | None, budget: int) -> eclat.Mined:
    """The same as `eclat.mine`, in another order."""
    pieces = len(baskets) // _PIECE
    candidates = None
    if pieces >= _FEWEST_PIECES and min_count >= _LEAST_IN_PIECE * pieces:
        candidates = _candidates(
            baskets, pieces, min_count, max_size, min(budget, _MOST_CANDIDATES)
        )
    if candidates is None:
        return eclat.mine(baskets, min_count, max_size, budget)
    halves = (partial(bitmaps.count, candidates, half) for half in _split(baskets, 2))
    counts = np.sum(list(parallel.in_order(halves, ahead=1)), axis=0)
    return eclat.Mined(candidates.take(counts >= min_count), counts[counts >= min_count], None)


def _split(baskets: Sets, pieces: int) -> list[Sets]:
    bounds = (len(baskets) * piece // pieces for piece in range(pieces + 1))
    return [baskets.slice(start, stop) for start, stop in pairwise(bounds)]


def _candidates(
    baskets: Sets, pieces: int, min_count: int, max_size: int | None, most: int
) -> Sets | None:
    """What is frequent in some piece; None if that is more than `most`."""
    tasks = (
        partial(eclat.mine, piece, -(-min_count * len(piece) // len(baskets)), max_size, most)
        for piece in _split(baskets, pieces)
    )
    candidates = Sets.of()
    for mined in parallel.in_order(tasks, ahead=3):
        new = mined.itemsets.take(lookup.find(mined.itemsets, candidates) < 0)
        candidates = Sets.concat([candidates, new])
        if mined.complete_to_size is not None or len(candidates) > most:
            return None
    return candidates
