"""Holds the parts of baskets, on disk if need be, and gives back whole baskets in order."""

import tempfile
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from itertools import groupby
from typing import Any

import duckdb
import numpy as np
import pyarrow as pa

from miner.core import arrow, basket_ids
from miner.core.batch import BATCH_BASKETS, BATCH_ITEMS, Batch, Days
from miner.core.sets import Sets
from miner.errors import InputError
from miner.formats import folding, lists
from miner.formats.table import sandbox
from miner.sources.staging.run import Run
from miner.sources.staging.sorter import Sorter

_FETCH_PARTS, _BATCH_PARTS = 1 << 16, BATCH_BASKETS
_TEXT = pa.large_string()
_ATTRIBUTES = pa.map_(_TEXT, _TEXT)


class Scratch:
    """A *part* is what one chunk of one source holds of a basket."""

    def __init__(self, *, replace: bool, sessions: bool = False) -> None:
        self._replace, self._sessions, self._run = replace, sessions, Run()
        #: Takes over from the run at the first parts that are out of order.
        self._sorter: Sorter | None = None
        self._filled: set[str] = set()
        self._parts_of: Counter[int] = Counter()
        self._days: list[Days] = []

    @property
    def parts(self) -> int:
        return self._parts_of.total()

    @property
    def days(self) -> Days | None:
        return Days.concat(self._days) if self._days else None

    def close(self) -> None:
        self._run.close()
        if self._sorter:
            self._sorter.close()

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except (duckdb.IOException, duckdb.OutOfMemoryException, OSError) as error:
            reason = sandbox.reason(error) if isinstance(error, duckdb.Error) else error.strerror
            raise InputError(
                f"cannot sort the rows in {tempfile.gettempdir()}: {reason}; set TMPDIR to a "
                "folder with more room, or load fewer files at a time"
            ) from None

    def add(self, batch: Batch, load: int | None = None) -> None:
        """`load` is that of a batch which does not name its baskets' loads."""
        if not len(batch):
            return
        if batch.loads is None:
            batch = replace(batch, loads=np.broadcast_to(load or 0, len(batch)))
        last_instants = batch.instants if batch.last_instants is None else batch.last_instants
        named = pa.DictionaryArray.from_arrays(
            arrow.array(batch.baskets.flat), arrow.strings(batch.names), safe=False
        )
        columns = {
            "place": self.parts + np.arange(len(batch)),
            "load": batch.loads,
            "key": None if batch.keys is None else batch.keys.cast(_TEXT),
            "instant": batch.instants,
            "last_instant": last_instants,
            "items": arrow.lists(batch.baskets, named),
            "attributes": None if batch.attributes is None else batch.attributes.cast(_ATTRIBUTES),
        }
        (parts,) = arrow.table(**{n: v for n, v in columns.items() if v is not None}).to_batches()
        self._filled |= set(parts.column_names)
        self._parts_of += batch.count_by_load()
        if batch.instants is not None:
            self._days.append(Days.of(batch))
        with self._explained():
            if self._sorter or not self._run.add(parts):
                self._sorting().add(parts)

    def _sorting(self) -> Sorter:
        if self._sorter is None:
            self._sorter = Sorter()
            for parts in self._run.parts():
                self._sorter.add(parts)
        return self._sorter

    def merge(self, sources: Mapping[int, str]) -> dict[int, int]:
        """Call it once every part is in. Refuses ids that stand for several baskets.

        `sources` names each load. Returns how many baskets each shares with an earlier one.
        """
        if not (self._sorter or self._run.may_repeat_ids()):
            return {}
        with self._explained():
            sorter = self._sorting()
            sorter.rows("find_split", replace=self._replace)
            furthest = sorter.rows("furthest_apart")
            shared = sorter.rows("shared_baskets", pause=basket_ids.LONGEST_PAUSE)
        for load, key, apart in furthest if not self._sessions else ():
            basket_ids.check_times(sources[load], key, apart)
        for load, count, changed, strangers, key in shared:
            if self._replace or self._sessions:
                break
            if "instant" in self._filled:
                basket_ids.check_strangers(
                    sources[load], key, strangers, count, self._parts_of[load]
                )
            else:
                basket_ids.check_changes(sources[load], key, changed, self._parts_of[load])
        return {load: count for load, count, *_ in shared}

    def batches(self) -> Iterator[Batch]:
        """The same parts always give the same baskets in the same order."""
        held: list[pa.RecordBatch] = []
        count = items = 0
        with self._explained():
            ordered = self._run.sorted(_FETCH_PARTS)
            if self._sorter:
                ordered = self._sorter.sorted(_FETCH_PARTS, timed="instant" in self._filled)
            for part in ordered:
                if count >= _BATCH_PARTS or items >= BATCH_ITEMS // 2:
                    baskets = arrow.to_numpy(part["basket"])
                    cut = int((baskets != held[-1]["basket"][-1].as_py()).argmax())
                    if baskets[cut] != held[-1]["basket"][-1].as_py():
                        yield self._merged([*held, part[:cut]])
                        held, part, count, items = [], part[cut:], 0, 0
                held.append(part)
                count, items = count + len(part), items + len(part["items"].flatten())
        if held:
            yield self._merged(held)

    def _merged(self, held: list[pa.RecordBatch]) -> Batch:
        parts = pa.Table.from_batches(held)
        is_head = np.diff(arrow.to_numpy(parts["basket"]), prepend=-1) != 0
        loads, timed = arrow.to_numpy(parts["load"]), "instant" in self._filled
        begins = is_head | (np.diff(loads, prepend=0) != 0)
        items, names = _unified(parts["items"].chunks)
        baskets = Sets(items.offsets[np.append(begins, True)], items.items)
        starts, stops = (
            np.flatnonzero(np.diff(begins, prepend=False, append=False)).reshape(-1, 2).T
        )

        def column(name: str) -> Any:
            """Of each load's first part of a basket. A few slices are far quicker than a filter."""
            if name not in self._filled:
                return None
            if len(starts) > len(held) + 100:
                return parts[name].filter(arrow.array(begins)).combine_chunks()
            runs = (parts[name][start:stop] for start, stop in zip(starts, stops, strict=True))
            return pa.concat_arrays([chunk for run in runs for chunk in run.chunks])

        dating, firsts = np.maximum if self._sessions else np.minimum, np.flatnonzero(begins)
        by_load = replace(
            lists.compacted(baskets, names),
            keys=column("key"),
            instants=dating.reduceat(arrow.to_numpy(parts["instant"]), firsts) if timed else None,
            attributes=column("attributes"),
            loads=loads[begins],
            replaces=np.full(len(firsts), self._replace),
        )
        return folding.fold(by_load, is_head[begins], sessions=self._sessions)


def _unified(columns: list[pa.Array]) -> tuple[Sets, arrow.Texts]:
    """Lists of names as one sequence of sets. Neighbouring columns often share a dictionary."""
    columns = [column for column in columns if len(column)]
    runs = groupby(columns, lambda column: _identity(column.values.dictionary))
    groups = [list(group) for _, group in runs]
    dictionaries = [group[0].values.dictionary for group in groups]
    coded = pa.concat_arrays(dictionaries).dictionary_encode()
    new_ids = np.split(arrow.to_numpy(coded.indices), np.cumsum(list(map(len, dictionaries))))
    sizes = np.concatenate([np.diff(arrow.to_numpy(column.offsets)) for column in columns])
    items = [
        np.take(ids, arrow.to_numpy(column.flatten().indices), mode="wrap")
        for ids, group in zip(new_ids, groups, strict=False)
        for column in group
    ]
    return Sets.from_sizes(sizes, np.concatenate(items)), arrow.Texts(coded.dictionary)


def _identity(texts: pa.Array) -> tuple[int, int, int]:
    return texts.buffers()[1].address, texts.offset, len(texts)
