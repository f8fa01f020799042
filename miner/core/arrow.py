"""NumPy to Arrow and back, through buffers.

`pyarrow.array` and `Array.to_numpy` import pandas where it is installed, which takes longer
than mining a million baskets.
"""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa

from miner.core.sets import Array, Sets


def array(values: Array, valid: Array | None = None) -> pa.Array:
    """Numbers or booleans, null where `valid` is false."""
    data = _bits(values) if values.dtype == bool else pa.py_buffer(np.ascontiguousarray(values))
    buffers = [None if valid is None else _bits(valid), data]
    return pa.Array.from_buffers(pa.from_numpy_dtype(values.dtype), len(values), buffers)


def _bits(flags: Array) -> pa.Buffer:
    return pa.py_buffer(np.packbits(flags, bitorder="little"))


class Texts(Sequence[str]):
    """A column of text that makes Python's strings only if they are asked for."""

    def __init__(self, column: pa.Array) -> None:
        self.column = column

    def __len__(self) -> int:
        return len(self.column)

    @cached_property
    def _listed(self) -> list[str]:
        return self.column.to_pylist()

    def __getitem__(self, index: Any) -> Any:
        return self._listed[index]

    def __iter__(self) -> Iterator[str]:
        return iter(self._listed)


def strings(texts: Sequence[str]) -> pa.Array:
    if isinstance(texts, Texts):
        return texts.column
    encoded = [text.encode() for text in texts]
    ends = np.cumsum([0, *map(len, encoded)], dtype=np.int64)
    buffers = [None, pa.py_buffer(ends), pa.py_buffer(b"".join(encoded))]
    return pa.Array.from_buffers(pa.large_string(), len(texts), buffers)


def lists(sets: Sets, values: pa.Array | None = None) -> pa.Array:
    """A list a set, of its ids or of `values`, which has an entry for each of `sets.flat`."""
    offsets = array(sets.offsets - sets.offsets[0])
    return pa.LargeListArray.from_arrays(offsets, array(sets.flat) if values is None else values)


def name_lists(sets: Sets, names: Sequence[str]) -> pa.Array:
    """A list a set, of its items' names, sorted."""
    used, ranked = sets.by_name(names)
    return lists(ranked, pa.DictionaryArray.from_arrays(array(ranked.flat), strings(used)))


def table(**columns: Any) -> pa.Table:
    """A table of NumPy arrays, `Sets` and Arrow arrays."""
    return pa.table({name: _column(values) for name, values in columns.items()})


def _column(values: Any) -> pa.Array:
    if isinstance(values, Sets):
        return lists(values)
    return array(values) if isinstance(values, np.ndarray) else values


def _whole(column: pa.Array | pa.ChunkedArray) -> pa.Array:
    if not isinstance(column, pa.ChunkedArray):
        return column
    return column.combine_chunks() if column.num_chunks else pa.nulls(0, column.type)


def to_numpy(column: pa.Array | pa.ChunkedArray) -> Array:
    """A writable copy of a column of numbers or booleans that has no nulls."""
    whole = _whole(column)
    if whole.type != pa.bool_():
        return np.from_dlpack(whole).copy()
    bits = np.unpackbits(np.frombuffer(whole.buffers()[1] or b"", np.uint8), bitorder="little")
    return bits[whole.offset : whole.offset + len(whole)].view(bool)


def text_buffers(texts: pa.Array) -> tuple[Array, Array]:
    """Where each text of a column without nulls begins, and one end; and the bytes of all."""
    large = texts.cast(pa.large_string())
    _, offsets, data = large.buffers()
    ends = np.frombuffer(offsets, np.int64)[large.offset : large.offset + len(large) + 1]
    return ends.copy(), np.frombuffer(data or b"", np.uint8).copy()


def to_sets(column: pa.Array | pa.ChunkedArray) -> Sets:
    """A column of lists of item ids."""
    chunks = column.chunks if isinstance(column, pa.ChunkedArray) else [column]
    if not (chunks := [chunk for chunk in chunks if len(chunk)]):
        return Sets.of()
    sizes = np.concatenate([np.diff(np.from_dlpack(chunk.offsets)) for chunk in chunks])
    return Sets.from_sizes(sizes, np.concatenate([np.from_dlpack(c.flatten()) for c in chunks]))


def release_memory() -> None:
    """Hands back what finished threads have freed, which others could not use."""
    pa.default_memory_pool().release_unused()
