"""An itemset's support over time: from its Rqueue, the kept baskets, and snapshots before those."""

from collections.abc import Sequence
from datetime import UTC, datetime
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from miner.core import arrow, periods
from miner.core.periods import DAY, HOUR, SECOND, Duration
from miner.core.sets import Array
from miner.monitors.windows.time import TimeWindow
from miner.queries.scope import Scope, Span

_STEPS = 40
_STEP_LENGTHS = (
    *(SECOND * seconds for seconds in (1, 5, 15, 60, 300, 900)),
    *(HOUR, 3 * HOUR, 6 * HOUR, DAY, 2 * DAY),
)


class _Queued(NamedTuple):
    """The newest periods of a time window, with an itemset's count in each. An entry a period."""

    #: The instant at which it begins; and its first and last microsecond on the store's clock.
    start: Array
    first: Array
    last: Array
    #: Its newest basket, how many it has, and how many of those hold the itemset.
    t: Array
    n: Array
    count_: Array


_NOT_QUEUED = _Queued(*np.empty((6, 0), np.int64))


def history(scope: Scope, names: Sequence[str], reach: Span | None = None) -> pa.Table:
    """One row a step, oldest first: its last basket's `t`, its `time`, `n`, `count`, `support`.

    It covers `reach`, or else everything that the store knows of up to `--at`.
    """
    steps, span = _steps(scope, names, reach or _kept(scope))
    if reach or scope.question.for_:
        return steps
    # Snapshots are of whole windows, so they stop where the finer steps begin.
    kept_from = span.after if span.since is None else scope.stream.t
    until = span.since or span.until
    snapshots = scope.db.arrow(
        "queries/snapshot_history",
        monitor=scope.monitor.id,
        name=scope.monitor.name,
        names=list(names),
        end=min(kept_from, span.end),
        until=None if until is None else scope.local(until),
    )
    return pa.concat_tables([snapshots, steps])


def _kept(scope: Scope) -> Span:
    """As far back as every basket is kept."""
    point, stream = scope.point, scope.stream
    if _in_time(scope) and stream.kept_since is not None:
        return point._replace(since=min(stream.kept_since, point.until or stream.kept_since))
    return point._replace(after=stream.kept_after)


def _in_time(scope: Scope) -> bool:
    return isinstance(scope.length, Duration)


def _queued(scope: Scope, names: Sequence[str]) -> _Queued:
    """The periods that the itemset's record has counted whole. Its segments end where they do."""
    window, monitor = scope.window, scope.monitor
    if not scope.own or not isinstance(window, TimeWindow) or monitor.unapplied:
        return _NOT_QUEUED
    records = scope.db.rows("queries/record", monitor=monitor.id, names=list(names))
    if not records:
        return _NOT_QUEUED
    held, calendar = window.arrived_since(records[0].since), window.calendar
    rows = scope.db.rows("queries/period_counts", monitor=monitor.id, record=records[0].id)
    counts, entries = dict(map(tuple, rows)), []
    for number, n, _, t in zip(*held, strict=True):
        start, end = calendar.start(number), calendar.start(number + 1)
        first, last = (_on_the_clock(scope.local(instant)) for instant in (start, end - 1))
        entries.append((start, first, last, t, n, counts.get(number, 0)))
    return _Queued(*np.array(entries, np.int64).reshape(-1, 6).T)


def _steps(scope: Scope, names: Sequence[str], span: Span) -> tuple[pa.Table, Span]:
    """Steps are of equal length, and counted back from the end so that the newest is whole.

    Also returns the span that they cover: the Rqueue may reach further back than the baskets.
    """
    (ends,), queued = scope.query("queries/span_ends", span).to_pylist(), _queued(scope, names)
    times = [_on_the_clock(ends[end]) for end in ("first_time", "last_time") if ends[end]]
    times += queued.first.tolist()
    if by_time := _in_time(scope) and bool(times):
        first, last = min(times), max(times)
        least = max((last - first) // (2 * _STEPS), _least_step(scope))
        step = next((s for s in _STEP_LENGTHS if s >= least), -(-least // (7 * DAY)) * 7 * DAY)
        last += min(step, DAY) - 1 - last % min(step, DAY)
    else:
        first, last = ends["first_t"] or 0, ends["last_t"] or 0
        step = (last - first) // _STEPS + 1
    if ((last - queued.first) // step != (last - queued.last) // step).any():
        queued = _NOT_QUEUED  # a period does not fit in a step
    unqueued = span
    if len(queued.start):
        unqueued = span._replace(until=int(queued.start[0]))
        span = span._replace(since=span.since and min(span.since, int(queued.start[0])))
    rows = arrow.table(first=queued.first, t=queued.t, n=queued.n, count=queued.count_)
    grid = {"by_time": by_time, "last": last, "step": step}
    return scope.query("queries/history", unqueued, names, queued=rows, **grid), span


def _least_step(scope: Scope) -> int:
    period = None if scope.question.last else scope.settings.period
    return min(period.length, DAY) if period else SECOND


def _on_the_clock(time: datetime) -> int:
    return periods.to_instant(time.replace(tzinfo=UTC), periods.zone(None))
