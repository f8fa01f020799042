"""A store's engine, lent to one thread at a time."""

import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager

from miner.engine.engine import Engine
from miner.store.database import Database


class Writer:
    def __init__(self, db: Database, lock: AbstractContextManager[object]) -> None:
        self.db, self.lock, self._reserving = db, lock, threading.Lock()
        self.engine: Engine | None = None
        self._last_load = 0

    @contextmanager
    def writing(self) -> Iterator[Engine]:
        """After any failure the engine's memory is thrown away, and the tables stand."""
        with self.lock:
            try:
                self.engine = self.engine or Engine(self.db)
                yield self.engine
            except BaseException:
                self.engine = None
                raise

    @contextmanager
    def changing(self) -> Iterator[Engine]:
        """For one transaction after which a follower must look at the store anew."""
        with self.writing() as engine:
            with self.db.transaction():
                yield engine
            self.engine = None

    def discard(self) -> None:
        with self.lock:
            self.engine = None

    def let_go(self) -> None:
        """Gives the process that wants the store its turn."""
        with self.lock:
            self.engine = None
            self.db.let_go()

    def reserve(self, least: int) -> int:
        """The first id from `least` on that no load of this process has had."""
        with self._reserving:
            self._last_load = max(least, self._last_load + 1)
            return self._last_load
