"""A store that is open for writing."""

from __future__ import annotations

import copy
import time as clock
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager
from dataclasses import replace as changed
from datetime import datetime
from typing import TYPE_CHECKING, Any

from miner import monitoring, periods, sources
from miner.errors import InputError, UsageError
from miner.inputs import Inputs
from miner.periods import Duration
from miner.reader import Reader
from miner.sources.ahead import read_ahead
from miner.sources.context import Context
from miner.store.database import Database
from miner.store.loads import Load

if TYPE_CHECKING:
    from miner.engine import Engine

#: Told after each commit of the baskets so far, and of the share that is done, if known.
Progress = Callable[[int, float | None], None]


class Store(Reader):
    def __init__(self, db: Database) -> None:
        super().__init__(db)
        self._engine: Engine | None = None
        self._added: list[list[str]] = []
        self._added_instants: list[int] = []
        self._added_load: int | None = None
        self._commit_by = 0.0

    @contextmanager
    def _writing(self) -> Iterator[Engine]:
        """The engine. After any failure its memory is thrown away, and the tables stand."""
        from miner.engine import Engine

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
        try:
            self.commit()
        finally:
            super().close()

    def configure(self, *, keep: Any = None, force: bool = False, **options: Any) -> None:
        """Creates the monitor `main`, or checks that the options agree with it; sets `keep`."""
        self.commit()
        with self._writing() as engine, self._db.transaction():
            monitoring.ensure_main(engine, options)
            if keep is not None:
                monitoring.set_keep(engine, keep, force=force)

    def add_monitor(self, name: str, **options: Any) -> None:
        """Adds a monitor, filled from the kept baskets."""
        self.commit()
        with self._writing() as engine:
            monitoring.add(engine, name, options)

    def drop_monitor(self, name: str, *, force: bool = False) -> None:
        """Deletes a monitor. If only it needs some of the kept baskets, that takes `force`."""
        self.commit()
        with self._writing() as engine:
            monitoring.drop(engine, name, force=force)

    def ingest(
        self,
        *inputs: Any,
        again: bool = False,
        replace: bool = False,
        progress: Progress | None = None,
        **options: Any,
    ) -> list[Load]:
        """Reads paths, `-`, tables or iterables of baskets. Returns the loads that it advanced."""
        self.commit()
        with self._writing() as engine:
            context = self._context(engine, options)
            context.again, context.replace = again, replace
            start = engine.stream.transactions
            touched: dict[int, Load] = {}
            deliveries = sources.deliveries(inputs, context)
            if all(sources.kind_of(source) != "object" for source in inputs):
                deliveries = read_ahead(deliveries, context.stop)  # a caller's iterator stays put
            committed = 0
            try:
                with closing(deliveries):
                    for delivery in deliveries:
                        engine.commit(delivery)
                        touched |= {mark.load: engine.loads[mark.load] for mark in delivery.marks}
                        committed = engine.stream.transactions - start
                        if progress:
                            progress(committed, delivery.progress)
            except InputError as error:
                if committed:
                    raise InputError(f"{error} ({committed:,} baskets were committed)") from None
                raise
            if not touched:
                self._engine = None  # options are fixed by a commit, not by a load that did nothing
            return copy.deepcopy(list(touched.values()))

    def _context(self, engine: Engine, options: dict[str, Any]) -> Context:
        stream = engine.stream
        inputs = Inputs.parse(options, stream.inputs if stream.transactions else None)
        if stream.newest is not None and periods.zone(inputs.timezone) != stream.timezone:
            raise UsageError("this store's times are in UTC; a --timezone needs a new store")
        stream.inputs = inputs.fixed()
        windows = [monitor.settings.window for monitor in engine.monitors]
        return Context(
            inputs,
            [changed(load) for load in engine.loads.values()],
            store=self._db.path,
            newest=stream.newest,
            window=min((w.length for w in windows if isinstance(w, Duration)), default=None),
        )

    def add(self, basket: Iterable[Any], time: datetime | None = None) -> None:
        """Buffers one basket, until `commit`, a read, `close` or a second of adding."""
        from miner.formats import lists

        names = lists.checked(basket)
        if self._added and (time is not None) != bool(self._added_instants):
            self.commit()
        if not self._added or time is not None:
            with self._writing() as engine:
                stream, needs_time = engine.stream, engine.needs_time
            if time is not None:
                self._added_instants.append(periods.checked_instant(time, stream.timezone))
            elif needs_time:
                raise UsageError("this store's window is in time; give each basket's `time`")
            if not self._added:
                self._commit_by = clock.monotonic() + 1
        self._added.append(names)
        if clock.monotonic() >= self._commit_by or len(self._added) >= 250_000:
            self.commit()

    def commit(self) -> None:
        """Makes the added baskets durable. If that fails they stay buffered."""
        if not self._added:
            return
        import numpy as np

        from miner.batch import Delivery, Mark
        from miner.formats import lists

        batch = lists.from_python(self._added)
        if self._added_instants:
            batch = changed(batch, instants=np.array(self._added_instants, np.int64))
        with self._writing() as engine:
            load = self._added_load or max(engine.loads, default=0) + 1
            mark = Mark(load, "add", {}, True, "Python baskets", len(batch))
            engine.commit(Delivery(batch.take(batch.baskets.sizes > 0), [mark]))
        self._added, self._added_instants, self._added_load = [], [], load
