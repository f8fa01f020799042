"""The answers that a store holds: each monitor's own, and its snapshots."""

from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa

from miner.core import arrow
from miner.core.periods import Calendar
from miner.core.sets import Array, Sets
from miner.queries.answer import Answer
from miner.queries.scope import Scope

#: These can report an itemset without its subsets.
_PUBLISHED = ("fcp-published", "ats")


def current(scope: Scope) -> Answer:
    return _answer(scope, scope.db.arrow("queries/answer", monitor=scope.monitor.id), scope.monitor)


def snapshot_taken(scope: Scope) -> Any:
    """The row of the snapshot that was taken at `--at`, if there is one."""
    question, point, period = scope.question, scope.point, scope.settings.period
    if question.at is None or question.last or question.for_ or question.by:
        return None
    t, start = None, None
    if period and point.until is not None:
        calendar = Calendar(period, scope.stream.timezone)
        number = calendar.number(point.until - 1)
        start = scope.local(calendar.start(number))
        if calendar.start(number + 1) != point.until and question.at != start:
            return None
    elif point.until is None:
        t = point.end
    taken = scope.db.rows("queries/snapshot_taken", monitor=scope.monitor.id, t=t, period=start)
    return taken[0] if taken else None


def snapshot(scope: Scope, taken: Any) -> Answer:
    rows = scope.db.arrow(
        "queries/snapshot", monitor=scope.monitor.name, t=taken.position, period=taken.period
    )
    return _answer(scope, rows, taken)


def _answer(scope: Scope, rows: pa.Table, about: Any) -> Answer:
    lists = rows["items"].combine_chunks()
    coded = lists.flatten().dictionary_encode()
    names, sizes = coded.dictionary.to_pylist(), arrow.to_numpy(lists.value_lengths())
    itemsets = Sets.from_sizes(sizes, arrow.to_numpy(coded.indices))
    unused = ["items"] if scope.windowless else ["items", "window_start"]
    if not scope.settings.watch:
        unused.append("min_frequency")
    figures = rows.select([name for name in rows.column_names if name not in unused])
    # The published estimates are shares of the whole window, even while it fills.
    window, published = scope.settings.window, scope.settings.method in _PUBLISHED
    n = window if published and isinstance(window, int) else about.n
    answer = Answer.of(itemsets, figures, names, n, scope.settings.threshold(n))
    return replace(answer, exact=scope.monitor.exact, complete_to_size=about.complete_to_size)


def narrowed(scope: Scope, answer: Answer) -> Answer:
    """The part of a stored answer that passes the question's threshold, which is no lower."""
    criteria, sizes, cut = scope.criteria, answer.itemsets.sizes, answer.complete_to_size
    threshold, passes = criteria.threshold(answer.n), np.ones(len(answer), bool)
    if scope.windowless or not (answer.exact or answer.has_bounds):
        # These supports are not shares of `n`, so no threshold stands for them.
        passes = answer["count"] >= (scope.question.min_count or 0)
        passes &= answer["support"] >= float(scope.question.min_support or 0)
    elif threshold > answer.threshold:
        passes = answer["count_high" if answer.has_bounds else "count"] >= threshold
    # Whether a set is closed or maximal hangs on the larger ones too.
    largest = np.inf if scope.question.condensed else criteria.max_size or np.inf
    if cut and (cut >= largest or _ends_below(scope, sizes[passes], cut)):
        cut = None
    passes &= sizes <= largest
    return replace(answer.where(passes), threshold=threshold, complete_to_size=cut)


def _ends_below(scope: Scope, sizes: Array, size: int) -> bool:
    """Whether no itemset of this size is frequent, so that no larger one is."""
    return scope.settings.method not in _PUBLISHED and not (sizes >= size).any()


def lacks(scope: Scope, answer: Answer) -> str | None:
    """What the question asks that a stored answer cannot vouch for, if anything."""
    question, criteria, own = scope.question, scope.criteria, scope.settings
    if scope.windowless and criteria.min_support < own.min_support:
        return "a lower --min-support"
    if criteria.threshold(answer.n) < answer.threshold:
        return f"going below the monitor's threshold of {answer.threshold:,} baskets"
    if scope.windowless and question.sort in ("lift", "leverage"):
        return f"--sort {question.sort}"
    capped = own.max_size and not _ends_below(scope, answer.itemsets.sizes, own.max_size)
    if question.condensed:
        doubtful = capped or scope.windowless or not answer.exact
        if doubtful or not narrowed(scope, answer).complete:
            return "--maximal" if question.maximal else "--closed"
    elif capped and max(criteria.max_size or 0, question.min_size) > (own.max_size or 0):
        return f"going past the monitor's --max-size {own.max_size}"
    return None
