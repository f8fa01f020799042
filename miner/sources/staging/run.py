"""Holds parts of baskets for as long as they come grouped and in order, and so need no sorting."""

import tempfile
from collections.abc import Iterator
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from miner.core import arrow
from miner.core.basket_ids import LONGEST_VISIT
from miner.core.sets import Array
from miner.kernels import lookup

_HELD_BYTES = 64 << 20  # more go to a temporary file
_PACKED = pa.ipc.IpcWriteOptions(compression="lz4", use_threads=False)


class Run:
    """The order is that of `sql/inputs/sorted_parts.sql`. A basket may go on in the next parts."""

    def __init__(self) -> None:
        self._held: list[pa.RecordBatch] = []
        self._bytes = 0
        self._file: Any = None
        self._writer: Any = None
        #: For each batch of parts, whether its first goes on from the one before.
        self._goes_on: list[bool] = []
        #: The last part so far, and the earliest instant of its basket.
        self._last: dict[str, Any] = {}
        self._began = 0
        self._hashes: list[Array] = []

    def close(self) -> None:
        if self._file:
            self._file.close()

    def add(self, parts: pa.RecordBatch) -> bool:
        """False, and nothing is added, unless the parts go on in order."""
        marks = parts.select([c for c in parts.column_names if c not in ("items", "attributes")])
        (first,), (last,), prior = marks[:1].to_pylist(), marks[-1:].to_pylist(), self._last
        goes_on = "key" in prior and all(prior[name] == first[name] for name in ("key", "load"))
        if "instant" in first:
            began = self._began if goes_on else first["instant"]
            if not _in_order(parts) or first["last_instant"] - began > LONGEST_VISIT:
                return False
            if prior and _rank(first) < _rank(prior):
                return False
            self._began = began if len(parts) == 1 else last["instant"]
        if "key" in first:
            self._hashes.append(lookup.hashes(*arrow.text_buffers(parts["key"]))[goes_on:])
        self._last = last
        self._goes_on.append(goes_on)
        self._hold(parts)
        return True

    def _hold(self, parts: pa.RecordBatch) -> None:
        self._bytes += parts.nbytes
        if self._bytes <= _HELD_BYTES:
            self._held.append(parts)
            return
        if self._writer is None:
            self._file = tempfile.TemporaryFile(prefix="miner-")  # noqa: SIM115
            self._writer = pa.ipc.new_stream(self._file, parts.schema, options=_PACKED)
        self._writer.write_batch(parts)

    def may_repeat_ids(self) -> bool:
        """Call it once, when every part is in."""
        hashes, self._hashes = np.concatenate([np.empty(0, np.uint64), *self._hashes]), []
        hashes.sort()
        return bool((hashes[1:] == hashes[:-1]).any())

    def parts(self) -> Iterator[pa.RecordBatch]:
        """Gives up the parts as they came."""
        while self._held:
            yield self._held.pop(0)
        if self._writer:
            self._writer.close()
            self._file.seek(0)
            yield from pa.ipc.open_stream(self._file)

    def sorted(self, at_a_time: int) -> Iterator[pa.RecordBatch]:
        """The same, with a column `basket` that the parts of one basket share."""
        newest = -1
        for parts, goes_on in zip(self.parts(), self._goes_on, strict=True):
            baskets = newest + (not goes_on) + np.arange(len(parts))
            parts, newest = parts.append_column("basket", arrow.array(baskets)), baskets[-1]
            yield from (parts[at : at + at_a_time] for at in range(0, len(parts), at_a_time))


def _rank(part: dict[str, Any]) -> tuple[int, int, bytes]:
    key = part.get("key", "").encode()
    return part["instant"], len(key), key


def _in_order(parts: pa.RecordBatch) -> bool:
    """Whether they are in order of time and id, and none lasts too long to be one basket."""
    instants = arrow.to_numpy(parts["instant"])
    steps, lengths = np.diff(instants), arrow.to_numpy(parts["last_instant"]) - instants
    if (steps < 0).any() or lengths.max() > LONGEST_VISIT:
        return False
    if "key" not in parts.column_names:
        return True
    keys = parts["key"]
    growth = np.diff(arrow.to_numpy(pc.binary_length(keys)))
    rises = (growth > 0) | ((growth == 0) & arrow.to_numpy(pc.less(keys[:-1], keys[1:])))
    return bool((rises | (steps > 0)).all())
