"""Association rules. Each item of an itemset is the consequent of one; the rest is its antecedent.

So a rule is an entry of `itemsets.flat`, and arrays here have a value for each such entry.
"""

from dataclasses import replace
from itertools import combinations

import numpy as np
import pyarrow as pa

from miner.core import arrow
from miner.core.sets import Array, Sets
from miner.errors import UsageError
from miner.options import values
from miner.options.monitor import Settings
from miner.options.question import LEAST_IN_GROUP, Question
from miner.output.rows import Rows
from miner.queries import find, lattice, mining
from miner.queries.answer import Answer, first
from miner.queries.mining import Baskets
from miner.queries.scope import Scope
from miner.store.database import Database

_MOST_ITEMS = 8  # each item of --with doubles the itemsets that must be counted


def rules(db: Database, question: Question) -> Rows:
    if question.max_size == 1:
        raise UsageError("a rule has two items or more; raise --max-size")
    scope = Scope(db, replace(question, min_size=max(question.min_size, 2)))
    if scope.windowless:
        scope.kept_span("a rule")
    asked = scope.question
    items = tuple(sorted({*asked.with_, *filter(None, [asked.predict])}))
    if len(items) > _MOST_ITEMS:
        raise UsageError(f"rules take at most {_MOST_ITEMS} items for --with; name fewer")
    inside = bool(items) and asked.min_support is None
    # Among a few baskets the highest lifts are flukes, and leverage weighs them by their count.
    sort = asked.sort or ("leverage" if inside else "lift")
    scope = Scope(db, replace(asked, with_=items, sort=sort))
    found = find.find(scope, mine=_mine, afresh=inside)
    if inside:
        note = (
            f"Mined inside the baskets that hold {' and '.join(items)}, and sorted by {sort}."
            if found.baskets is not None
            else "Without the baskets (see --keep) there are no rules below the threshold."
        )
        found = replace(found, notes=[*found.notes, note])
    return find.to_rows(found, _pick, "rule")


def _mine(baskets: Baskets, question: Question, criteria: Settings) -> Answer:
    """The frequent itemsets that hold the items of `--with`, and every subset of those."""
    ids, around = baskets.ids(question.with_), baskets.around(question.with_)
    threshold = criteria.threshold(len(baskets))
    if ids and question.min_support is None:
        least = LEAST_IN_GROUP if question.by else min(LEAST_IN_GROUP, len(around) // 2 + 1)
        own = values.threshold(criteria.min_support, question.min_count or least, len(around))
        threshold = min(threshold, own)
    largest = None if question.condensed else criteria.max_size
    criteria = replace(
        criteria, max_itemsets=max(criteria.max_itemsets >> len(ids), 1), max_size=largest
    )
    others, counts, complete = mining.beside(around, len(ids), threshold, criteria)
    if question.condensed and complete is not None:
        raise UsageError(
            "the frequent itemsets pass the budget, so there is no telling which rules are closed "
            "or maximal; raise --min-support or --max-itemsets"
        )
    itemsets = mining.joined(others, ids)
    if ids:
        from miner.kernels import partitioned

        parts = (part for size in range(len(ids)) for part in combinations(ids, size))
        subsets = Sets.concat([mining.joined(others, part) for part in parts])
        subsets = subsets.take(subsets.sizes > 0)
        itemsets = Sets.concat([itemsets, subsets])
        counts = np.append(counts, partitioned.count(subsets, baskets.parts()))
    return replace(baskets.answer(itemsets, counts, threshold), complete_to_size=complete)


def _pick(answer: Answer, question: Question) -> tuple[pa.Table, int]:
    itemsets = answer.itemsets
    owners, parents = itemsets.owners, lattice.parents(itemsets)
    counts = answer["count"]
    # An estimate can be below a superset's, and a published method can lack a subset.
    count, given = counts[owners], np.maximum(counts[parents], np.maximum(counts[owners], 1))
    confidence = np.where(parents >= 0, count / given, -1.0)
    follows = np.maximum(answer.item_counts[itemsets.flat], count)
    keep = answer.wanted(question)[owners] & (follows > 0)
    keep &= confidence >= float(question.min_confidence)
    if question.predict:
        keep &= itemsets.flat == answer.ids([question.predict])[0]
    redundant = confidence <= _best_of_simpler(itemsets, parents, confidence)
    if not question.redundant:
        keep &= ~redundant
    entries = np.flatnonzero(keep)
    n = float(max(answer.n, 1))
    measures = _measures(count[entries], given[entries], follows[entries], n)
    passing = np.flatnonzero(measures["lift"] >= float(question.min_lift))
    if question.one_way:
        passing = passing[np.argsort(-measures["confidence"][passing], kind="stable")]
        passing = passing[np.unique(owners[entries[passing]], return_index=True)[1]]
    keys = [measures[name][passing] for name in (question.sort or "lift", "count", "confidence")]
    rows = passing[first(question.limit, keys, itemsets, owners[entries[passing]])]
    columns = {name: arrow.array(m[rows], np.isfinite(m[rows])) for name, m in measures.items()}
    chosen = entries[rows]
    if question.redundant:
        columns["redundant"] = arrow.array(redundant[chosen])
    sides = {
        "antecedent": answer.spelled(itemsets.take(parents[chosen])),
        "consequent": answer.spelled(Sets.from_sizes(np.ones_like(chosen), itemsets.flat[chosen])),
    }
    return pa.table(sides | columns), len(passing)


def _measures(count: Array, given: Array, follows: Array, n: float) -> dict[str, Array]:
    """`given` and `follows` count the two sides.

    Each measure takes one division of whole numbers, so equal fractions tie and compare truly.
    """
    expected = given * follows
    conviction = np.full(len(count), np.inf)
    np.divide(given * (n - follows), n * (given - count), out=conviction, where=given > count)
    return {
        "count": count,
        "support": count / n,
        "confidence": count / given,
        "lift": count * n / expected,
        "leverage": (count * n - expected) / (n * n),
        "conviction": conviction,
    }


def _best_of_simpler(itemsets: Sets, parents: Array, confidence: Array) -> Array:
    """The highest confidence of a rule with the same consequent and part of the antecedent."""
    best, sizes = np.full(len(parents), -1.0), itemsets.sizes
    starts = itemsets.offsets[:-1] - itemsets.offsets[0]
    for size in range(3, sizes.max(initial=0) + 1):
        of_size = starts[sizes == size]
        for dropped in range(size):
            known = of_size[parents[of_size + dropped] >= 0]
            own = known[:, None] + np.delete(np.arange(size), dropped)
            simpler = starts[parents[known + dropped]][:, None] + np.arange(size - 1)
            best[own] = np.maximum(best[own], np.maximum(best[simpler], confidence[simpler]))
    return best
