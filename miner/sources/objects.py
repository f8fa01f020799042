"""Python objects: an iterable of baskets."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import islice
from typing import Any

from miner.batch import Delivery, Mark
from miner.errors import InputError
from miner.formats import lists
from miner.sources.context import Context

_AT_A_TIME = 250_000


def read(source: Any, context: Context) -> Iterator[Delivery]:
    if not hasattr(source, "__iter__"):
        raise InputError(
            f"cannot ingest a {type(source).__name__}; give a path, a table or baskets"
        )
    load, baskets, last = context.new_load(), iter(source), False
    while not last:
        part = list(map(lists.checked, islice(baskets, _AT_A_TIME)))
        batch, last = lists.from_python(part), len(part) < _AT_A_TIME
        mark = Mark(load, type(source).__name__, {}, last, "Python baskets", len(part))
        yield Delivery(batch.take(batch.baskets.sizes > 0), [mark])
