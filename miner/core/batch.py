"""What sources hand to the engine: baskets, and how far each load has got with them."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from miner.core import arrow
from miner.core.periods import DAY
from miner.core.sets import Array, Sets

#: A source delivers at most about this many baskets, or items, at a time.
BATCH_BASKETS = 1_000_000
BATCH_ITEMS = 12_000_000

#: The line number (if known), cause and text of a row that cannot be read.
BadRow = tuple[int | None, str, str]
_COLUMNS = ("keys", "instants", "last_instants", "attributes", "loads", "replaces")


@dataclass(frozen=True)
class Batch:
    """Baskets in order of arrival. Each optional column has an entry for every basket."""

    baskets: Sets
    #: The distinct names that the ids in `baskets` stand for.
    names: Sequence[str] = ()
    #: Text, distinct within a batch.
    keys: pa.Array | None = None
    #: int64 microseconds since 1970, UTC.
    instants: Array | None = None
    #: A map of text to text.
    attributes: pa.Array | None = None
    #: int64 ids of loads. Without it the baskets belong to the delivery's only load.
    loads: Array | None = None
    #: What to show for an item, by name.
    labels: dict[str, str] = field(default_factory=dict)
    #: Where a basket's rows may differ in time, the latest; `instants` has the earliest.
    last_instants: Array | None = None
    #: Whether it replaces a stored basket with the same key, where it would be merged.
    replaces: Array | None = None
    #: For the keys that several loads have brought, what each brought, a key's in order.
    parts: Batch | None = None
    #: The `key` of each basket whose rows all failed the filters under `--replace`, and its `load`.
    cancelled: pa.Table | None = None

    def __len__(self) -> int:
        return len(self.baskets)

    def take(self, mask: Array) -> Batch:
        """The baskets where `mask` is true."""
        rows = np.flatnonzero(mask)
        if len(rows) == len(self):
            return self
        if len(rows) and rows[-1] - rows[0] == len(rows) - 1:
            return self.slice(int(rows[0]), int(rows[-1]) + 1)
        return self.at(rows)

    def at(self, rows: Array) -> Batch:
        """The baskets at these indices."""
        return self._pick(
            self.baskets.take(rows),
            lambda column: column.take(
                rows if isinstance(column, np.ndarray) else arrow.array(rows)
            ),
        )

    def slice(self, start: int, stop: int) -> Batch:
        return self._pick(self.baskets.slice(start, stop), lambda column: column[start:stop])

    def _pick(self, baskets: Sets, pick: Any) -> Batch:
        columns = {name: getattr(self, name) for name in _COLUMNS}
        picked = {name: pick(column) for name, column in columns.items() if column is not None}
        return replace(self, baskets=baskets, **picked)

    def count_by_load(self, mask: Array | None = None) -> Counter[int]:
        """How many baskets each load has, of those where `mask` is true."""
        assert self.loads is not None
        loads = self.loads if mask is None else self.loads[mask]
        if not len(loads):
            return Counter()
        if loads.strides == (0,):  # one load, broadcast
            return Counter({int(loads[0]): len(loads)})
        lowest = int(loads.min())
        return +Counter(dict(enumerate(np.bincount(loads - lowest).tolist(), lowest)))

    def without(self, excluded: Sequence[str]) -> Batch:
        """The same baskets less these items; a basket may end up empty."""
        unwanted = set(excluded)
        if not unwanted or unwanted.isdisjoint(self.names):
            return self
        wanted = np.array([name not in unwanted for name in self.names])
        return self.with_items(lambda baskets: baskets.keep_items(wanted[baskets.flat]))

    def with_items(self, change: Callable[[Sets], Sets]) -> Batch:
        """With a change to the items of its baskets, and of their parts."""
        parts = self.parts and self.parts.with_items(change)
        return replace(self, baskets=change(self.baskets), parts=parts)

    @staticmethod
    def concat(batches: Sequence[Batch]) -> Batch:
        """Of batches whose ids stand for the same names. Where one lacks a column, it is empty."""
        batches = [batch for batch in batches if len(batch)] or batches[:1]
        columns: dict[str, Any] = {}
        for name in _COLUMNS:
            own = [getattr(batch, name) for batch in batches]
            if isinstance(known := next((c for c in own if c is not None), None), pa.Array):
                columns[name] = pa.concat_arrays([
                    pa.nulls(len(batch), known.type) if column is None else column.cast(known.type)
                    for batch, column in zip(batches, own, strict=True)
                ])  # fmt: skip
            elif all(column is not None for column in own):
                columns[name] = np.concatenate(own)
        return Batch(Sets.concat([batch.baskets for batch in batches]), **columns)


@dataclass(frozen=True)
class LoadProgress:
    """One load's progress, committed together with the baskets that it covers."""

    load: int
    source: str
    #: Where to go on from, in whatever JSON the source likes.
    position: dict[str, Any] = field(default_factory=dict)
    finished: bool = False
    shape: str | None = None
    #: Rows read since the last commit.
    rows: int = 0
    #: Rows dropped since the last commit, by cause.
    dropped: Counter[str] = field(default_factory=Counter)
    #: The rows skipped since the last commit.
    bad_rows: Sequence[BadRow] = ()
    #: The first load of the same file, if this one goes on from an earlier one.
    origin: int | None = None
    #: Earlier loads to take back and forget before this commit: they read a half-copied file.
    withdraws: Sequence[int] = ()


class Days(NamedTuple):
    """The dates of some tables. An entry for each day of each load, in order of time."""

    #: The day's latest instant, and how many baskets it has.
    instants: Array
    counts: Array
    loads: Array

    @staticmethod
    def of(batch: Batch) -> Days:
        assert batch.instants is not None and batch.loads is not None
        return Days(batch.instants, np.ones(len(batch), np.int64), batch.loads).summed()

    @staticmethod
    def concat(parts: Sequence[Days]) -> Days:
        return Days(*map(np.concatenate, zip(*parts, strict=True))).summed()

    def summed(self) -> Days:
        codes = (self.instants // DAY << 32) + self.loads
        order = slice(None) if (codes[1:] >= codes[:-1]).all() else np.argsort(codes)
        heads = np.flatnonzero(np.diff(codes[order], prepend=codes.min() - 1))
        latest = np.maximum.reduceat(self.instants[order], heads)
        days = Days(latest, np.add.reduceat(self.counts[order], heads), self.loads[order][heads])
        return Days(*(column[np.argsort(latest)] for column in days))


@dataclass(frozen=True)
class Delivery:
    """What a source hands over at a time. As a rule it is one commit."""

    batch: Batch
    advances: Sequence[LoadProgress]
    #: Baskets replace stored ones with the same key, where they would be merged.
    replace: bool = False
    #: The load whose last basket was cut short, if the first basket here is its full form.
    amends: int | None = None
    #: The share of the whole command's input that is read by now, where that is known.
    progress: float | None = None
    #: Whether the next delivery is at hand and has none of these ids, so they may share a commit.
    continued: bool = False
    #: For tables that were read whole before any delivery: the dates of them all, if they have any.
    days: Days | None = None
