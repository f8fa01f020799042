"""What rose and fell against the window before, or against a longer baseline."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa

from miner.core import arrow
from miner.core.periods import Duration
from miner.core.sets import Array, Sets
from miner.output.rows import Rows
from miner.queries import drift, find, mining, notes
from miner.queries.answer import ITEMS, Answer, first
from miner.queries.mining import Baskets
from miner.queries.scope import Scope, Span

_LEAST_TESTED = 5  # baskets, on both sides together
_COLUMNS = pa.schema(
    {"items": ITEMS, "count": pa.int64(), "count_before": pa.int64()}
    | dict.fromkeys(("support", "support_before", "q_value"), pa.float64())
    | {"change": pa.string(), "since": pa.int64(), "since_time": pa.timestamp("us")}
)


class _Sides(NamedTuple):
    """The baseline's baskets and then the window's, each in order."""

    baskets: Baskets
    n_before: int
    n_now: int
    #: Each basket's `t` and `time`, at the row that `order` gives.
    marks: pa.Table
    order: Array


def changes(scope: Scope, *, each_way: bool = False) -> Rows:
    """With `each_way`, the limit holds for the risers and for the fallers."""
    now = scope.kept_span("a comparison")
    before = baseline(scope, now)
    sides = _read(scope, before, now)
    columns = _COLUMNS if scope.stream.newest is not None else _COLUMNS.remove(len(_COLUMNS) - 1)
    if not sides.n_before or not sides.n_now:
        lacking = "before the window" if sides.n_now else "in the window"
        note = f"{notes.window(scope)}: no baskets {lacking}, so nothing to compare"
        hint = "; --last SPAN compares a shorter window with the one before it." * bool(sides.n_now)
        return Rows(pa.Table.from_batches([], columns), [note + (hint or ".")])
    family, complete, said = _family(scope, sides)
    counted = drift.folded(family, sides.baskets.sets, sides.n_before)
    frequent = counted.now >= scope.criteria.threshold(sides.n_now)
    frequent |= counted.before >= scope.criteria.threshold(sides.n_before)
    q = drift.q_values(counted, sides.n_before, sides.n_now, frequent)
    found = np.flatnonzero(q <= drift.FALSE_DISCOVERY_RATE)
    rose = counted.now[found] * sides.n_before > counted.before[found] * sides.n_now
    parts = [found[rose], found[~rose]] if each_way else [found]
    limit = scope.question.limit
    table = pa.concat_tables(_table(sides, counted.take(part), q[part], limit) for part in parts)
    said = [
        f"{notes.window(scope)} ({notes.number(sides.n_now, 'basket')}), against "
        f"{notes.extent(scope, before)} ({notes.number(sides.n_before, 'basket')}).",
        f"{notes.shown(len(table), len(found), 'change')} among {len(q):,} itemsets tested, at a "
        f"false discovery rate of {drift.FALSE_DISCOVERY_RATE:.0%}; each is in at least "
        f"{notes.percent(scope.criteria.min_support)} of one side's baskets.",
        *said,
        *notes.caveats(scope, stored=False),
        *find.unknown(scope, scope.question.with_),
    ]
    return Rows(table.select(columns.names), said, scope.labels(table), complete)


def baseline(scope: Scope, now: Span) -> Span:
    """The span that ends where the window begins."""
    against = scope.question.against or scope.length
    length = None if isinstance(against, str) else against
    point = Span(0, now.after) if now.since is None else Span(0, now.end, None, now.since)
    if not point.end:
        return point
    if now.since is not None and isinstance(length, Duration):
        span: Span | None = scope.periods_to(now.since - 1, length, point)
    else:
        span = scope.ending(point, length, "--against")
    if span is None or not scope.covers(span):
        raise scope.not_kept("the baseline")
    return span if now.since is None else span._replace(until=now.since)


def _read(scope: Scope, before: Span, now: Span) -> _Sides:
    tables = [scope.query("queries/baskets_in_time", span) for span in (before, now)]
    rows, split = pa.concat_tables(tables), len(tables[0])
    # The baseline's keys are all below the window's.
    key = arrow.to_numpy(rows["t" if now.since is None else "instant"])
    sets = Sets.concat([arrow.to_sets(chunk) for chunk in rows["item_ids"].chunks])
    order = np.argsort(key, kind="stable")
    if (key[1:] < key[:-1]).any():
        sets = sets.take(order)
    marks = rows.select(["t", "time"])
    return _Sides(Baskets(sets, scope.vocabulary), split, len(rows) - split, marks, order)


def _family(scope: Scope, sides: _Sides) -> tuple[Sets, bool, list[str]]:
    """The itemsets that could be frequent on a side, whether those are all, and notes if not."""
    criteria, question, baskets = scope.criteria, scope.question, sides.baskets
    thresholds = criteria.threshold(sides.n_now), criteria.threshold(sides.n_before)
    # A baseline of a few baskets has a threshold of one, and must not lower the window's that far.
    threshold = max(min(thresholds), thresholds[0] // 4, _LEAST_TESTED)
    around, ids = baskets.around(question.with_), baskets.ids(question.with_)
    while True:
        others, _, complete = mining.beside(around, len(ids), threshold, criteria)
        if complete is None or threshold >= max(thresholds):
            break
        threshold = min(2 * threshold, max(thresholds))
    itemsets = mining.joined(others, ids)
    said = [] if complete is None else [notes.cut_at_size(complete, criteria.max_itemsets)]
    if threshold > min(thresholds):
        said.append(f"Itemsets in under {threshold:,} baskets of the two sides were not tested.")
    return itemsets.take(itemsets.sizes >= question.min_size), complete is None, said


def _table(sides: _Sides, counted: drift.Counted, q: Array, limit: int | None) -> pa.Table:
    """The surest changes first."""
    now, before = counted.now / sides.n_now, counted.before / sides.n_before
    named = Answer.counted(counted.itemsets, counted.now, sides.baskets.vocabulary.names, 0, 0)
    keys = [-q, np.abs(now - before)]
    rows = first(limit, keys, named.itemsets, np.arange(len(q)))
    rose = (now > before)[rows]
    began = drift.beginnings(counted.itemsets.take(rows), rose, sides.baskets.sets, sides.n_before)
    marks = sides.marks.take(arrow.array(sides.order[began]))
    return arrow.table(
        items=named.spelled(named.itemsets.take(rows)),
        count=counted.now[rows],
        count_before=counted.before[rows],
        support=now[rows],
        support_before=before[rows],
        q_value=q[rows],
        change=arrow.strings(["rose" if up else "fell" for up in rose]).cast(pa.string()),
        since=marks["t"],
        since_time=marks["time"],
    )
