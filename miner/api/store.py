"""A store that is open for writing."""

from __future__ import annotations

import os
import threading
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from datetime import datetime
from typing import TYPE_CHECKING, Any, Unpack

from miner.api.ingest import Ingestion, Progress
from miner.api.reader import Reader, in_turn
from miner.api.writing import Writer
from miner.core.load import Load
from miner.engine import monitor_admin
from miner.engine.buffer import Buffer
from miner.errors import MinerError, StoreBusyError
from miner.options import values
from miner.options.input import InputOptions
from miner.options.monitor import MonitorOptions
from miner.options.store import StoreOptions
from miner.options.values import Count, Names
from miner.store.database import Database

if TYPE_CHECKING:
    from miner.store.sharing.publishing import Publisher


class Store(Reader):
    """A store that is open for writing. Any thread may use it, also while another one ingests.

    >>> store = miner.open("shop.duckdb", window=1000)
    """

    def __init__(self, db: Database) -> None:
        super().__init__(db)
        self._writer = Writer(db, self._lock)
        self._buffer = Buffer(self._writer.reserve)
        self._publishers: list[Publisher] = []
        #: Held by a load for all its length, unless it follows; and whether one does.
        self._loading, self._is_following = threading.RLock(), False
        self._closed = False

    def _current(self) -> Database:
        self.commit()
        return self._db

    @in_turn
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
                self._closed, self._buffer = True, Buffer(self._writer.reserve)
                self._writer.discard()

    def publish(self, path: str | os.PathLike[str], every: float | None = None) -> None:
        """Keeps a read-only copy at `path` up to date, from now until `close`."""
        from miner.store.sharing.publishing import Publisher

        self._publishers.append(Publisher(self._db.path, path, every))

    @contextmanager
    def _changing(self) -> Iterator[None]:
        """Waits for a load in another thread to end. A follower only waits between its commits."""
        with self._loading, self._lock:
            self.commit()
            yield

    def configure(
        self, *, keep: Count = None, force: bool = False, **options: Unpack[MonitorOptions]
    ) -> None:
        """Creates the monitor `main`, or checks that the options agree with it; sets `keep`."""
        with self._changing(), self._writer.writing() as engine, self._db.transaction():
            self._configured = monitor_admin.Configuration.of(engine)
            monitor_admin.ensure_main(engine, options)
            if keep is not None:
                monitor_admin.confirm(monitor_admin.set_keep(engine, keep), force=force)

    def unconfigure(self) -> None:
        """Takes back what `configure` set, unless baskets have come since."""
        with suppress(MinerError), self._changing(), self._writer.changing() as engine:
            self._configured.put_back(engine)

    def add_monitor(self, name: str, **options: Unpack[MonitorOptions]) -> None:
        """Adds a monitor, filled from the kept baskets.

        >>> store.add_monitor("short", window=100)
        """
        with self._changing(), self._writer.writing() as engine:
            monitor_admin.add(engine, name, options)

    def drop_monitor(self, name: str, *, force: bool = False) -> None:
        """Deletes a monitor. If only it needs some of the kept baskets, that takes `force`.

        >>> store.drop_monitor("short")
        """
        with self._changing(), self._writer.writing() as engine:
            monitor_admin.drop(engine, name, force=force)

    def set(
        self,
        *,
        monitor: str | None = None,
        unset: Names = None,
        from_now: bool = False,
        force: bool = False,
        **options: Unpack[StoreOptions],
    ) -> None:
        """Changes a monitor's options, the input options or `keep`; `unset` takes some away.

        The kept baskets follow, or the loaded files are read again, unless `from_now`. A change
        that loses baskets or snapshots takes `force`.

        >>> store.set(min_support="5%", exclude="bag")
        """
        from miner.api import changing

        with self._changing():
            names, self._buffer = values.names(unset or ()), Buffer(self._writer.reserve)
            changing.set_options(
                self._writer, options, names, monitor=monitor, from_now=from_now, force=force
            )

    def unload(
        self, *loads: int | str | os.PathLike[str] | Load, force: bool = False, ask: bool = False
    ) -> list[int]:
        """Takes loads back, given by id or path, and returns their ids.

        It takes `force` if the kept baskets would not cover a window, and with `ask` always.

        >>> store.unload(*store.ingest([["wrong"]]))
        [1]
        """
        from miner.api import changing

        with self._changing():
            self._buffer = Buffer(self._writer.reserve)  # what is added later is a new load
            return changing.unload(self._writer, loads, force=force, ask=ask)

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
        with ExitStack() as turn:
            turn.enter_context(self._loading)
            if self._is_following:
                raise StoreBusyError("this store is following a source; stop that first, or `add`")
            self.commit()
            ingestion = Ingestion(
                self._writer,
                options,
                again=again,
                replace=replace,
                follow=follow,
                stop=stop or threading.Event(),
                kafka_config=kafka_config,
            )
            if follow:
                self._is_following = True
                turn.close()
                turn.callback(setattr, self, "_is_following", False)
            return ingestion.run(inputs, scheduler, progress)

    def add(self, basket: Iterable[Any], time: datetime | None = None) -> None:
        """Buffers one basket, until `commit`, a read, `close` or a second of adding.

        If this raises an error, the basket was not taken.

        >>> store.add(["milk", "bread"])
        """
        with self._lock:
            if not self._buffer.takes(time):
                self._commit_added()
                with self._writer.writing() as engine:
                    self._buffer.start(engine, time)
            if self._buffer.add(basket, time):
                try:
                    self._commit_added()
                except MinerError:
                    self._buffer.drop_last()
                    raise

    def _commit_added(self, *, patiently: bool = True) -> None:
        if self._buffer:
            with self._writer.writing() as engine:
                self._buffer.commit(engine)
                engine.retake_snapshots(patiently=patiently)

    @in_turn
    def commit(self) -> None:
        """Makes the added baskets durable. If that fails they stay buffered.

        >>> store.commit()
        """
        self._commit_added(patiently=False)
