"""Cuts the time that the files cover into spans."""

from itertools import pairwise

import numpy as np

from miner.backfill.groups import Summary
from miner.backfill.spans import SpanResult, TimeSpan
from miner.core import periods
from miner.core.basket_ids import LONGEST_VISIT
from miner.core.periods import END_OF_TIME, HOUR, Duration
from miner.engine.engine import Engine
from miner.errors import InputError
from miner.formats.context import Context
from miner.formats.table import times

_MOST_BASKETS = 20_000_000  # of one span


def refuse_strays(summaries: list[Summary], context: Context) -> None:
    """No group can tell on its own that its few latest dates are far ahead of all others."""
    latest = np.concatenate([summary.latest for summary in summaries])
    baskets = sum(summary.baskets for summary in summaries)
    if context.window and not context.inputs.trust_dates:
        believable = times.last_believable(latest, baskets, 0, None, context.window)
        if believable is not None:
            stray = periods.to_local(latest.max(), periods.zone(context.inputs.timezone))
            raise InputError(
                f"a few baskets, such as one of {stray}, are over a window ahead of all others; "
                "load without --scheduler to find or skip them, or add --trust-dates"
            )


def _reach(engine: Engine, windows: int) -> int:
    """No less than this many of the longest window, however its periods and the clocks fall."""
    lengths = (
        windows * settings.window.length + settings.period.length
        for settings in (monitor.settings for monitor in engine.monitors)
        if isinstance(settings.window, Duration) and settings.period
    )
    return max(lengths) + 2 * HOUR + LONGEST_VISIT


def _kept_since(engine: Engine, newest: int) -> int:
    return min(newest - _reach(engine, 2), engine.asked_to_keep(newest).since)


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
        starts.update(sample[sample < _kept_since(engine, int(sample[-1]))][-1:] + 1)
    bounds, reach = [-END_OF_TIME, *sorted(map(int, starts)), END_OF_TIME], _reach(engine, 1)
    return [
        TimeSpan(max(start - reach, -END_OF_TIME), start, end) for start, end in pairwise(bounds)
    ]


def horizon(engine: Engine, mined: dict[TimeSpan, SpanResult]) -> int:
    """The start of the last span before which the store will keep nothing."""
    newest = max((one.newest for one in mined.values() if one.newest is not None), default=0)
    since, least = _kept_since(engine, newest), -engine.asked_to_keep(newest).after
    for span in sorted(mined, key=lambda span: -span.start):
        least -= mined[span].counted
        if span.start <= since and least <= 0:
            return span.start
    return -END_OF_TIME
