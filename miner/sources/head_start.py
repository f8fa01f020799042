"""Reads the first of a new store's files on another core, while the store's code is loaded."""

from __future__ import annotations

from collections.abc import Generator, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from miner import sources
from miner.core.batch import Delivery
from miner.formats.context import Context
from miner.kernels import cells, tokens
from miner.options.input import Inputs
from miner.options.monitor import Settings


class HeadStart(NamedTuple):
    """Of use only if the store turns out to have no loads, and these windows."""

    context: Context
    deliveries: Iterator[Delivery]


@contextmanager
def reading(
    paths: Sequence[str], store: Path, inputs: Inputs, settings: Settings, **manner: Any
) -> Generator[HeadStart]:
    context = Context(inputs, store=store, windows=[settings.window], **manner)
    # Loading a kernel takes the GIL in many short turns, which is slow beside an import.
    tokens.tokenize(b"", " ")
    cells.count_lines(b"")
    with sources.reading(paths, context) as deliveries:
        yield HeadStart(context, deliveries)
