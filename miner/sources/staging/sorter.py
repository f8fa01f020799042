"""Sorts and merges the parts of baskets in a DuckDB of its own, on disk if need be."""

import tempfile
from collections.abc import Iterator
from typing import Any

import duckdb
import pyarrow as pa

from miner.core import arrow, resources
from miner.core.sets import Sets
from miner.core.vocabulary import Vocabulary

_MEMORY = "400MB"
_HELD_PARTS, _HELD_BYTES = 100_000, 12 << 20  # small files are written together


class Sorter:
    def __init__(self) -> None:
        self._held: list[pa.RecordBatch] = []
        self._vocabulary = Vocabulary()
        self._folder = tempfile.TemporaryDirectory(prefix="miner-")
        self._db = duckdb.connect(
            config={"memory_limit": _MEMORY, "temp_directory": self._folder.name}
        )
        self._db.execute("SET enable_progress_bar = false")
        self.rows("create_parts")

    def close(self) -> None:
        self._db.close()
        self._folder.cleanup()

    def add(self, parts: pa.RecordBatch) -> None:
        named = parts["items"]
        ids = self._vocabulary.encode(named.values.dictionary.to_pylist())
        codes = Sets(arrow.to_numpy(named.offsets), arrow.to_numpy(named.values.indices))
        item_ids = arrow.lists(codes.renumbered(ids, in_place=True))
        self._held.append(parts.drop_columns("items").append_column("item_ids", item_ids))
        size = sum(held.nbytes for held in self._held)
        if sum(map(len, self._held)) >= _HELD_PARTS or size >= _HELD_BYTES:
            self._write()

    def _write(self) -> None:
        if self._held:
            held, self._held = pa.Table.from_batches(self._held).combine_chunks(), []
            self._db.register("held", held)
            self._db.execute("INSERT INTO parts BY NAME FROM held")
            self._db.unregister("held")

    def rows(self, statement: str, **parameters: Any) -> list[tuple[Any, ...]]:
        """Runs a statement of `sql/inputs/`."""
        self._write()
        return self._db.execute(resources.sql(f"inputs/{statement}"), parameters).fetchall()

    def sorted(self, at_a_time: int, *, timed: bool) -> Iterator[pa.RecordBatch]:
        """The parts in order. Those of one basket stand together, and have the same `basket`."""
        parameters = {"timed": timed}
        query = resources.sql("inputs/sorted_parts")
        names = arrow.strings(self._vocabulary.names)
        for parts in self._db.sql(query, params=parameters).to_arrow_reader(at_a_time):
            ids = parts["item_ids"]
            named = pa.DictionaryArray.from_arrays(ids.values, names, safe=False)
            yield parts.append_column("items", pa.ListArray.from_arrays(ids.offsets, named))
