"""Python objects: a table, an iterable of baskets, or one of dicts."""

from __future__ import annotations

import json
import time
from collections.abc import Iterator
from contextlib import closing
from itertools import chain, islice
from typing import TYPE_CHECKING, Any

from miner.core.batch import BATCH_BASKETS, Delivery, LoadProgress
from miner.errors import InputError, UsageError
from miner.formats import lists
from miner.formats.context import Context

if TYPE_CHECKING:
    from miner.sources.staging.stage import Member

_AT_A_TIME, _PART = 250_000, 2000
_MOST_SECONDS = 2.0  # after which a slow iterator's whole parts are committed


def read(source: Any, context: Context) -> Iterator[Delivery]:
    name = type(source).__name__
    if hasattr(type(source), "columns") or hasattr(type(source), "schema"):
        from miner.sources.frames import frame

        return _staged(frame(source, LoadProgress(context.new_load(), name), context), context)
    if (
        not hasattr(source, "__iter__")
        or isinstance(source, dict | bytes)
        or hasattr(source, "read")
    ):
        raise InputError(f"cannot ingest a {name}; give a path, a table or baskets")
    rows = iter(source.to_pylist() if hasattr(source, "to_pylist") else source)
    first = list(islice(rows, 1))
    if first and isinstance(first[0], dict):
        return _staged(_records(chain(first, rows), name, context), context)
    if first and context.inputs.has_columns:
        raise UsageError("the input options name columns; give a table or dicts, or use `add`")
    return _baskets(chain(first, rows), name, context)


def _baskets(baskets: Iterator[Any], name: str, context: Context) -> Iterator[Delivery]:
    load, last = context.new_load(), False
    if name not in ("list", "tuple"):
        baskets = map(lists.checked, baskets)  # copies: an iterator may refill one list
    while not last:
        parts: list[Any] = []
        due = time.monotonic() + _MOST_SECONDS
        while not last and len(parts) < BATCH_BASKETS // _PART and time.monotonic() < due:
            parts.append(lists.to_arrow(list(islice(baskets, _PART))))
            last = len(parts[-1]) < _PART
        yield lists.delivery(parts, LoadProgress(load, name, finished=last))


def _staged(member: Member, context: Context) -> Iterator[Delivery]:
    from miner.sources.staging.stage import Stage

    with closing(Stage(context)) as stage:
        stage.add(member)
        yield from stage.deliveries()


def _records(records: Iterator[Any], name: str, context: Context) -> Member:
    """Dicts are read as the JSON Lines that they would be written as."""
    from miner.formats.cursor import Cursor
    from miner.formats.json_lines import JsonLines
    from miner.formats.table.table import Table
    from miner.sources.staging.stage import Member

    chunks = []
    while part := list(islice(records, _AT_A_TIME)):
        lines = (json.dumps(record, default=_plain) + "\n" for record in part)
        chunks.append(("".join(lines).encode(), False))
    parser = JsonLines(Table(f"the {name}", context, {}, ragged=True), 0)
    cursor = Cursor(context.new_load(), name, context)
    return Member.of_text(parser, cursor, lambda _: iter([*chunks, (b"", True)]))


def _plain(value: Any) -> Any:
    return list(value) if hasattr(value, "__iter__") else str(value)
