"""The kept baskets: written once, read back by `t` or by time, dropped when not needed."""

from __future__ import annotations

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
        self.hold(Batch(Sets.of()))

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
        """The `t` of each kept basket that was set aside after it got one, in order."""
        if "max_basket" not in self.stream.inputs:
            return np.empty(0, np.int64)
        return arrow.to_numpy(self.db.arrow("store/holes")["t"])

    def insert(self, batch: Batch, *, aside: bool = False, **columns: Any) -> None:
        """Stores baskets, with their `t`, their `arrived_after` or both; see `schema.baskets`."""
        if not len(batch):
            return
        columns |= {"item_ids": batch.baskets, "key": batch.keys, "load": batch.loads}
        columns |= {"instant": batch.instants}
        if batch.attributes is not None:
            columns["attributes"] = _each_once(batch.attributes)
        if batch.instants is not None:
            columns["time"] = self._local(batch.instants)
        rows = arrow.table(**{name: value for name, value in columns.items() if value is not None})
        self.db.insert(schema.baskets, rows, aside=aside)

    def _local(self, instants: Array) -> pa.Array:
        if "timezone" not in self.stream.inputs:
            return arrow.array(instants).view(pa.timestamp("us"))
        import pyarrow.compute as pc

        zoned = pa.timestamp("us", self.stream.timezone.key)
        return pc.local_timestamp(arrow.array(instants).view(zoned))

    def append(self, batch: Batch, retention: Retention) -> None:
        """Stores those of the newest baskets that are needed; the others are never written."""
        t = np.arange(self.stream.t - len(batch), self.stream.t) + 1
        needed = t > retention.after
        if batch.instants is not None:
            needed |= batch.instants >= retention.since
        self.insert(batch.take(needed), t=t[needed])
        if not needed.all():
            newest = None if batch.instants is None else int(batch.instants[~needed].max())
            self._note_dropped(int(t[~needed][-1]), newest)

    def count_unneeded(self, retention: Retention) -> int:
        return self.db.rows("store/unneeded_baskets", **retention._asdict())[0][0]

    def drop_unneeded(self, retention: Retention) -> None:
        _, t, instant = self.db.rows("store/unneeded_baskets", **retention._asdict())[0]
        if t is not None:
            self._note_dropped(t, instant)
            self.db.run("store/drop_baskets", **retention._asdict())
        if self.stream.set_aside:
            self.db.run("store/drop_set_aside", **retention._asdict())

    def _note_dropped(self, t: int, instant: int | None) -> None:
        stream = self.stream
        stream.kept_after = max(stream.kept_after, t)
        if instant is not None and (stream.kept_since is None or instant >= stream.kept_since):
            stream.kept_since = instant + 1


def _each_once(maps: pa.Array) -> pa.Array:
    """Maps that all have the same keys, as a dictionary. DuckDB takes long to check each map."""
    offsets = arrow.to_numpy(maps.offsets)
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
