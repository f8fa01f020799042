"""The kept baskets: written once, read back by `t` or by time, dropped when not needed."""

from __future__ import annotations

from contextlib import AbstractContextManager, nullcontext
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from miner.core import arrow
from miner.core.batch import Batch
from miner.core.periods import END_OF_TIME
from miner.core.piece import Piece
from miner.core.sets import Array, Sets
from miner.errors import StoreError
from miner.store import schema
from miner.store.database import Database
from miner.store.stream import Stream


class Retention(NamedTuple):
    """The baskets to keep: those with `t > after`, and those with `instant >= since`."""

    after: int = END_OF_TIME
    since: int = END_OF_TIME

    def __or__(self, other: Retention) -> Retention:
        return Retention(min(self.after, other.after), min(self.since, other.since))


class KeptBaskets:
    """Reads the stream: the arriving batch from memory, and what came before from the store."""

    def __init__(self, db: Database, stream: Stream) -> None:
        self.db, self.stream = db, stream
        #: Whether so many are being written and read back that they must not stay in the cache.
        self.in_bulk = False
        self.hold(Batch(Sets.of()))

    def passing_through(self) -> AbstractContextManager[None]:
        return self.db.frugally() if self.in_bulk else nullcontext()

    def hold(self, arriving: Batch) -> None:
        """Takes `arriving` for the newest baskets of the stream."""
        self._arriving, self._stored_to = arriving, self.stream.t - len(arriving)
        self._ahead, self._ahead_after = Piece.concat([]), 0

    def read(self, after: int, end: int) -> Piece:
        """A basket for each position in `(after, end]`. One that was set aside reads as empty."""
        split = self._stored_to
        stored = [self._stored(after, min(end, split))] if after < min(end, split) else []
        return Piece.concat([*stored, self._held(after, end)])

    def _held(self, after: int, end: int) -> Piece:
        start, stop = (max(position - self._stored_to, 0) for position in (after, end))
        instants = self._arriving.instants
        baskets = self._arriving.baskets.slice(start, max(start, stop))
        own = None if instants is None else instants[start:stop]
        return Piece.of(baskets, self._stored_to + start, own)

    def _stored(self, after: int, end: int) -> Piece:
        if not self._ahead_after <= after <= end <= self._ahead_after + len(self._ahead.t):
            # As many baskets leave a window as arrive, so the next ones will be asked for too.
            ahead = min(max(end, after + min(len(self._arriving), 250_000)), self._stored_to)
            with self.passing_through():
                rows = self.db.arrow("store/baskets_by_t", after=int(after), end=int(ahead))
            if len(rows) != ahead - after:
                raise StoreError(f"{self.db.path} lacks baskets that it should have kept")
            self._ahead, self._ahead_after = as_piece(rows), after
        return self._ahead.slice(after - self._ahead_after, end - self._ahead_after)

    def read_since(self, after: int, end: int, since: int) -> Piece:
        """The baskets in `(after, end]` that count, as far as their time is `since` or later."""
        held, split = self._held(after, end), min(end, self._stored_to)
        parts = [held.take(held.instants >= since)]
        if after < split:
            with self.passing_through():
                rows = self.db.arrow("store/baskets_by_time", after=after, end=split, since=since)
            parts.insert(0, as_piece(rows))
        return Piece.concat(parts)

    def read_corrected(self, after: int) -> Piece:
        """The baskets up to this position that count, and were corrected since it."""
        return as_piece(self.db.arrow("store/corrected_baskets", after=after))

    def times(self, since: int) -> tuple[Array, Array]:
        """The position and instant of each basket that counts from an instant on, in order."""
        rows = self.db.arrow("store/basket_times", since=since, end=self._stored_to)
        held = self._held(0, self.stream.t)
        t = np.append(arrow.to_numpy(rows["t"]), held.t[held.instants >= since])
        instants = np.append(arrow.to_numpy(rows["instant"]), held.instants[held.instants >= since])
        order = np.argsort(t, kind="stable")
        return t[order], instants[order]

    def holes(self) -> Array:
        """The `t` of each kept basket that was set aside or cancelled, in order."""
        return arrow.to_numpy(self.db.arrow("store/holes")["t"])

    def insert(self, batch: Batch, *, aside: bool = False, **columns: Any) -> None:
        """Stores baskets, with their `t`, their `arrived_after` or both; see `schema.baskets`."""
        if len(batch):
            with self.passing_through():
                self.db.insert(schema.baskets, self.as_rows(batch, **columns), aside=aside)

    def as_rows(self, batch: Batch, **columns: Any) -> pa.Table:
        """In the columns of `schema.baskets`, with these too. One that is None is left out."""
        own = {"item_ids": batch.baskets, "key": batch.keys, "load": batch.loads}
        own |= {"instant": batch.instants}
        if batch.attributes is not None and "attributes" not in columns:
            own["attributes"] = _each_once(batch.attributes)
        if batch.instants is not None and "time" not in columns:
            own["time"] = self._local(batch.instants)
        return arrow.table(**{name: v for name, v in (own | columns).items() if v is not None})

    def _local(self, instants: Array) -> pa.Array:
        if "timezone" not in self.stream.inputs:
            return arrow.array(instants).view(pa.timestamp("us"))
        import pyarrow.compute as pc

        zoned = pa.timestamp("us", self.stream.timezone.key)
        return pc.local_timestamp(arrow.array(instants).view(zoned))


def _each_once(maps: pa.Array) -> pa.Array:
    """As a dictionary, if they all have as many keys. DuckDB takes long to check each map."""
    offsets = arrow.to_numpy(maps.offsets)
    if maps.null_count or np.ptp(np.diff(offsets)):
        return maps
    values = maps.items[offsets[0] : offsets[-1]].dictionary_encode(null_encoding="encode")
    cells = arrow.to_numpy(values.indices).reshape(len(maps), -1)
    codes = cells[:, 0]
    for column in cells.T[1:]:
        pairs = arrow.array(codes.astype(np.int64) << 32 | column)
        codes = arrow.to_numpy(pairs.dictionary_encode().indices)
    examples = np.empty(codes.max() + 1, np.int64)
    examples[codes] = np.arange(len(maps))
    return pa.DictionaryArray.from_arrays(arrow.array(codes), maps.take(arrow.array(examples)))


def as_piece(rows: pa.Table) -> Piece:
    """From the columns `item_ids`, `t`, `arrived_after` and `instant`."""
    t, arrived, instants = (arrow.to_numpy(rows[c]) for c in ("t", "arrived_after", "instant"))
    return Piece(arrow.to_sets(rows["item_ids"]), t, arrived, instants, np.ones_like(t)).sorted()


def as_batch(rows: pa.Table) -> Batch:
    """From the columns `item_ids`, `key`, `instant`, `attributes`, `load` and `replaces`."""
    keys, instants, attributes = (
        None if rows[name].null_count == len(rows) else rows[name].combine_chunks()
        for name in ("key", "instant", "attributes")
    )
    return Batch(
        arrow.to_sets(rows["item_ids"]),
        keys=keys,
        instants=None if instants is None or instants.null_count else arrow.to_numpy(instants),
        attributes=attributes,
        loads=arrow.to_numpy(rows["load"]),
        replaces=arrow.to_numpy(rows["replaces"]),
    )
