"""Sorts arriving baskets into new ones, repeats, corrections, and those that do not count."""

from collections import Counter
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from miner.core import arrow, basket_ids
from miner.core.batch import Batch
from miner.core.load import Load
from miner.core.piece import Piece
from miner.core.sets import Array, Sets
from miner.engine import matching, versions
from miner.engine.dropping import NO_INSTANT, Dropped, Dropping
from miner.errors import InputError
from miner.formats import folding, sessions
from miner.formats.parser import LARGEST_BASKET, TOO_MANY_ITEMS
from miner.store.baskets import KeptBaskets, as_batch
from miner.store.loads import Loads, save_bad_rows

ALREADY_LOADED, TOO_OLD = "baskets already loaded", "baskets too old"
MERGED, REPLACED = "baskets merged with stored ones", "baskets that replaced stored ones"
SET_ASIDE, CANCELLED = "baskets over --max-basket", "stored baskets cancelled"


class Intake:
    """One batch's way into the store. Each step takes out the baskets that it has dealt with."""

    def __init__(
        self, kept: KeptBaskets, loads: Loads, batch: Batch, began: int, *, lenient: bool
    ) -> None:
        """`began` is the newest position before the commit: corrected forms arrive after it.

        If `lenient`, what would be refused is a bad row.
        """
        self._kept, self._db, self._stream, self._loads = kept, kept.db, kept.stream, loads
        self._began, self._lenient, self._dropping = began, lenient, Dropping(kept, loads)
        self._largest, self._gap = self._stream.inputs.get("max_basket"), self._stream.session_gap
        #: The baskets that are left; in the end, those that get the next `t`.
        self.batch, self._arrived = batch, batch.count_by_load()
        #: How many baskets that had a `t` have changed, and the loads that changed any basket.
        self.corrected, self.correcting = 0, set[int]()
        #: Those baskets' old forms, retracted, and their new ones, unless they are set aside.
        self.forms: list[Piece] = []
        #: The instants of the baskets that were too old.
        self.missed = np.empty(0, np.int64)
        #: Whether the batch's last basket was set aside.
        self.ends_aside = False

    def _correct(self, old: Piece, counted: Array, new: Batch) -> None:
        """Notes that `new` takes the place of `old`, which was set aside unless it `counted`."""
        instants = np.zeros_like(old.t) if new.instants is None else new.instants
        arrived = Piece(new.baskets, old.t, np.full_like(old.t, self._began), instants, old.signs)
        self._retract(old, counted)
        self.forms.append(arrived.take(~self._too_large(new)))

    def _retract(self, old: Piece, counted: Array) -> None:
        self.forms.append(old._replace(signs=-old.signs).take(counted))
        self.corrected += len(old.t)

    def _note(self, mask: Array, cause: str) -> None:
        for load, count in self.batch.count_by_load(mask).items():
            self._loads.edit(load).dropped[cause] += count

    def _mask(self, rows: Array) -> Array:
        return np.bincount(rows, minlength=len(self.batch)) > 0

    def _too_large(self, batch: Batch) -> Array:
        return batch.baskets.sizes > (self._largest or np.inf)

    def _named(self, row: int | np.integer) -> tuple[str, str]:
        """The source and key of a basket."""
        loads, keys = self.batch.loads, self.batch.keys
        assert loads is not None
        return self._loads[int(loads[row])].source, "" if keys is None else keys[int(row)].as_py()

    def _reject(self, mask: Array, cause: str) -> None:
        """Makes bad rows of these baskets."""
        for load in self.batch.count_by_load(mask):
            rows = np.flatnonzero(mask & (self.batch.loads == load))
            save_bad_rows(self._db, load, [(None, cause, self._named(row)[1]) for row in rows])
        self._note(mask, f"bad rows: {cause}")
        self.batch = self.batch.take(~mask)

    def _check_times(self, rows: Array, apart: Array) -> bool:
        """Refuses a basket whose times lie too far apart. Returns whether any became a bad row."""
        if not (far := apart > basket_ids.LONGEST_VISIT).any():
            return False
        if not self._lenient:
            basket_ids.check_times(*self._named(rows[apart.argmax()]), apart.max())
        self._reject(self._mask(rows[far]), basket_ids.RETURNED)
        return True

    def _check_reuse(self, rows: Array, suspect: Array) -> None:
        """Refuses a load if too many of its `rows`, whose ids came before, seem other baskets."""
        assert self.batch.loads is not None
        loads = self.batch.loads[rows]
        for load, count in Counter(loads[suspect].tolist()).items() if not self._lenient else ():
            named, arrived = self._named(rows[suspect & (loads == load)][0]), self._arrived[load]
            if self.batch.instants is None:
                basket_ids.check_changes(*named, count, arrived)
            else:
                basket_ids.check_strangers(*named, count, int((loads == load).sum()), arrived)

    def amend_last(self, load: Load) -> None:
        """The first basket is the full form of the load's last one."""
        first = self.batch.slice(0, 1)
        if (t := load.last_t) is not None and t > self._stream.kept_after:
            self._correct(self._kept.read(t - 1, t), np.ones(1, bool), first)
            items, aside = first.baskets.flat.tolist(), bool(self._too_large(first)[0])
            self._db.run("store/amend_basket", t=t, item_ids=items, aside=aside, now=self._began)
        elif t is not None:
            self.corrected += 1
        self.batch = self.batch.slice(1, len(self.batch))

    def check(self) -> None:
        """Refuses a basket that lasts too long, or is too large, to be one."""
        if (batch := self.batch).last_instants is not None and not self._gap:
            self._check_times(np.arange(len(batch)), batch.last_instants - batch.instants)
        if len(batch.names) <= LARGEST_BASKET or self._largest:
            return
        if (large := self.batch.baskets.sizes > LARGEST_BASKET).any() and not self._lenient:
            source, key = self._named(int(large.argmax()))
            which = f" (id {key!r:.60})" * bool(key)
            raise InputError(f"{source} has {TOO_MANY_ITEMS}{which}; check the input options")
        self._reject(large, TOO_MANY_ITEMS)

    def join_sessions(self) -> None:
        """Gives each part the key of its whole session. A kept one that gains an earlier start is
        cancelled, and arrives again as a part of that.
        """
        if not self._gap or self.batch.keys is None or not len(self.batch):
            return
        parts = folding.unfolded(self.batch)[0]
        assert parts.loads is not None and parts.replaces is not None
        visitors, since = sessions.ids(parts.keys), sessions.firsts(parts.keys).min() - self._gap
        ask = {"incoming": arrow.table(id=visitors), "since": int(since), "suffix": sessions.SUFFIX}
        stored = as_batch(self._db.arrow("store/open_sessions", **ask))
        every = Batch.concat([stored, parts])
        assert every.instants is not None
        keys, load = sessions.chained(every.keys, every.instants, self._gap), parts.loads.max()
        moved = arrow.to_numpy(pc.not_equal(keys, every.keys)[: len(stored)])
        if moved.any():
            old = stored.take(moved).keys
            self.cancel(arrow.table(key=old, load=np.full(moved.sum(), load)), always=True)
        loads = np.append(np.full(len(stored), load), parts.loads)
        arriving = np.append(moved & ~parts.replaces.any(), np.ones(len(parts), bool))
        self.batch = folding.by_key(
            replace(every, keys=keys, loads=loads).take(arriving), sessions=True
        )

    def merge_by_key(self, *, whole_files: bool, was_empty: bool) -> None:
        """A basket whose key is kept is the same basket: it is counted once, with every item."""
        batch, found = self.batch, None
        if batch.keys is None or not len(batch):
            return
        if not was_empty:
            found = matching.match(self._db, self._loads, batch, sessions=bool(self._gap))
        if found and not self._gap:
            rows, stored = found.stored.rows, found.stored
            if self._check_times(rows, found.apart):
                return self.merge_by_key(whole_files=whole_files, was_empty=was_empty)
            suspect = found.changed
            if batch.instants is not None:
                far = whole_files & (found.apart > basket_ids.LONGEST_PAUSE)
                suspect = found.other_items & (found.other_attributes | far)
            self._check_reuse(rows, suspect & ~stored.own & ~found.replaced)
        for load in versions.note(self._kept, batch, found):
            self._loads.edit(load).merged = True
        if found:
            rows, changed = found.stored.rows, found.changed
            self._note(self._mask(rows[~changed]), ALREADY_LOADED)
            self._note(self._mask(rows[changed & found.replaced]), REPLACED)
            self._note(self._mask(rows[changed & ~found.replaced]), MERGED)
            known = self._mask(rows)
            if changed.any():
                old, aside = found.stored.piece.take(changed), found.stored.aside[changed]
                known[rows[changed]] = self._revise(old, aside, found.revised)
            self.batch = batch.take(~known)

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
        self.correcting |= revised.count_by_load().keys()
        return numbered | large

    def cancel(self, cancelled: pa.Table, *, always: bool = False) -> None:
        """Empties kept baskets, given by `key` and the `load` that does so. Unless `always`, not
        those that the same source, or a later one, has brought.
        """
        rows = cancelled.group_by("key").aggregate([("load", "max")])
        keys, by = rows["key"].combine_chunks(), arrow.to_numpy(rows["load_max"])
        if (found := matching.stored(self._db, self._loads, keys, by)) is None:
            return
        rows = arrow.table(key=keys, load=by).take(arrow.array(found.rows))
        meant = always | ~found.own
        versions.note_cancelled(self._kept, rows.filter(arrow.array(meant & ~found.alone)))
        gone = meant & (always | (found.latest < by[found.rows]))
        gone &= ~found.aside | (found.piece.baskets.sizes > 0)
        self._db.run("store/cancel_baskets", incoming=rows.filter(arrow.array(gone)))
        numbered = gone & (found.piece.t > 0)
        self._retract(found.piece.take(numbered), ~found.aside[numbered])
        for load, count in Counter(by[found.rows[gone]].tolist()).items():
            self._loads.edit(load).dropped[CANCELLED] += count
            self.correcting.add(load)

    def drop_known(self) -> None:
        """An id whose basket is no longer kept is never that of a new one."""
        if (batch := self.batch).keys is None or not len(batch):
            return
        rows, dropped = self._dropping.recognise(batch.keys)
        if not len(rows):
            return
        assert batch.loads is not None and batch.replaces is not None
        others, timed = ~batch.replaces[rows], dropped.instants > NO_INSTANT
        if self._gap:  # the visitor's next session is a basket of its own
            same = sessions.firsts(batch.keys)[rows] <= dropped.instants + self._gap
            rows, dropped = rows[same], Dropped(*(column[same] for column in dropped))
            assert batch.instants is not None
            later = np.maximum(dropped.instants, batch.instants[rows])
            self._dropping.remember(dropped._replace(instants=later), batch.at(rows).keys)
        else:
            suspect = others & (batch.baskets.sizes[rows] != dropped.sizes)
            suspect &= dropped.loads != batch.loads[rows]
            if batch.instants is not None:
                apart = np.abs(batch.instants[rows] - dropped.instants * timed) * timed
                if self._check_times(rows, apart * others):
                    return self.drop_known()
                suspect &= apart > basket_ids.LONGEST_PAUSE
            self._check_reuse(rows, suspect)
        self._dropping.note_missing(dropped._replace(loads=batch.loads[rows]))
        self._note(self._mask(rows), TOO_OLD)
        self.batch = batch.take(~self._mask(rows))

    def drop_older_than(self, instant: int) -> None:
        if self.batch.instants is not None and (old := self.batch.instants < instant).any():
            self.missed = np.append(self.missed, self.batch.instants[old])
            self._dropping.note_too_old(self.batch.take(old))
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

    def give_up_baskets(self) -> None:
        """Once they are stored. Their instants are still needed."""
        self.batch = Batch(Sets.of(), instants=self.batch.instants)
