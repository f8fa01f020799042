"""How far the stream and each monitor have got, and what looks wrong."""

import json
from typing import Any

import pyarrow as pa

from miner.core import periods
from miner.core.periods import SECOND
from miner.monitors import windows
from miner.options.monitor import Settings, as_flags
from miner.store.baskets import KeptBaskets
from miner.store.database import Database
from miner.store.stream import Stream

_LISTED = pa.schema(
    dict.fromkeys(("name", "method", "options"), pa.string())
    | dict.fromkeys(("t", "window_size", "itemsets"), pa.int64())
    | {"complete_to_size": pa.int32(), "partial": pa.bool_()}
)


def describe(db: Database) -> dict[str, Any]:
    stream = Stream.load(db)
    kept, newest, age = KeptBaskets(db, stream), None, None
    if stream.newest is not None:
        newest = periods.to_local(stream.newest, stream.timezone)
        age = (periods.to_instant(periods.now(), periods.zone(None)) - stream.newest) // SECOND
    return {
        "transactions": stream.transactions,
        "set_aside": stream.set_aside,
        "waiting": stream.waiting,
        "kept_baskets": db.rows("queries/kept_count")[0].baskets,
        "keep": stream.keep,
        "committed_at": stream.committed_at,
        "newest_event": newest,
        "newest_event_age_seconds": age,
        "input_options": stream.inputs,
        "monitors": [_monitor(row._asdict(), kept) for row in db.rows("queries/monitor_status")],
        "last_loads": [
            row._asdict() | {"dropped": json.loads(row.dropped)}
            for row in db.rows("queries/last_loads")
        ],
    }


def _monitor(row: dict[str, Any], kept: KeptBaskets) -> dict[str, Any]:
    row["settings"] = json.loads(row["settings"])
    window = windows.load(Settings.parse(row["settings"]), kept, json.loads(row.pop("state")))
    return row | {"empty_periods": window.empty_periods()}


def monitor_list(monitors: list[dict[str, Any]]) -> pa.Table:
    """The rows of `monitor list`, from the `monitors` of `describe`."""
    rows = [monitor | {"options": _as_typed(monitor["settings"])} for monitor in monitors]
    return pa.Table.from_pylist(rows, _LISTED)


def _as_typed(options: dict[str, Any]) -> str:
    """A monitor's options as flags, less its method and the defaults that tell a reader nothing."""
    idle = [n for n in ("min_count", "max_itemsets") if options.get(n) == getattr(Settings, n)]
    return as_flags(options | dict.fromkeys(["method", *idle]))
