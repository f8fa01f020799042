"""Holds the parts of baskets, on disk if need be, and gives back whole baskets in order."""

import tempfile
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import duckdb
import numpy as np
import pyarrow as pa

from miner.core import arrow, basket_ids, resources
from miner.core.batch import BATCH_BASKETS, BATCH_ITEMS, Batch
from miner.core.sets import Array, Sets
from miner.core.vocabulary import Vocabulary
from miner.errors import InputError
from miner.formats import lists
from miner.formats.table import sandbox

_MEMORY = "400MB"
_FETCH_PARTS, _BATCH_PARTS = 1 << 15, BATCH_BASKETS
_HELD_PARTS = 100_000  # small files are written together


class Scratch:
    def __init__(self, *, replace: bool) -> None:
        self._replace = replace
        self._folder = tempfile.TemporaryDirectory(prefix="miner-")
        self._db = duckdb.connect(
            config={"memory_limit": _MEMORY, "temp_directory": self._folder.name}
        )
        self._db.execute("SET enable_progress_bar = false")
        self.clear()

    def close(self) -> None:
        self._db.close()
        self._folder.cleanup()

    def clear(self) -> None:
        self._vocabulary, self.parts = Vocabulary(), 0
        self._held: list[pa.Table] = []
        self._parts_of: Counter[int] = Counter()
        self._filled: set[str] = set()
        self.rows("create_parts")

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except (duckdb.IOException, duckdb.OutOfMemoryException) as error:
            raise InputError(
                f"cannot sort the rows in {tempfile.gettempdir()}: {sandbox.reason(error)}; set "
                "TMPDIR to a folder with more room, or load fewer files at a time"
            ) from None

    def rows(self, statement: str, **parameters: Any) -> list[tuple[Any, ...]]:
        """Runs a statement of `sql/inputs/`."""
        self._write()
        with self._explained():
            return self._db.execute(resources.sql(f"inputs/{statement}"), parameters).fetchall()

    def add(self, batch: Batch, load: int | None = None) -> None:
        """`load` is that of a batch which does not name its baskets' loads."""
        if not len(batch):
            return
        loads = np.full(len(batch), load) if batch.loads is None else batch.loads
        self._parts_of += replace(batch, loads=loads).count_by_load()
        columns = {
            "place": self.parts + np.arange(len(batch)),
            "load": loads,
            "key": batch.keys,
            "instant": batch.instants,
            "last_instant": batch.instants if batch.last_instants is None else batch.last_instants,
            "item_ids": batch.baskets.renumbered(self._vocabulary.encode(batch.names)),
            "attributes": batch.attributes,
        }
        self._held.append(arrow.table(**{n: v for n, v in columns.items() if v is not None}))
        self._filled |= set(self._held[-1].column_names)
        self.parts += len(batch)
        items = sum(table.nbytes for table in self._held) // 4
        if sum(map(len, self._held)) >= _HELD_PARTS or items >= BATCH_ITEMS // 4:
            self._write()

    def _write(self) -> None:
        if self._held:
            held, self._held = pa.concat_tables(self._held).combine_chunks(), []
            with self._explained():
                self._db.register("held", held)
                self._db.execute("INSERT INTO parts BY NAME FROM held")
                self._db.unregister("held")

    def merge(self, sources: Mapping[int, str]) -> dict[int, int]:
        """Call it once every part is in. Refuses ids that stand for several baskets.

        `sources` names each load. Returns how many baskets each shares with an earlier one.
        """
        self.rows("find_split", replace=self._replace)
        for load, key, apart in self.rows("furthest_apart"):
            basket_ids.check_times(sources[load], key, apart)
        shared = self.rows("shared_baskets")
        for load, _, changed, key in shared:
            if not ("instant" in self._filled or self._replace):
                basket_ids.check_changes(sources[load], key, changed, self._parts_of[load])
        return {load: count for load, count, _, _ in shared}

    def batches(self) -> Iterator[Batch]:
        """The same parts always give the same baskets in the same order."""
        parameters = {"replace": self._replace, "timed": "instant" in self._filled}
        held: list[pa.RecordBatch] = []
        with self._explained():
            result = self._db.sql(resources.sql("inputs/sorted_parts"), params=parameters)
            for part in result.to_arrow_reader(_FETCH_PARTS):
                items = sum(len(earlier["item_ids"].values) for earlier in held)
                if sum(map(len, held)) >= _BATCH_PARTS or items >= BATCH_ITEMS // 2:
                    baskets = arrow.to_numpy(part["basket"])
                    cut = int((baskets != held[-1]["basket"][-1].as_py()).argmax())
                    if baskets[cut] != held[-1]["basket"][-1].as_py():
                        yield self._merged([*held, part[:cut]])
                        held, part = [], part[cut:]
                held.append(part)
        if held:
            yield self._merged(held)

    def _merged(self, held: list[pa.RecordBatch]) -> Batch:
        parts = pa.Table.from_batches(held)
        basket = arrow.to_numpy(parts["basket"])
        heads: Array = np.flatnonzero(np.append(True, basket[1:] != basket[:-1]))
        items = arrow.to_sets(parts["item_ids"])
        baskets = Sets(items.offsets[np.append(heads, len(parts))], items.items)
        first = parts.drop_columns("item_ids").take(arrow.array(heads))

        def column(name: str) -> Any:
            return first[name].combine_chunks() if name in self._filled else None

        return replace(
            lists.compacted(baskets, self._vocabulary.names),
            keys=column("key"),
            instants=arrow.to_numpy(first["earliest"]) if "instant" in self._filled else None,
            attributes=column("attributes"),
            loads=arrow.to_numpy(first["load"]),
        )
