"""What every method has to do, and what they share."""

import json
from abc import ABC, abstractmethod
from typing import Any, ClassVar, NamedTuple

import numpy as np

from miner.core.periods import END_OF_TIME
from miner.core.piece import Piece
from miner.core.sets import Array
from miner.core.vocabulary import Vocabulary
from miner.monitors import windows
from miner.monitors.stored_snapshots import StoredSnapshots
from miner.monitors.windows.base import Extent
from miner.options.monitor import Settings
from miner.store import schema
from miner.store.baskets import KeptBaskets, Retention

#: The ways by which an answer is reached.
FROM_RECORDS, FROM_WINDOW = "records", "mined window"


class Outcome(NamedTuple):
    """How an answer was reached, and up to which size it is whole, if not to every size."""

    way: str
    complete_to_size: int | None = None
    #: For exact `fcp`: what the commit did with the records, and how many it counted again.
    path: str | None = None
    recounted: int | None = None


class Monitor(ABC):
    """Keeps one answer up to date. The tables are the authority; memory is a cache of them.

    A commit calls `advance` and then `write`, perhaps several times. If it fails, the monitor is
    thrown away and loaded again.
    """

    #: Whether the answer's counts are true counts.
    exact: ClassVar[bool]
    #: Whether late and corrected baskets count. That takes a `retention` that covers the window.
    takes_changes: ClassVar[bool] = False

    def __init__(
        self,
        number: int,
        name: str,
        settings: Settings,
        kept: KeptBaskets,
        vocabulary: Vocabulary,
        saved: dict[str, Any],
    ) -> None:
        self.id, self.name, self.settings = number, name, settings
        self.db, self.vocabulary = kept.db, vocabulary
        self.window = windows.load(settings, kept, saved)
        self.window.takes_changes = self.takes_changes
        #: The window as far as it has been taken in.
        self.extent = self.window.now
        #: Late or corrected baskets that the monitor could not take in.
        self.unapplied: int = saved.get("unapplied", 0)
        self.snapshots = StoredSnapshots(number, self.window)
        #: The place from which it takes snapshots, and from which some must be taken again.
        self.first_place: int = saved.get("first_place", -END_OF_TIME)
        self.owed_from: int | None = saved.get("owed_from")
        #: Whatever the method must remember besides its tables, in the types of JSON.
        self.state: dict[str, Any] = saved.get("method", {})

    @property
    def t(self) -> int:
        return self.extent.t

    @abstractmethod
    def load(self) -> None:
        """Reads the records from the tables."""

    @abstractmethod
    def reset(self) -> None:
        """Forgets every record, to start after position `self.t`."""

    @abstractmethod
    def advance(self, target: Extent) -> None:
        """Takes in the positions `(self.t, target.t]`, and moves `self.extent` there."""

    @abstractmethod
    def write(self) -> Outcome:
        """Stores the records and, unless those hold it, the answer at `self.t`."""

    @abstractmethod
    def retention(self) -> Retention:
        """The baskets that it must be able to read once it has reached `self.window.end`."""

    def pinned_items(self) -> Array:
        """The item ids that its records hold, which must keep their names."""
        return np.empty(0, np.int32)

    def start(self) -> None:
        """Readies a new monitor to count the kept baskets of its window."""
        self.window.start()
        self.restart(self.window.now.before)

    def restart(self, after: int) -> None:
        """Forgets every record, to go on from this position of the newest window."""
        self.extent = self.window.now._replace(t=after)
        self.reset()

    def receive(self, instants: Array, corrections: Piece, corrected: int) -> None:
        """Told of the instants of a commit's baskets, and the forms of `corrected` earlier ones."""
        if self.takes_changes:
            self.correct(self.window.remaining(corrections, self.extent))
        else:
            self.unapplied, corrections = self.unapplied + corrected, Piece.concat([])
        self.unapplied += self.window.extend(instants, corrections)

    def note_changes(self, corrections: Piece, arrivals: list[Array]) -> None:
        """Before `receive`, marks the snapshots that corrected forms and late instants change."""
        if self.settings.snapshot_every and len(
            places := self.window.changed_places(corrections, arrivals)
        ):
            taken = self.snapshots.since(int(places[0]))
            changed = self.snapshots.reaching(taken, places, places) & (taken.stale_by < 0)
            self.snapshots.mark(taken.ids[changed], self.window.kept.stream.newest_load)
            self.owe(int(places[0]))

    def owe(self, place: int) -> None:
        """From this place on, snapshots may be stale or missing. Only exact `fcp` can mend that."""
        if self.exact and self.takes_changes and self.settings.snapshot_every:
            self.owed_from = place if self.owed_from is None else min(place, self.owed_from)

    def retake_snapshots(self) -> None:
        """Takes what it owes, as far as the kept baskets allow."""
        raise NotImplementedError

    def correct(self, forms: Piece) -> None:
        """Takes retracted forms out of the records, and counts their new ones."""
        raise NotImplementedError

    def catch_up(self) -> None:
        """Reaches the window's end, with the snapshots that are due on the way."""
        self.take_snapshots()
        self.advance(self.window.now)
        self._store_answer()

    def take_snapshots(self) -> None:
        """Stops at each and copies the answer. A method may know a faster way."""
        load = self.window.kept.stream.newest_load
        for extent in self.window.due:
            self.advance(extent)
            self._store_answer()
            snapshot, itemset = self.db.rows("store/next_snapshot_ids", monitor=self.id)[0]
            self.db.run("store/name_snapshot", monitor=self.id, itemset=itemset)
            self.db.run("store/snapshot_answer", monitor=self.id, snapshot=snapshot)
            self.db.run("store/snapshot_position", monitor=self.id, snapshot=snapshot, load=load)

    def _saved_state(self) -> str:
        own = {name: getattr(self, name) for name in ("unapplied", "first_place", "owed_from")}
        return json.dumps({"lane": self.window.state(), "method": self.state} | own)

    def save_state(self) -> None:
        own = schema.monitors.update().where(schema.monitors.c.id == self.id)
        self.db.run(own, state=self._saved_state())

    def _store_answer(self) -> None:
        self.db.run("store/clear_answer", monitor=self.id)
        outcome, window = self.write(), self.window
        n = self.extent.n
        self.db.run(
            schema.monitors.update().where(schema.monitors.c.id == self.id),
            **outcome._asdict(),
            state=self._saved_state(),
            t=self.t,
            n=n,
            threshold=self.settings.threshold(n),
            period=window.period_start(self.extent),
            exact=self.exact,
            partial=window.partial,
            unapplied=self.unapplied,
        )
