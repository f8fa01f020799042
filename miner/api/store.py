"""A store that is open for writing."""

from __future__ import annotations

import os
import threading
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from datetime import datetime
from typing import TYPE_CHECKING, Any, Unpack

from miner.api.ingest import Ingestion, Progress
from miner.api.reader import Reader
from miner.core.load import Load
from miner.engine import monitor_admin
from miner.engine.buffer import Buffer
from miner.engine.engine import Engine
from miner.errors import MinerError
from miner.options.input import InputOptions
from miner.options.monitor import MonitorOptions
from miner.options.values import Count
from miner.store.database import Database

if TYPE_CHECKING:
    from miner.store.sharing.publishing import Publisher


class Store(Reader):
    """A store that is open for writing. Use it from one thread at a time.

    >>> store = miner.open("shop.duckdb", window=1000)
    """

    def __init__(self, db: Database) -> None:
        super().__init__(db)
        self._engine: Engine | None = None
        self._buffer = Buffer()
        self._publishers: list[Publisher] = []
        self._closed = False

    @contextmanager
    def _writing(self) -> Iterator[Engine]:
        """The engine. After any failure its memory is thrown away, and the tables stand."""
        try:
            self._engine = self._engine or Engine(self._db)
            yield self._engine
        except BaseException:
            self._engine = None
            raise

    def _current(self) -> Database:
        self.commit()
        return self._db

    def close(self) -> None:
        """Commits the added baskets, lets go of the file, and publishes for the last time."""
        if self._closed:
            return
        with ExitStack() as afterwards:
            for publisher in self._publishers:
                afterwards.callback(publisher.close)
            afterwards.callback(super().close)
            try:
                self.commit()
            finally:
                self._closed, self._engine, self._buffer = True, None, Buffer()

    def publish(self, path: str | os.PathLike[str], every: float | None = None) -> None:
        """Keeps a read-only copy at `path` up to date, from now until `close`."""
        from miner.store.sharing.publishing import Publisher

        self._publishers.append(Publisher(self._db.path, path, every))

    def configure(
        self, *, keep: Count = None, force: bool = False, **options: Unpack[MonitorOptions]
    ) -> None:
        """Creates the monitor `main`, or checks that the options agree with it; sets `keep`."""
        self.commit()
        with self._writing() as engine, self._db.transaction():
            monitor_admin.ensure_main(engine, options)
            if keep is not None:
                monitor_admin.set_keep(engine, keep, force=force)

    def add_monitor(self, name: str, **options: Unpack[MonitorOptions]) -> None:
        """Adds a monitor, filled from the kept baskets.

        >>> store.add_monitor("short", window=100)
        """
        self.commit()
        with self._writing() as engine:
            monitor_admin.add(engine, name, options)

    def drop_monitor(self, name: str, *, force: bool = False) -> None:
        """Deletes a monitor. If only it needs some of the kept baskets, that takes `force`.

        >>> store.drop_monitor("short")
        """
        self.commit()
        with self._writing() as engine:
            monitor_admin.drop(engine, name, force=force)

    def ingest(
        self,
        *inputs: Any,
        again: bool = False,
        replace: bool = False,
        follow: bool = False,
        stop: threading.Event | None = None,
        kafka_config: str | os.PathLike[str] | None = None,
        scheduler: str | None = None,
        progress: Progress | None = None,
        **options: Unpack[InputOptions],
    ) -> list[Load]:
        """Reads paths, `-`, Kafka topics, tables or iterables of baskets.

        With `follow` it waits for more, until `stop` is set; any load ends at a commit once it is.
        Returns the loads that it advanced.

        >>> store.ingest([["milk", "tea"], ["milk"]])[0].baskets
        2
        """
        self.commit()
        with self._writing() as engine:
            ingestion = Ingestion(
                engine,
                options,
                again=again,
                replace=replace,
                follow=follow,
                stop=stop or threading.Event(),
                kafka_config=kafka_config,
            )
            loads = ingestion.run(inputs, scheduler, progress)
        if not loads:
            self._engine = None  # options are fixed by a commit, not by a load that did nothing
        return loads

    def add(self, basket: Iterable[Any], time: datetime | None = None) -> None:
        """Buffers one basket, until `commit`, a read, `close` or a second of adding.

        If this raises an error, the basket was not taken.

        >>> store.add(["milk", "bread"])
        """
        if not self._buffer.takes(time):
            self.commit()
            with self._writing() as engine:
                self._buffer.start(engine, time)
        if self._buffer.add(basket, time):
            try:
                self.commit()
            except MinerError:
                self._buffer.drop_last()
                raise

    def commit(self) -> None:
        """Makes the added baskets durable. If that fails they stay buffered.

        >>> store.commit()
        """
        if self._buffer:
            with self._writing() as engine:
                self._buffer.commit(engine)
