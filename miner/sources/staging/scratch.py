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
from miner.core.batch import BATCH_BASKETS, BATCH_ITEMS, Batch
from miner.core.sets import Array, Sets
from miner.errors import InputError
from miner.formats import lists
from miner.formats.table import sandbox
from miner.formats.table.times import MOST_STRAYS
from miner.sources.staging.run import Run
from miner.sources.staging.sorter import Sorter

_FETCH_PARTS, _BATCH_PARTS = 1 << 16, BATCH_BASKETS
_TEXT = pa.large_string()
_ATTRIBUTES = pa.map_(_TEXT, _TEXT)


class Scratch:
    """A *part* is what one chunk of one source holds of a basket."""

    def __init__(self, *, replace: bool) -> None:
        self._replace, self._run = replace, Run()
        #: Takes over from the run at the first parts that are out of order.
        self._sorter: Sorter | None = None
        self._filled: set[str] = set()
        self._parts_of: Counter[int] = Counter()
        #: The latest instants of the parts, enough to tell any strays among them.
        self.latest: Array = np.empty(0, np.int64)

    @property
    def parts(self) -> int:
        return self._parts_of.total()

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
        if last_instants is not None:
            self.latest = np.sort(np.append(self.latest, last_instants))[-MOST_STRAYS - 1 :].copy()
        with self._explained():
            if self._sorter or not self._run.add(parts):
                self._sorting().add(parts)

    def _sorting(self) -> Sorter:
        if self._sorter is None:
            self._sorter = Sorter(replace=self._replace)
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
            furthest, shared = sorter.rows("furthest_apart"), sorter.rows("shared_baskets")
        for load, key, apart in furthest:
            basket_ids.check_times(sources[load], key, apart)
        for load, _, changed, key in shared:
            if not ("instant" in self._filled or self._replace):
                basket_ids.check_changes(sources[load], key, changed, self._parts_of[load])
        return {load: count for load, count, _, _ in shared}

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
        items, names = _unified(parts["items"].chunks)
        baskets = Sets(items.offsets[np.append(is_head, True)], items.items)
        starts, stops = (
            np.flatnonzero(np.diff(is_head, prepend=False, append=False)).reshape(-1, 2).T
        )

        def column(name: str) -> Any:
            """Of each basket's first part. A few slices are far quicker than a filter."""
            if name not in self._filled:
                return None
            if len(starts) > len(held) + 100:
                return parts[name].filter(arrow.array(is_head)).combine_chunks()
            runs = (parts[name][start:stop] for start, stop in zip(starts, stops, strict=True))
            return pa.concat_arrays([chunk for run in runs for chunk in run.chunks])

        instants = column("instant")
        return replace(
            lists.compacted(baskets, names),
            keys=column("key"),
            instants=None if instants is None else arrow.to_numpy(instants),
            attributes=column("attributes"),
            loads=arrow.to_numpy(column("load")),
        )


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
