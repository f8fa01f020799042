"""Blocks, and the allowance that a pattern must pass in one to get a record."""

from __future__ import annotations

from dataclasses import dataclass
from fractions import Fraction
from math import ceil, floor

from miner.options.monitor import Settings

ALLOWANCE = 25  # chance then admits few patterns, and a block still fits the processor's cache
_SHORTEST = 4096  # a shorter block costs more in calls than in counting
_ROOMY = 16_384


@dataclass(frozen=True)
class Blocks:
    """A block is `length` arriving baskets, the paper's `m`, and those corrected meanwhile.

    A pattern without a record occurs at most `allowance` (θ) times a block, on average over the
    blocks that a window touches. Those are at most `K + 1`, and θ is chosen so that
    `θ * (K + 1)` stays below the threshold: nothing frequent goes without a record.
    """

    length: int
    allowance: int
    #: The support to plan for: `--min-support`, or what `--min-count` amounts to if more.
    support: Fraction
    error: Fraction
    #: False where θ is so low that records would cost more than mining the window.
    worthwhile: bool

    @staticmethod
    def plan(settings: Settings) -> Blocks:
        window = settings.window if isinstance(settings.window, int) else None
        support = settings.min_support
        if window:
            support = max(support, Fraction(min(settings.min_count, window), window))
        if not support:  # a bare count over a window of unknown size
            return Blocks(settings.block or _SHORTEST, 0, Fraction(1), Fraction(0), False)
        error = settings.error or support / 2
        length = max(ceil(ALLOWANCE / error), _SHORTEST)
        if window and not settings.approximate:  # which keeps its open block and little else
            length = max(length, min(window // 2, _ROOMY))
        length = settings.block or length
        allowance = floor(error * length)
        if window:
            if not settings.block and length > window // 2:
                length = max(window // 2, 1)
                free = not (settings.error or settings.approximate)
                allowance = length if free else floor(error * length)
            touched = ceil(Fraction(window, length)) + 1
            allowance = min(allowance, (settings.threshold(window) - 1) // touched)
        if settings.approximate or not window:
            # Then the records vouch for any window of two blocks or more.
            allowance = min(allowance, floor(support * length / 2))
        return Blocks(length, allowance, support, error, allowance >= 2 or bool(settings.block))
