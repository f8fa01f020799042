"""Bytes and resumable positions. A source yields deliveries, each of which is one commit."""

from __future__ import annotations

import os
from collections.abc import Generator, Sequence
from itertools import groupby
from typing import TYPE_CHECKING, Any

from miner.errors import UsageError

if TYPE_CHECKING:
    from miner.batch import Delivery
    from miner.sources.context import Context


def kind_of(source: Any) -> str:
    if isinstance(source, str) and source == "-":
        return "stdin"
    if isinstance(source, str) and source.startswith("kafka://"):
        return "kafka"
    return "path" if isinstance(source, str | os.PathLike) else "object"


def deliveries(sources: Sequence[Any], context: Context) -> Generator[Delivery]:
    """Reads the sources in order. Paths that stand together are one group of files."""
    for kind, group in groupby(sources, kind_of):
        if kind == "path":
            from miner.sources import files, paths

            yield from files.read(paths.expand(list(group), context.store), context)
        elif kind == "stdin":
            from miner.sources import stdin

            yield from stdin.read(context)
        elif kind == "object":
            from miner.sources import objects

            for source in group:
                yield from objects.read(source, context)
        else:
            raise UsageError(f"cannot read from {kind}")
