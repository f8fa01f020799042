"""What rose and fell against the window before, or against a longer baseline."""

from functools import partial, reduce
from itertools import chain
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from miner.core import arrow, parallel
from miner.core.periods import END_OF_TIME, Duration
from miner.core.sets import Array, Sets
from miner.kernels import occurrences
from miner.output.rows import Rows
from miner.queries import drift, find, mining, notes
from miner.queries.answer import ITEMS, Answer, first
from miner.queries.mining import Baskets
from miner.queries.scope import Scope, Span

_LEAST_TESTED = 5  # baskets, on both sides together
_STEPS = 500  # a change is dated to one of this many points on each side
_SAMPLE = 100_000  # baskets, among which those are chosen
_DATED_AT_A_TIME = 5000
_COLUMNS = pa.schema(
    {"items": ITEMS, "count": pa.int64(), "count_before": pa.int64()}
    | dict.fromkeys(("support", "support_before", "q_value"), pa.float64())
    | {"change": pa.string(), "since": pa.int64(), "since_time": pa.timestamp("us")}
)


class _Sides(NamedTuple):
    """The baseline and the window."""

    spans: tuple[Span, Span]
    before: Baskets
    now: Baskets

    @property
    def both(self) -> Baskets:
        parts, n = (self.before.parts, self.now.parts), len(self.before) + len(self.now)
        return Baskets(lambda: chain(*(side() for side in parts)), n, self.now.vocabulary)


