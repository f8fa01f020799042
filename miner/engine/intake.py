"""Sorts arriving baskets into new ones, repeats, corrections, and those that do not count."""

from collections import Counter, defaultdict

import numpy as np

from miner.core import arrow, basket_ids
from miner.core.batch import Batch, Delivery
from miner.core.load import Load
from miner.core.piece import Piece
from miner.core.sets import Array
from miner.engine import matching
from miner.errors import InputError
from miner.formats.parser import LARGEST_BASKET, TOO_MANY_ITEMS
from miner.store.baskets import KeptBaskets

ALREADY_LOADED, TOO_OLD = "baskets already loaded", "baskets too old"
MERGED, REPLACED = "baskets merged with stored ones", "baskets that replaced stored ones"
SET_ASIDE = "baskets over --max-basket"


class Intake:
    """One batch's way into the store. Each step takes out the baskets that it has dealt with."""

    def __init__(self, kept: KeptBaskets, batch: Batch, began: int) -> None:
        """`began` is the newest position before the commit: corrected forms arrive after it."""
        self._began = began
        self._kept, self._db, self._stream = kept, kept.db, kept.stream
        self._largest = self._stream.inputs.get("max_basket")
        #: The baskets that are left; in the end, those that get the next `t`.
        self.batch = batch
        #: By load, how many baskets did not get a `t` of their own, by cause.
        self.dropped: dict[int, Counter[str]] = defaultdict(Counter)
        #: How many baskets that had a `t` have changed.
        self.corrected = 0
        #: Those baskets' old forms, retracted, and their new ones, unless they are set aside.
        self.forms: list[Piece] = []
        #: Whether the batch's last basket was set aside.
        self.ends_aside = False

    def _correct(self, old: Piece, counted: Array, new: Batch) -> None:
        """Notes that `new` takes the place of `old`, which was set aside unless it `counted`."""
        instants = np.zeros_like(old.t) if new.instants is None else new.instants
        arrived = Piece(new.baskets, old.t, np.full_like(old.t, self._began), instants, old.signs)
        self.forms += [
            old._replace(signs=-old.signs).take(counted),
            arrived.take(~self._too_large(new)),
        ]

    def _note(self, mask: Array, cause: str) -> None:
        for load, count in self.batch.count_by_load(mask).items():
            self.dropped[load][cause] += count

    def _too_large(self, batch: Batch) -> Array:
        return batch.baskets.sizes > (self._largest or np.inf)

    def amend_last(self, load: Load) -> None:
        """The first basket is the full form of the load's last one."""
        first = self.batch.slice(0, 1)
        if (t := load.last_t) is not None:
            self.corrected += 1
            if t > self._stream.kept_after:
                self._correct(self._kept.read(t - 1, t), np.ones(1, bool), first)
                items, aside = first.baskets.flat.tolist(), bool(self._too_large(first)[0])
                now = self._began
                self._db.run("store/amend_basket", t=t, item_ids=items, aside=aside, now=now)
        self.batch = self.batch.slice(1, len(self.batch))

    def merge_by_key(self, delivery: Delivery) -> None:
        """A basket whose key is kept is the same basket: it is counted once, with every item."""
        batch = self.batch
        if batch.keys is None or not len(batch):
            return
        if (found := matching.match(self._db, batch, delivery)) is None:
            return
        rows, changed = found.rows, found.changed
        self._refuse_reused_keys(delivery, found)
        known, differs, replaced = np.zeros((3, len(batch)), bool)
        known[rows], differs[rows], replaced[rows] = True, changed, found.replaced
        self._note(known & ~differs, ALREADY_LOADED)
        self._note(differs & replaced, REPLACED)
        self._note(differs & ~replaced, MERGED)
        if (same := replaced & ~differs).any():  # more of them may follow in this source
            claimed = arrow.table(key=batch.keys, load=batch.loads).filter(arrow.array(same))
            self._db.run("store/claim_baskets", incoming=claimed)
        if changed.any():
            known[rows[changed]] = self._revise(found.stored, found.aside, found.revised)
        self.batch = batch.take(~known)

    def _named(self, delivery: Delivery, row: int) -> tuple[str, str]:
        """The source and key of a basket."""
        loads, keys = self.batch.loads, self.batch.keys
        assert loads is not None
        source = next(advance.source for advance in delivery.advances if advance.load == loads[row])
        return source, "" if keys is None else keys[int(row)].as_py()

    def check(self, delivery: Delivery) -> None:
        """Refuses a basket that lasts too long, or is too large, to be one."""
        batch = self.batch
        if len(batch) and batch.last_instants is not None:
            apart = batch.last_instants - batch.instants
            basket_ids.check_times(*self._named(delivery, apart.argmax()), apart.max())
        if len(batch.names) > LARGEST_BASKET and not self._largest:  # noqa: SIM102
            if (large := batch.baskets.sizes > LARGEST_BASKET).any():
                source, key = self._named(delivery, int(large.argmax()))
                which = f" (id {key!r:.60})" * bool(key)
                raise InputError(f"{source} has {TOO_MANY_ITEMS}{which}; check the input options")

    def _refuse_reused_keys(self, delivery: Delivery, found: matching.Matches) -> None:
        rows, apart = found.rows, found.apart
        basket_ids.check_times(*self._named(delivery, rows[apart.argmax()]), apart.max())
        if self.batch.instants is None and not delivery.replace:
            changed = found.changed & ~found.own
            loads = self.batch.loads
            assert loads is not None
            arrived = self.batch.count_by_load()
            for load, changes in Counter(loads[rows[changed]].tolist()).items():
                row = rows[changed & (loads[rows] == load)][0]
                basket_ids.check_changes(*self._named(delivery, row), changes, arrived[load])

    def _revise(self, stored: Piece, was_aside: Array, revised: Batch) -> Array:
        """Stores changed baskets in place of the old. Returns which of them are dealt with.

        One that had no `t` and is small enough now is not: it arrives like a new basket.
        """
        numbered, large = stored.t > 0, self._too_large(revised)
        self._db.run("store/drop_keys", incoming=arrow.table(key=revised.keys))
        for mask, aside in ((~large & numbered, False), (large, True)):
            t, now = stored.t[mask], np.full(int(mask.sum()), self._began)
            positions = {"t": arrow.array(t, t > 0), "arrived_after": now}
            self._kept.insert(revised.take(mask), aside=aside, **positions)
        self._correct(stored.take(numbered), ~was_aside[numbered], revised.take(numbered))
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
