"""Drops the baskets that are not needed, and remembers enough of them.

Each load knows how far its baskets are missing, so that no span without them is given as whole.
Their ids live on as hashes, so that none is counted again.
"""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from miner.core import arrow
from miner.core.batch import Batch
from miner.core.periods import END_OF_TIME
from miner.core.sets import Array
from miner.formats import sessions
from miner.kernels import lookup
from miner.store import schema
from miner.store.baskets import KeptBaskets, Retention
from miner.store.loads import Loads

NO_INSTANT = -END_OF_TIME
#: Ids that are remembered. Fewer do where baskets have times, as an older one is then too old.
_MOST_IDS, _MOST_TIMED_IDS = 20_000_000, 2_000_000
_AT_A_TIME = 1_000_000  # positions
_LARGEST_SIZE = 30_000


class Pin(NamedTuple):
    """Keeps what was needed before a load, when the stream ended at `end`."""

    load: int
    end: int
    retention: Retention


_NO_PIN = Pin(0, -1, Retention())


class Dropped(NamedTuple):
    """Baskets that are not kept. `t` is 0 for one that has none."""

    t: Array
    instants: Array
    loads: Array
    sizes: Array


class Dropping:
    def __init__(self, kept: KeptBaskets, loads: Loads) -> None:
        self._kept, self._db, self._stream, self._loads = kept, kept.db, kept.stream, loads

    def append(self, batch: Batch, retention: Retention, pins: Sequence[Pin]) -> None:
        """Stores those of the newest baskets that are needed; the others are never written."""
        t = np.arange(self._stream.t - len(batch), self._stream.t) + 1
        instants = _instants(batch)
        needed = (t > retention.after) | (instants >= retention.since)
        for _, end, earlier in pins:
            if len(t) and end >= t[0]:
                needed |= (t <= end) & ((t > earlier.after) | (instants >= earlier.since))
        self._kept.insert(batch.take(needed), t=t[needed])
        if not needed.all():
            assert batch.loads is not None
            keys = None if batch.keys is None else batch.keys.filter(arrow.array(~needed))
            columns = t, instants, batch.loads, t if keys is None else batch.baskets.sizes
            self._forget(Dropped(*(_masked(column, ~needed) for column in columns)), keys)

    def _on_unneeded(
        self, name: str, retention: Retention, pins: Sequence[Pin] = (), **more: int
    ) -> pa.Table:
        bounds = retention._asdict() | {"none": NO_INSTANT} | more
        for slot, (load, end, earlier) in enumerate([*pins, _NO_PIN, _NO_PIN][:2]):
            own = {"load": load, "end": end} | earlier._asdict()
            bounds |= {f"{name}{slot}": value for name, value in own.items()}
        return self._db.arrow(f"store/{name}", **bounds)

    def count_unneeded(self, retention: Retention) -> int:
        return sum(self._on_unneeded("unneeded_baskets", retention)["baskets"].to_pylist())

    def drop_unneeded(self, retention: Retention, pins: Sequence[Pin]) -> None:
        loads = retention.after and self._on_unneeded("unneeded_baskets", retention, pins)
        if not loads:
            return
        t, instants, numbers, _, numbered, keyed, lowest = map(arrow.to_numpy, loads.columns)
        if keyed.any():
            start = int(lowest[numbered > 0].min(initial=t.max()))
            ends = [-1, *range(start + _AT_A_TIME, int(t.max()), _AT_A_TIME), int(t.max())]
            for after, last in pairwise(ends):
                part = {"first": after + 1, "last": last}
                with self._kept.passing_through():
                    rows = self._on_unneeded("unneeded_ids", retention, pins, **part)
                if len(rows):
                    *columns, keys = rows.columns
                    self._forget(Dropped(*map(arrow.to_numpy, columns)), keys.combine_chunks())
        else:
            self.note_missing(Dropped(t, instants, numbers, t), numbered)
        self._on_unneeded("drop_baskets", retention, pins)

    def _forget(self, dropped: Dropped, keys: pa.Array | None) -> None:
        if keys is not None and self._stream.steps:
            dropped = self._forget_versions(dropped, keys)
        self.note_missing(dropped, dropped.t > 0)
        if keys is not None:
            self.remember(dropped, keys)

    def _forget_versions(self, dropped: Dropped, keys: pa.Array) -> Dropped:
        """Returns the same baskets, each with the load that brought it first."""
        incoming = arrow.table(row=np.arange(len(keys)), key=keys)
        if not len(found := self._db.arrow("store/dropped_versions", incoming=incoming)):
            return dropped
        self._db.run("store/drop_versions", incoming=incoming)
        rows, loads, is_first = map(arrow.to_numpy, found.columns)
        self.note_missing(Dropped(dropped.t[rows], dropped.instants[rows], loads, rows))
        firsts = dropped.loads.copy()
        firsts[rows[is_first]] = loads[is_first]
        return dropped._replace(loads=firsts)

    def note_missing(self, dropped: Dropped, added: Array | None = None) -> None:
        """`added` is, for each entry, how many positions go with it that its load added."""
        stream, unsorted = self._stream, (dropped.loads[1:] < dropped.loads[:-1]).any()
        order = np.argsort(dropped.loads) if unsorted else slice(None)
        t, instants, loads = (column[order] for column in dropped[:3])
        added = None if added is None else added[order]
        heads = np.append(0, np.flatnonzero(loads[1:] != loads[:-1]) + 1)[: len(loads)]
        for start, stop in zip(heads, [*heads[1:], len(loads)], strict=False):
            load = self._loads.edit(int(loads[start]))
            load.lost += 0 if added is None else int(added[start:stop].sum())
            load.lost_t = max(load.lost_t, int(t[start:stop].max()))
            stream.kept_after = max(stream.kept_after, load.lost_t)
            if (latest := int(instants[start:stop].max())) > NO_INSTANT:
                load.lost_instant = max(latest, load.lost_instant or NO_INSTANT)
                stream.kept_since = max(latest + 1, stream.kept_since or NO_INSTANT)

    def note_too_old(self, batch: Batch) -> None:
        """These were never counted, so they may come again."""
        assert batch.loads is not None
        nothing = np.zeros(len(batch), np.int64)
        self.note_missing(Dropped(nothing, _instants(batch), batch.loads, nothing))
        if batch.keys is not None and self._stream.steps:
            self._forget_versions(
                Dropped(nothing, _instants(batch), batch.loads, nothing), batch.keys
            )

    def _hashes(self, keys: pa.Array) -> Array:
        ids = sessions.ids(keys) if self._stream.session_gap else keys
        return lookup.hashes(*arrow.text_buffers(ids.fill_null(""))).view(np.int64)

    def remember(self, dropped: Dropped, keys: pa.Array) -> None:
        db, stream, timed = self._db, self._stream, dropped.instants > NO_INSTANT
        rows = arrow.table(
            hash=self._hashes(keys),
            t=dropped.t,
            instant=arrow.array(dropped.instants, timed),
            size=np.minimum(dropped.sizes, _LARGEST_SIZE),
            load=dropped.loads,
        ).filter(keys.is_valid())
        db.insert(schema.dropped_ids, rows)
        stream.dropped_ids += len(rows)
        most = _MOST_TIMED_IDS if timed.any() else _MOST_IDS
        if stream.dropped_ids > most + most // 4:
            (bounds,) = db.rows("store/dropped_ids_to_keep", share=most / stream.dropped_ids)
            stream.dropped_ids -= db.rows("store/trim_dropped_ids", **bounds._asdict())[0][0]
            if bounds.since is not None:
                stream.ids_since = max(bounds.since, stream.ids_since or NO_INSTANT)

    def recognise(self, keys: pa.Array) -> tuple[Array, Dropped]:
        """The indices of the keys that are those of dropped baskets, and those baskets."""
        if not self._stream.dropped_ids:
            return np.empty(0, np.int64), Dropped(*np.empty((4, 0), np.int64))
        incoming = arrow.table(row=np.arange(len(keys)), hash=self._hashes(keys))
        found = self._db.arrow("store/match_dropped_ids", incoming=incoming, none=NO_INSTANT)
        rows, *columns = (arrow.to_numpy(found[c]) for c in ("row", "t", "instant", "load", "size"))
        return rows, Dropped(*columns)


def _instants(batch: Batch) -> Array:
    return np.broadcast_to(NO_INSTANT, len(batch)) if batch.instants is None else batch.instants


def _masked(column: Array, mask: Array) -> Array:
    """Copies nothing if the mask is one run."""
    first, count = int(mask.argmax()), int(np.count_nonzero(mask))
    return column[first : first + count] if mask[first : first + count].all() else column[mask]