def changes(scope: Scope, *, each_way: bool = False) -> Rows:
    """With `each_way`, the limit holds for the risers and for the fallers."""
    now = scope.kept_span("a comparison")
    before = baseline(scope, now)
    sides = _Sides((before, now), scope.baskets(before), scope.baskets(now))
    n_before, n_now = len(sides.before), len(sides.now)
    columns = _COLUMNS if scope.stream.newest is not None else _COLUMNS.remove(len(_COLUMNS) - 1)
    if not n_before or not n_now:
        lacking = "before the window" if n_now else "in the window"
        note = f"{notes.window(scope)}: no baskets {lacking}, so nothing to compare"
        hint = "; --last SPAN compares a shorter window with the one before it." * bool(n_now)
        return Rows(pa.Table.from_batches([], columns), [note + (hint or ".")])
    tally = drift.Tally(sides.before.parts, sides.now.parts)
    family, complete, said = _family(scope, sides, tally)
    counted = tally.folded(family)
    frequent = counted.now >= scope.criteria.threshold(n_now)
    frequent |= counted.before >= scope.criteria.threshold(n_before)
    q = drift.q_values(counted, n_before, n_now, frequent)
    found = np.flatnonzero(q <= drift.FALSE_DISCOVERY_RATE)
    rose = counted.now[found] * n_before > counted.before[found] * n_now
    parts = [found[rose], found[~rose]] if each_way else [found]
    limit = scope.question.limit
    table = pa.concat_tables(
        _table(scope, sides, counted.take(part), q[part], limit) for part in parts
    )
    said = [
        f"{notes.window(scope)} ({notes.number(n_now, 'basket')}), against "
        f"{notes.extent(scope, before)} ({notes.number(n_before, 'basket')}).",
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
        latest = scope.db.rows("queries/last_basket", end=point.end, until=now.since)[0].instant
        if span and span.since and latest is not None and latest < span.since:
            span = scope.periods_to(latest, length, point)  # the last before an outage
    else:
        span = scope.ending(point, length, "--against")
    if span is None or not scope.covers(span):
        raise scope.not_kept("the baseline")
    return (
        span if now.since is None else span._replace(until=min(now.since, span.until or now.since))
    )


def _family(scope: Scope, sides: _Sides, tally: drift.Tally) -> tuple[Sets, bool, list[str]]:
    """The itemsets that could be frequent on a side, whether those are all, and notes if not."""
    criteria, question, baskets = scope.criteria, scope.question, sides.both
    thresholds = criteria.threshold(len(sides.now)), criteria.threshold(len(sides.before))
    # A baseline of a few baskets has a threshold of one, and must not lower the window's that far.
    threshold = max(min(thresholds), thresholds[0] // 4, _LEAST_TESTED)
    around, ids = baskets.around(question.with_), baskets.ids(question.with_)
    counter = None if ids else tally.count
    while True:
        others, _, complete = mining.beside(around, len(ids), threshold, criteria, counter)
        if complete is None or threshold >= max(thresholds):
            break
        threshold = min(2 * threshold, max(thresholds))
    itemsets = mining.joined(others, ids)
    said = [] if complete is None else [notes.cut_at_size(complete, criteria.max_itemsets)]
    if threshold > min(thresholds):
        said.append(f"Itemsets in under {threshold:,} baskets of the two sides were not tested.")
    return itemsets.take(itemsets.sizes >= question.min_size), complete is None, said


def _table(
    scope: Scope, sides: _Sides, counted: drift.Counted, q: Array, limit: int | None
) -> pa.Table:
    """The surest changes first."""
    now, before = counted.now / len(sides.now), counted.before / len(sides.before)
    named = Answer.counted(counted.itemsets, counted.now, scope.vocabulary.names, 0, 0)
    keys = [-q, np.abs(now - before)]
    rows = first(limit, keys, named.itemsets, np.arange(len(q)))
    rose = (now > before)[rows]
    began = _beginnings(scope, sides, counted.itemsets.take(rows), rose)
    return arrow.table(
        items=named.spelled(named.itemsets.take(rows)),
        count=counted.now[rows],
        count_before=counted.before[rows],
        support=now[rows],
        support_before=before[rows],
        q_value=q[rows],
        change=arrow.strings(["rose" if up else "fell" for up in rose]).cast(pa.string()),
        since=began["t"],
        since_time=began["time"],
    )


def _beginnings(scope: Scope, sides: _Sides, itemsets: Sets, rose: Array) -> pa.Table:
    """The `t` and `time` of the basket with which each itemset's change began."""
    before, now = sides.spans
    both, by_time = now._replace(after=before.after, since=before.since), now.since is not None
    places = _places(scope, sides, by_time) if len(itemsets) else np.empty(0, np.int64)
    found = [places[:0]]
    for start in range(0, len(itemsets), _DATED_AT_A_TIME):
        some = itemsets.slice(start, start + _DATED_AT_A_TIME)
        tables = scope.tables("queries/baskets_in_time", both, by_time=by_time)
        tasks = (partial(_count_before, some, table(), places) for table in tables)
        counts = reduce(np.add, parallel.in_order(tasks, ahead=1))
        began = drift.beginnings(counts[1:], counts[0], rose[start : start + len(some)])
        found.append(places[began])
    wanted = arrow.table(row=np.arange(len(itemsets)), place=np.concatenate(found))
    return scope.query("queries/basket_at", both, wanted=wanted, by_time=by_time)


def _places(scope: Scope, sides: _Sides, by_time: bool) -> Array:
    """Evenly spaced places on each side, from a sample of its baskets; then one past the end."""
    chosen = []
    for span, baskets in zip(sides.spans, (sides.before, sides.now), strict=True):
        every = len(baskets) // _SAMPLE + 1
        rows = scope.query("queries/places", span, by_time=by_time, every=every)
        if len(sample := np.sort(arrow.to_numpy(rows["place"]))):
            chosen.append(sample[np.linspace(0, len(sample) - 1, _STEPS).astype(np.int64)])
    return np.append(np.unique(np.concatenate(chosen))[1:], END_OF_TIME)


def _count_before(itemsets: Sets, rows: pa.Table, places: Array) -> Array:
    """How many of these baskets come before each place; then, of those that hold each itemset."""
    own, baskets = arrow.to_numpy(rows["place"]), arrow.to_sets(rows["item_ids"])
    if (own[1:] < own[:-1]).any():
        order = np.argsort(own, kind="stable")
        own, baskets = own[order], baskets.take(order)
    cuts = own.searchsorted(places)
    return np.vstack((cuts, occurrences.count_up_to(itemsets, baskets, cuts)))
