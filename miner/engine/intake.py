"""Sorts arriving baskets into new ones, repeats, corrections, and those that do not count."""

from collections import Counter, defaultdict
from dataclasses import replace

import numpy as np
import pyarrow as pa

from miner.core import arrow, basket_ids
from miner.core.batch import Batch, Delivery
from miner.core.load import Load
from miner.core.sets import Array
from miner.errors import InputError
from miner.formats.parser import LARGEST_BASKET, TOO_MANY_ITEMS
from miner.store.baskets import KeptBaskets

ALREADY_LOADED, TOO_OLD = "baskets already loaded", "baskets too old"
MERGED, REPLACED = "baskets merged with stored ones", "baskets that replaced stored ones"
SET_ASIDE = "baskets over --max-basket"


class Intake:
    """One batch's way into the store. Each step takes out the baskets that it has dealt with."""

    def __init__(self, kept: KeptBaskets, batch: Batch) -> None:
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
        for load, count in self.batch.count_by_load(mask).items():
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
        self._check_alone(delivery)
        if batch.keys is None or not self._stream.transactions or not len(batch):
            return
        matches = self._match(delivery)
        if not len(matches):
            return
        rows, changed = arrow.to_numpy(matches["row"]), arrow.to_numpy(matches["changed"])
        self._refuse_reused_keys(delivery, matches)
        known, differs, replaced = np.zeros((3, len(batch)), bool)
        known[rows], differs[rows] = True, changed
        replaced[rows] = arrow.to_numpy(matches["replaced"])
        self._note(known & ~differs, ALREADY_LOADED)
        self._note(differs & replaced, REPLACED)
        self._note(differs & ~replaced, MERGED)
        if len(same := batch.take(replaced & ~differs)):  # more of them may follow in this source
            self._db.run(
                "store/claim_baskets", incoming=arrow.table(key=same.keys, load=same.loads)
            )
        if changed.any():
            known[rows[changed]] = self._revise(
                batch.take(differs), matches.filter(arrow.array(changed))
            )
        self.batch = batch.take(~known)

    def _match(self, delivery: Delivery) -> pa.Table:
        batch = self.batch
        assert batch.loads is not None
        origins = {
            advance.load: advance.position.get("origin", advance.load)
            for advance in delivery.advances
        }
        loads, of_basket = np.unique(batch.loads, return_inverse=True)
        incoming = arrow.table(
            row=np.arange(len(batch)),
            key=batch.keys,
            item_ids=batch.baskets,
            origin=np.array([origins[load] for load in loads.tolist()])[of_basket],
            instant=pa.nulls(len(batch), pa.int64()) if batch.instants is None else batch.instants,
            attributes=pa.nulls(len(batch)) if batch.attributes is None else batch.attributes,
        )
        return self._db.arrow("store/match_baskets", incoming=incoming, replace=delivery.replace)

    def _named(self, delivery: Delivery, row: int) -> tuple[str, str]:
        """The source and key of a basket."""
        loads, keys = self.batch.loads, self.batch.keys
        assert loads is not None
        source = next(advance.source for advance in delivery.advances if advance.load == loads[row])
        return source, "" if keys is None else keys[int(row)].as_py()

    def _check_alone(self, delivery: Delivery) -> None:
        batch = self.batch
        if len(batch) and batch.last_instants is not None:
            apart = batch.last_instants - batch.instants
            basket_ids.check_times(*self._named(delivery, apart.argmax()), apart.max())
        if len(batch.names) > LARGEST_BASKET and not self._largest:  # noqa: SIM102
            if (large := batch.baskets.sizes > LARGEST_BASKET).any():
                source, key = self._named(delivery, int(large.argmax()))
                which = f" (id {key!r:.60})" * bool(key)
                raise InputError(f"{source} has {TOO_MANY_ITEMS}{which}; check the input options")

    def _refuse_reused_keys(self, delivery: Delivery, matches: pa.Table) -> None:
        rows, apart = arrow.to_numpy(matches["row"]), arrow.to_numpy(matches["apart"])
        basket_ids.check_times(*self._named(delivery, rows[apart.argmax()]), apart.max())
        if self.batch.instants is None and not delivery.replace:
            changed = arrow.to_numpy(matches["changed"]) & ~arrow.to_numpy(matches["own"])
            loads = self.batch.loads
            assert loads is not None
            arrived = self.batch.count_by_load()
            for load, changes in Counter(loads[rows[changed]].tolist()).items():
                row = rows[changed & (loads[rows] == load)][0]
                basket_ids.check_changes(*self._named(delivery, row), changes, arrived[load])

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
