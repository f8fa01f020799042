"""Takes deliveries into a store: one transaction holds the baskets, answers and position."""

import time
from collections.abc import Iterable

import numpy as np

from miner.core.batch import Delivery
from miner.engine.commit import Command, Commit
from miner.engine.state import State
from miner.store import items
from miner.store.database import Database

_SPARE_ITEMS = 100_000  # unused items are collected once about this many may have gathered
#: While deliveries go on, stale snapshots wait this many seconds, or times their last cost.
_RETAKING_REST = 30


class Engine(State):
    def __init__(self, db: Database) -> None:
        super().__init__(db)
        self._retake_at = time.monotonic() + _RETAKING_REST

    def commit(
        self, delivery: Delivery, following: Iterable[Delivery] = (), command: Command | None = None
    ) -> None:
        """Uses up the delivery: its baskets are overwritten.

        It takes in some of `following` too where that spares the monitors work: they then skip
        what has left their windows by the end, and read the rest back from the store.
        """
        following, self.kept.in_bulk = iter(following), delivery.continued
        with self.db.transaction():
            commit = Commit(self, command or Command())
            commit.take_in(delivery)
            while delivery.continued and commit.can_wait() and (more := next(following, None)):
                commit.store_last()
                commit.take_in(delivery := more)
            commit.advance()
            self.kept.in_bulk = False
            self._collect_items()
            self.save()

    def retake_snapshots(self, *, patiently: bool = False) -> None:
        """Takes the stale and missing snapshots again; if `patiently`, only now and then."""
        start, owing = time.monotonic(), [m for m in self.monitors if m.owed_from is not None]
        if owing and not (patiently and start < self._retake_at):
            with self.db.transaction():
                for monitor in owing:
                    monitor.retake_snapshots()
            self._retake_at = time.monotonic() + _RETAKING_REST * max(time.monotonic() - start, 1)

    def _collect_items(self) -> None:
        if len(self.vocabulary) > 2 * self.stream.items_in_use + _SPARE_ITEMS:
            items.save_added(self.db, self.vocabulary)
            pinned = np.concatenate([[], *(monitor.pinned_items() for monitor in self.monitors)])
            items.collect(self.db, self.vocabulary, pinned)
            self.stream.items_in_use = len(self.vocabulary)
