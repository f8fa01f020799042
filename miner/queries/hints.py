"""Mines an empty answer's baskets for the support that would give rows."""

from collections.abc import Iterable
from decimal import ROUND_DOWN, Context
from fractions import Fraction

import numpy as np

from miner.options import values
from miner.options.monitor import Settings
from miner.options.question import Question
from miner.queries import notes
from miner.queries.mining import Baskets


def way_to_rows(groups: Iterable[Baskets], question: Question, criteria: Settings) -> list[str]:
    """For an empty answer, the highest support that would give rows."""
    counted = [(_highest_count(group, question), len(group)) for group in groups]
    if any(count is None for count, _ in counted):
        return ["Lower --min-support to get rows."]
    found = [(count, n) for count, n in counted if count]
    if not found:
        needs = [f"holds {' and '.join(question.with_)}"] if question.with_ else []
        if question.min_size > max(len(question.with_), 1):
            needs.append(f"has {question.min_size} items or more")
        return [f"No support would give rows: no basket {' and '.join(needs)}."] if needs else []
    count, n = max(found, key=lambda pair: (min(pair[0], criteria.min_count), pair[0] / pair[1]))
    if count >= criteria.threshold(n):
        return [notes.FILTERED]
    also = f" --min-count {count}" if count < criteria.min_count else ""
    return [
        f"The highest support that gives rows is --min-support {_support(count, n)}{also} "
        f"({count:,} of {notes.number(n, 'basket')})."
    ]


def _support(count: int, n: int) -> str:
    """A short decimal that makes `count` the threshold among `n` baskets."""
    texts = (f"{Context(digits, ROUND_DOWN).divide(count, n):f}" for digits in range(3, 30))
    return next(text for text in texts if values.threshold(Fraction(text), 1, n) == count)


def _highest_count(baskets: Baskets, question: Question) -> int | None:
    """The most baskets that any itemset of the wanted items and sizes is in.

    None if finding out would pass the budget.
    """
    around, size = baskets.around(question.with_).whole(), question.min_size - len(question.with_)
    if size <= 0:
        return len(around)
    around = around.take(around.sizes >= size) if size > 1 else around
    # No itemset is more frequent than its rarest item.
    threshold = int(np.sort(np.bincount(around.flat, minlength=size))[-size])
    if size == 1 or threshold <= 1:
        return threshold
    from miner.kernels import eclat

    while threshold > 1:
        itemsets, counts, complete = eclat.mine(around, threshold, size, Settings.max_itemsets)
        if complete is not None:
            return None
        if (itemsets.sizes == size).any():
            return int(counts[itemsets.sizes == size].max())
        threshold = threshold * 2 // 3
    return 1
