"""Closed sets, rules and Fisher's test by their definitions. The standard library only."""

from fractions import Fraction
from math import comb

import oracle


def closed(answer):
    return {
        itemset: n
        for itemset, n in answer.items()
        if not any(n == m and set(itemset) < set(other) for other, m in answer.items())
    }


def maximal(answer):
    return {s: n for s, n in answer.items() if not any(set(s) < set(other) for other in answer)}


def rules(baskets, itemsets):
    """By antecedent and consequent: each rule's measures, and whether it is redundant."""
    counts, n, found = oracle.counts(baskets), len(baskets), {}

    def confidence(antecedent, item):
        return Fraction(counts[tuple(sorted((*antecedent, item)))], counts[antecedent])

    for itemset in itemsets:
        for item in itemset if len(itemset) > 1 else ():
            antecedent = tuple(other for other in itemset if other != item)
            sure, share = confidence(antecedent, item), Fraction(counts[item,], n)
            simpler = (part for part in oracle.subsets(antecedent) if part != antecedent)
            found[antecedent, (item,)] = {
                "count": counts[itemset],
                "support": counts[itemset] / n,
                "confidence": float(sure),
                "lift": float(sure / share),
                "leverage": float(Fraction(counts[itemset], n) - share * counts[antecedent] / n),
                "conviction": float((1 - share) / (1 - sure)) if sure < 1 else None,
                "redundant": any(confidence(part, item) >= sure for part in simpler),
            }
    return found


def as_rules(rows):
    measures = ("count", "support", "confidence", "lift", "leverage", "conviction", "redundant")
    return {
        (tuple(row["antecedent"]), tuple(row["consequent"])): {
            name: row.get(name, False) for name in measures
        }
        for row in rows
    }


def fisher(now, before, n_now, n_before):
    """Twice the smaller tail."""
    both = now + before
    ways = [comb(n_now, k) * comb(n_before, both - k) for k in range(both + 1)]
    return min(1.0, float(Fraction(2 * min(sum(ways[: now + 1]), sum(ways[now:])), sum(ways))))


def benjamini_hochberg(p_values):
    """The q-value of each key."""
    q, adjusted = 1.0, {}
    for rank, key in reversed(list(enumerate(sorted(p_values, key=p_values.get), 1))):
        adjusted[key] = q = min(q, p_values[key] * len(p_values) / rank)
    return adjusted


def words(*baskets):
    return [basket.split() for basket in baskets]
