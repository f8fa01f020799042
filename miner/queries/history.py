"""An itemset's support over time: from the kept baskets, and before those from snapshots."""

from collections.abc import Sequence
from datetime import UTC, datetime

import pyarrow as pa

from miner.core import periods
from miner.core.periods import DAY, HOUR, SECOND, Duration
from miner.queries.scope import Scope, Span

_STEPS = 40
_STEP_LENGTHS = (
    *(SECOND * seconds for seconds in (1, 5, 15, 60, 300, 900)),
    *(HOUR, 3 * HOUR, 6 * HOUR, DAY, 2 * DAY),
)


def history(scope: Scope, names: Sequence[str], reach: Span | None = None) -> pa.Table:
    """One row a step, oldest first: its last basket's `t`, its `time`, `n`, `count`, `support`.

    It covers `reach`, or else everything that the store knows of up to `--at`.
    """
    span = reach or _kept(scope)
    steps = _steps(scope, names, span)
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


def _steps(scope: Scope, names: Sequence[str], span: Span) -> pa.Table:
    """Steps are of equal length, and counted back from the end so that the newest is whole."""
    (ends,) = scope.query("queries/span_ends", span).to_pylist()
    by_time = _in_time(scope) and ends["first_time"] is not None
    if by_time:
        first, last = (_on_the_clock(ends[end]) for end in ("first_time", "last_time"))
        least = max((last - first) // (2 * _STEPS), _least_step(scope))
        step = next((s for s in _STEP_LENGTHS if s >= least), -(-least // (7 * DAY)) * 7 * DAY)
        last += min(step, DAY) - 1 - last % min(step, DAY)
    else:
        first, last = ends["first_t"] or 0, ends["last_t"] or 0
        step = (last - first) // _STEPS + 1
    return scope.query("queries/history", span, names, by_time=by_time, last=last, step=step)


def _least_step(scope: Scope) -> int:
    period = None if scope.question.last else scope.settings.period
    return min(period.length, DAY) if period else SECOND


def _on_the_clock(time: datetime) -> int:
    return periods.to_instant(time.replace(tzinfo=UTC), periods.zone(None))
