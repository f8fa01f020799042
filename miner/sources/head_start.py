"""Reads the first of a new store's files on another core, while the store's code is loaded.

That saves a tenth of the time for a few million baskets. Only the command line can gain from it.
"""

from collections.abc import Generator, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from miner import sources
from miner.core.batch import Delivery
from miner.formats.context import Context
from miner.options.input import Inputs
from miner.options.monitor import Settings


class HeadStart(NamedTuple):
    """Files that are being read as if for an empty store. If it is not, they are read again."""

    paths: Sequence[str]
    context: Context
    deliveries: Iterator[Delivery]


@contextmanager
def reading(
    paths: Sequence[str], store: Path, inputs: Inputs, settings: Settings, **options: Any
) -> Generator[HeadStart]:
    from miner.kernels import cells, tokens

    context = Context(inputs, store=store, windows=[settings.window], **options)
    # Loading a kernel takes the GIL in many short turns, which is slow beside an import.
    tokens.tokenize(b"", " ")
    cells.count_lines(b"")
    with sources.reading(paths, context) as deliveries:
        yield HeadStart(paths, context, deliveries)
