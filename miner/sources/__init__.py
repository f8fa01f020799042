"""Bytes and resumable positions. A source yields deliveries, each of which is one commit."""

from __future__ import annotations

import glob
import os
from collections.abc import Generator, Iterator, Sequence
from contextlib import AbstractContextManager, closing
from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING, Any

from miner.errors import UsageError
from miner.sources.ahead import ReadAhead

if TYPE_CHECKING:
    from miner.core.batch import Delivery
    from miner.formats.context import Context


def kind_of(source: Any) -> str:
    """`path`, `kafka`, `object`, or `stdin`, which stands for any pipe."""
    if isinstance(source, str) and source == "-":
        return "stdin"
    if isinstance(source, str) and source.startswith("kafka://"):
        return "kafka"
    if not isinstance(source, str | os.PathLike):
        return "object"
    return "stdin" if Path(source).expanduser().is_fifo() else "path"


def check_kinds(sources: Sequence[Any], follow: bool, kafka_config: Any, scheduler: Any) -> None:
    """Refuses sources and options that do not go together."""
    kinds = {kind_of(source) for source in sources}
    if kafka_config and "kafka" not in kinds:
        raise UsageError("--kafka-config needs a source such as kafka://host:9092/topic")
    if scheduler and (follow or kinds - {"path"}):
        raise UsageError("--scheduler backfills from files; leave it out to read a live source")
    if follow and kinds != {"path"} and (len(sources) != 1 or "object" in kinds):
        raise UsageError("--follow takes files and folders, or one pipe, or one Kafka topic")


def check(
    sources: Sequence[str], store: Path, *, follow: bool, kafka_config: Any, scheduler: Any
) -> None:
    """Refuses what cannot be read, as far as that shows before a store is made for it."""
    from miner.sources.files import paths

    check_kinds(sources, follow, kafka_config, scheduler)
    for source in sources:
        if kind_of(source) == "path" and not (follow and glob.has_magic(source)):
            paths.Listing([source], store)
        elif kind_of(source) == "kafka":
            from miner.sources.kafka import client

            client.Address.parse(source)
            client.read_settings(kafka_config)
            client.library()


def reading(sources: Sequence[Any], context: Context) -> AbstractContextManager[Iterator[Delivery]]:
    """The deliveries, made ahead of their use. A caller's iterator stays on the caller's thread."""
    made = deliveries(sources, context)
    if "object" in map(kind_of, sources):
        return closing(made)
    return closing(ReadAhead(made, context.closed))


def deliveries(sources: Sequence[Any], context: Context) -> Generator[Delivery]:
    """Reads the sources in order. Paths that stand together are one group of files."""
    for kind, group in groupby(sources, kind_of):
        if context.stopping:
            return
        if kind == "path" and context.follow:
            from miner.sources.files import follow

            yield from follow.read(list(group), context)
        elif kind == "path":
            from miner.sources.files import paths
            from miner.sources.files.read import read_files

            found = paths.listed(list(group), context)
            yield from until_stopped(read_files(found.files, context, found.named), context)
        elif kind == "stdin":
            from miner.sources import stdin

            for source in group:
                yield from stdin.read(source, context)
        elif kind == "object":
            from miner.sources import python

            for source in group:
                yield from until_stopped(python.read(source, context), context)
        else:
            from miner.sources.kafka.read import read_topic

            for source in dict.fromkeys(group):
                yield from read_topic(source, context)


def until_stopped(made: Iterator[Delivery], context: Context) -> Generator[Delivery]:
    """For a source that can be left after any delivery."""
    while not context.stopping and (delivery := next(made, None)) is not None:
        yield delivery
