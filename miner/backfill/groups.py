"""A worker reads a group of files in the ordinary way, and holds their baskets."""

from collections import Counter
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from miner.core.batch import Batch, Days, LoadProgress
from miner.core.periods import Calendar
from miner.core.sets import Array
from miner.errors import UsageError
from miner.formats.context import Context
from miner.options.input import Inputs
from miner.sources import streams
from miner.sources.files.read import read_files

_MOST_BYTES = 256 << 20  # of the files of one group
_HEAD_BYTES = 1024
_SAMPLE = 2000
_LATEST = 2000  # more than can ever be strays


class FileGroup(NamedTuple):
    paths: list[Path]
    #: Its loads get the ids after this.
    after_load: int


class Read(NamedTuple):
    batches: list[Batch]
    #: One a load, with all its rows.
    advances: list[LoadProgress]


class Summary(NamedTuple):
    advances: list[LoadProgress]
    labels: dict[str, str]
    baskets: int
    #: Evenly spaced among the sorted instants, with the first and the last.
    sample: Array
    latest: Array
    days: Days | None
    #: An instant in each period that holds data, of the calendars that were asked for.
    periods: Array


def divide(paths: list[Path], inputs: Inputs, workers: int) -> list[FileGroup]:
    """Runs of files of about one size.

    Files that begin alike stay together, as one may repeat or continue the other.
    """
    room = min(sum(path.stat().st_size for path in paths) / workers, _MOST_BYTES)
    runs: list[list[Path]] = []
    run_of: dict[bytes, list[Path]] = {}
    size = room
    for path in paths:
        with streams.open_bytes(path, None) as stream:
            head = stream.read(_HEAD_BYTES)
        if head not in run_of:
            if size >= room:
                runs, size = [*runs, []], 0
            run_of[head], size = runs[-1], size + path.stat().st_size
        run_of[head].append(path.resolve())
    starts = np.cumsum([0, *map(len, runs)]).tolist()
    return [FileGroup(run, start) for run, start in zip(runs, starts, strict=False)]


def read(group: FileGroup, inputs: Inputs, replacing: bool) -> Read:
    batches, advances = [], dict[int, LoadProgress]()
    context = Context(inputs, replace=replacing, _last_load=group.after_load)
    for delivery in read_files(group.paths, context):
        if len(delivery.batch):
            if delivery.batch.instants is None:
                raise UsageError(
                    f"{delivery.advances[0].source} has no times, which --scheduler needs"
                )
            batches.append(delivery.batch)
        for advance in delivery.advances:
            earlier = advances.get(advance.load, LoadProgress(0, ""))
            advances[advance.load] = replace(
                advance,
                rows=earlier.rows + advance.rows,
                dropped=Counter(earlier.dropped) + advance.dropped,
                bad_rows=[*earlier.bad_rows, *advance.bad_rows],
            )
    return Read(batches, list(advances.values()))


def summary(group: Read, calendars: list[Calendar]) -> Summary:
    parts = [batch.instants for batch in group.batches if batch.instants is not None]
    instants = np.sort(np.concatenate([np.empty(0, np.int64), *parts]))
    spaced = np.linspace(0, len(instants) - 1, min(len(instants), _SAMPLE)).astype(np.int64)
    labels = {name: label for batch in group.batches for name, label in batch.labels.items()}
    days = Days.concat([Days.of(batch) for batch in group.batches]) if group.batches else None
    firsts = [instants[np.unique(one.numbers(instants), return_index=True)[1]] for one in calendars]
    ends = instants[spaced], instants[-_LATEST:], days, np.concatenate(firsts)
    return Summary(group.advances, labels, len(instants), *ends)
