"""Cuts the time that the files cover into spans."""

from itertools import pairwise

import numpy as np

from miner.backfill.groups import Summary
from miner.backfill.spans import SpanResult, TimeSpan
from miner.core import periods
from miner.core.basket_ids import LONGEST_VISIT
from miner.core.batch import Days
from miner.core.periods import END_OF_TIME, HOUR, Duration
from miner.engine.engine import Engine
from miner.errors import InputError
from miner.store.baskets import Retention

_MOST_BASKETS = 20_000_000  # of one span
_FAR = 10**17  # more baskets than any stream has


def refuse_strays(engine: Engine, summaries: list[Summary]) -> None:
    """No group can tell on its own that its dates are far ahead of all others."""
    if not (parts := [summary.days for summary in summaries if summary.days]):
        return
    rule = engine.clock.rule(engine.monitors, days := Days.concat(parts))
    assert rule
    engine.clock.refuse_leap(rule, days, None)
    latest = np.sort(np.concatenate([summary.latest for summary in summaries]))
    rule.n = sum(summary.baskets for summary in summaries) - len(latest)
    if rule.move(None, latest[:0], 0, latest)[0] < latest[-1]:
        stray = periods.to_local(latest[-1], engine.stream.timezone)
        raise InputError(
            f"a few baskets, such as one of {stray}, are over a window ahead of all others; "
            "load without --scheduler to let them wait, or add --trust-dates"
        )


def _reach(engine: Engine) -> int:
    """No less than the longest window, however its periods and the clocks fall."""
    lengths = (
        settings.window.length + settings.period.length
        for settings in (monitor.settings for monitor in engine.monitors)
        if isinstance(settings.window, Duration) and settings.period
    )
    return max(lengths) + 2 * HOUR + LONGEST_VISIT


def _retention(engine: Engine, summaries: list[Summary]) -> Retention:
    """What the store will keep, or a little more; `after` is less the stream's length."""
    every = np.sort(np.concatenate([summary.periods for summary in summaries]))
    after, since = engine.keeping().retention(_FAR, every)
    return Retention(after - _FAR if after else -END_OF_TIME, since - LONGEST_VISIT)


def spans(engine: Engine, summaries: list[Summary], workers: int) -> list[TimeSpan]:
    """Spans of about as many baskets, each of which begins just after a basket.

    One more begins about where the store's kept baskets will.
    """
    sample = np.concatenate([summary.sample for summary in summaries])
    starts: set[int] = set()
    if len(sample):
        weights = [np.full(len(s.sample), s.baskets / max(len(s.sample), 1)) for s in summaries]
        order = np.argsort(sample)
        sample, reached = sample[order], np.cumsum(np.concatenate(weights)[order])
        count = max(workers, int(reached[-1] // _MOST_BASKETS) + 1)
        starts.update(sample[reached.searchsorted(reached[-1] * np.arange(1, count) / count)] + 1)
        starts.update(sample[sample < _retention(engine, summaries).since][-1:] + 1)
    bounds, reach = [-END_OF_TIME, *sorted(map(int, starts)), END_OF_TIME], _reach(engine)
    return [
        TimeSpan(max(start - reach, -END_OF_TIME), start, end) for start, end in pairwise(bounds)
    ]


def horizon(engine: Engine, summaries: list[Summary], mined: dict[TimeSpan, SpanResult]) -> int:
    """The start of the last span before which the store will keep nothing."""
    after, since = _retention(engine, summaries)
    least = -after
    for span in sorted(mined, key=lambda span: -span.start):
        least -= mined[span].counted
        if span.start <= since and least <= 0:
            return span.start
    return -END_OF_TIME
