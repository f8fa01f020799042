"""The truth by brute force. It uses the standard library only."""

from collections import Counter
from fractions import Fraction
from itertools import combinations
from math import ceil


def subsets(basket, max_size=None):
    items = sorted(set(basket))
    for size in range(1, min(max_size or len(items), len(items)) + 1):
        yield from combinations(items, size)


def counts(baskets, max_size=None):
    """How many baskets hold each itemset, a sorted tuple."""
    return Counter(itemset for basket in baskets for itemset in subsets(basket, max_size))


def threshold(n, min_support, min_count=1):
    return max(ceil(Fraction(str(min_support)) * n), min_count)


def frequent(baskets, min_support, min_count=1, max_size=None):
    least = threshold(len(baskets), min_support, min_count)
    return {itemset: n for itemset, n in counts(baskets, max_size).items() if n >= least}


def within_budget(answer, budget):
    """The shortest sizes that fit whole, and the largest of them unless all do."""
    if len(answer) <= budget:
        return answer, None
    size = 0
    while sum(len(itemset) <= size + 1 for itemset in answer) <= budget:
        size += 1
    return {itemset: n for itemset, n in answer.items() if len(itemset) <= size}, size


def occurrences(stream, itemset):
    """The number, from 1, of each basket that holds the itemset."""
    return [t for t, basket in enumerate(stream, 1) if set(itemset) <= set(basket)]
