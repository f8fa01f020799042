"""Sorts arriving baskets into new ones, repeats, corrections, and those that do not count."""

from __future__ import annotations

from collections import Counter, defaultdict
from dataclasses import replace

import numpy as np
import pyarrow as pa

from miner import arrow
from miner.batch import Batch, Delivery
from miner.errors import InputError
from miner.periods import HOUR
from miner.sets import Array
from miner.store.kept import Kept
from miner.store.loads import Load

ALREADY_LOADED, TOO_OLD = "baskets already loaded", "baskets too old"
MERGED, REPLACED = "baskets merged with stored ones", "baskets that replaced stored ones"
SET_ASIDE = "baskets over --max-basket"
_LONGEST_VISIT = 6 * HOUR
_TWO_COLUMNS = "if the numbers start again each day or in each shop, give --basket two columns"


class Intake:
    """One batch's way into the store. Each step takes out the baskets that it has dealt with."""

    def __init__(self, kept: Kept, batch: Batch) -> None:
        self._kept, self._db, self._stream = kept, kept.db, kept.stream
        self._largest = self._stream.inputs.get("max_basket")
        #: The baskets that are left; in the end, those that get the next `t`.
        self.batch = batch
        #: By load, how many baskets did not get a `t` of their own, by cause.
        self.dropped: dict[int, Counter[str]] = defaultdict(Counter)
        #: How many baskets that had a `t` have changed.
        self.corrected = 0
        #: Whether the batch's last basket was set aside.
        self.ends_aside = False

    def _note(self, mask: Array, cause: str) -> None:
        for load, count in count_by_load(self.batch, mask).items():
            self.dropped[load][cause] += count

    def _too_large(self, batch: Batch) -> Array:
        return batch.baskets.sizes > (self._largest or np.inf)

    def amend_last(self, load: Load) -> None:
        """The first basket is the full form of the load's last one."""
        first = self.batch.slice(0, 1)
        if load.last_t is not None:
            items, aside = first.baskets.flat.tolist(), bool(self._too_large(first)[0])
            self._db.run("store/amend_basket", t=load.last_t, item_ids=items, aside=aside)
            self.corrected += 1
        self.batch = self.batch.slice(1, len(self.batch))

    def merge_by_key(self, delivery: Delivery) -> None:
        """A basket whose key is kept is the same basket: it is counted once, with every item."""
        batch = self.batch
        if batch.keys is None or not self._stream.transactions or not len(batch):
            return
        timed = batch.instants is not None
        incoming = arrow.table(
            row=np.arange(len(batch)),
            key=batch.keys,
            item_ids=batch.baskets,
            instant=batch.instants if timed else pa.nulls(len(batch), pa.int64()),
        )
        matches = self._db.arrow("store/match_baskets", incoming=incoming, replace=delivery.replace)
        if not len(matches):
            return
        rows, changed = arrow.to_numpy(matches["row"]), arrow.to_numpy(matches["changed"])
        self._refuse_reused_keys(delivery, rows, changed, arrow.to_numpy(matches["apart"]))
        known, differs = np.zeros(len(batch), bool), np.zeros(len(batch), bool)
        known[rows], differs[rows] = True, changed
        self._note(known & ~differs, ALREADY_LOADED)
        self._note(differs, REPLACED if delivery.replace else MERGED)
        if changed.any():
            known[rows[changed]] = self._revise(
                batch.take(differs), matches.filter(arrow.array(changed))
            )
        self.batch = batch.take(~known)

    def _refuse_reused_keys(
        self, delivery: Delivery, rows: Array, changed: Array, apart: Array
    ) -> None:
        batch, changes = self.batch, int(changed.sum())
        assert batch.keys is not None and batch.loads is not None
        sources = {mark.load: mark.source for mark in delivery.marks}
        if apart.max() > _LONGEST_VISIT:
            row = int(rows[apart.argmax()])
            raise InputError(
                f"{sources[batch.loads[row]]}: basket {batch.keys[row].as_py()!r} is stored with a "
                f"time {apart.max() // HOUR} hours away; {_TWO_COLUMNS}, in a new store"
            )
        many = changes > max(2, len(batch) // 10) or changes == len(batch) > 1
        if many and batch.instants is None and not delivery.replace:
            row = int(rows[changed.argmax()])
            raise InputError(
                f"{sources[batch.loads[row]]}: {changes:,} baskets, such as "
                f"{batch.keys[row].as_py()!r}, are stored with other items; if this export "
                f"corrects them, add --replace; {_TWO_COLUMNS}, in a new store"
            )

    def _revise(self, arrived: Batch, matches: pa.Table) -> Array:
        """Stores changed baskets in place of the old. Returns which of them are dealt with.

        One that had no `t` and is small enough now is not: it arrives like a new basket.
        """
        instants = None if arrived.instants is None else arrow.to_numpy(matches["merged_instant"])
        revised = replace(arrived, baskets=arrow.to_sets(matches["merged"]), instants=instants)
        numbered, large = arrow.to_numpy(matches["t"].is_valid()), self._too_large(revised)
        t = np.zeros(len(revised), np.int64)
        t[numbered] = arrow.to_numpy(matches["t"].drop_null())
        self._db.run("store/drop_keys", incoming=arrow.table(key=revised.keys))
        for mask, aside in ((numbered & ~large, False), (numbered & large, True)):
            self._kept.insert(revised.take(mask), aside=aside, t=t[mask])
        still = ~numbered & large
        after = np.full(int(still.sum()), self._stream.t)
        self._kept.insert(revised.take(still), aside=True, arrived_after=after)
        self._stream.set_aside -= int((~numbered & ~large).sum())
        self.corrected += int(numbered.sum())
        return numbered | large

    def drop_older_than(self, instant: int) -> None:
        if self.batch.instants is not None:
            old = self.batch.instants < instant
            self._note(old, TOO_OLD)
            self.batch = self.batch.take(~old)

    def set_large_aside(self) -> None:
        if self._largest and (large := self._too_large(self.batch)).any():
            after = self._stream.t + np.cumsum(~large)[large]
            self._kept.insert(self.batch.take(large), aside=True, arrived_after=after)
            self._note(large, SET_ASIDE)
            self.ends_aside = bool(large[-1])
            self._stream.set_aside += int(large.sum())
            self.batch = self.batch.take(~large)


def count_by_load(batch: Batch, mask: Array | None = None) -> Counter[int]:
    assert batch.loads is not None
    loads = batch.loads if mask is None else batch.loads[mask]
    if not len(loads):
        return Counter()
    if loads.strides == (0,):  # one load, broadcast
        return Counter({int(loads[0]): len(loads)})
    lowest = int(loads.min())
    return +Counter(dict(enumerate(np.bincount(loads - lowest).tolist(), lowest)))
