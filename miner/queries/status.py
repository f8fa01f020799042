"""How far the stream and each monitor have got, and what looks wrong."""

from __future__ import annotations

import json
from itertools import pairwise
from typing import Any

from miner.core import periods
from miner.core.periods import SECOND, Calendar
from miner.options.monitor import Settings
from miner.store.database import Database
from miner.store.stream import Stream


def describe(db: Database) -> dict[str, Any]:
    stream = Stream.load(db)
    newest = age = None
    if stream.newest is not None:
        newest = periods.to_local(stream.newest, stream.timezone)
        age = (periods.to_instant(periods.now(), periods.zone(None)) - stream.newest) // SECOND
    return {
        "transactions": stream.transactions,
        "set_aside": stream.set_aside,
        "kept_baskets": db.rows("queries/kept_count")[0].baskets,
        "keep": stream.keep,
        "committed_at": stream.committed_at,
        "newest_event": newest,
        "newest_event_age_seconds": age,
        "input_options": stream.inputs,
        "monitors": [_monitor(row._asdict(), stream) for row in db.rows("queries/monitor_status")],
        "last_loads": [
            row._asdict() | {"dropped": json.loads(row.dropped)}
            for row in db.rows("queries/last_loads")
        ],
    }


def _monitor(row: dict[str, Any], stream: Stream) -> dict[str, Any]:
    row["settings"] = json.loads(row["settings"])
    lane, settings = json.loads(row.pop("state"))["lane"], Settings.parse(row["settings"])
    row["empty_periods"] = []
    if settings.period and isinstance(settings.window, periods.Duration):
        calendar = Calendar(settings.period, stream.timezone)
        width = settings.window.periods_of(settings.period) or 1
        row["empty_periods"] = _empty_periods(lane["numbers"], width, calendar)
    return row


def _empty_periods(numbers: list[int], width: int, calendar: Calendar) -> list[dict[str, Any]]:
    """The window's runs of periods without data, from the stream's first period on."""
    runs = []
    for earlier, later in pairwise(number for number in numbers if number > -periods.END_OF_TIME):
        first = max(earlier + 1, numbers[-1] - width + 1)
        if first < later:
            start = periods.to_local(calendar.start(first), calendar.timezone)
            runs.append({"start": start, "periods": later - first})
    return runs
