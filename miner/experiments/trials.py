"""What `evaluate` works with: a recorded stream, and a monitor that takes it in a scratch store."""

import time
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from miner.core import arrow
from miner.core.batch import Batch, Delivery, LoadProgress
from miner.core.periods import Calendar, Duration
from miner.core.sets import Sets
from miner.engine import monitor_admin
from miner.engine.commit import BELIEVING
from miner.engine.engine import Engine
from miner.kernels import eclat
from miner.options.monitor import Settings
from miner.store import schema
from miner.store.database import Database

_AT_A_TIME = 500_000
_NOT_STATE = ("_answers", "_snapshot")  # how the tables' names begin


class Supports(NamedTuple):
    of: dict[frozenset[str], float]
    complete_to_size: int | None


class Recording:
    """A stream, read back from a store that has kept all of it."""

    def __init__(self, db: Database) -> None:
        engine = Engine(db)
        self.stream, self._kept, self._names = engine.stream, engine.kept, engine.vocabulary.names
        self.instants = None
        if self.stream.newest is not None:
            self.instants = arrow.to_numpy(db.arrow("evaluation/instants")["instant"])

    def batch(self, after: int, end: int) -> Batch:
        baskets = self._kept.read(after, end).baskets
        used = np.bincount(baskets.flat) > 0
        names = [self._names[item] for item in np.flatnonzero(used).tolist()]
        codes = (np.cumsum(used) - 1).astype(np.int32)
        instants = None if self.instants is None else self.instants[after:end]
        return Batch(baskets.renumbered(codes), names, instants=instants)

    def truth(self, settings: Settings, t: int) -> Supports:
        """The frequent itemsets of the window at `t`, mined afresh."""
        window = self._window(settings, t)
        itemsets, counts, complete = eclat.mine(
            window, settings.threshold(len(window)), settings.max_size, settings.max_itemsets
        )
        named = (frozenset(self._names[item] for item in ids) for ids in itemsets.to_lists())
        return Supports(dict(zip(named, (counts / len(window)).tolist(), strict=True)), complete)

    def _window(self, settings: Settings, t: int) -> Sets:
        if not isinstance(settings.window, Duration):
            return self._kept.read(max(t - (settings.window or t), 0), t).baskets
        assert self.instants is not None and settings.period
        calendar = Calendar(settings.period, self.stream.timezone)
        instants = self.instants[:t]
        since = calendar.window_start(calendar.number(instants.max()), settings.window)
        rows = np.flatnonzero(instants >= since)
        return self._kept.read(int(rows[0]), t).baskets.take(rows - rows[0])


class Trial:
    """One monitor in a store of its own."""

    def __init__(self, db: Database, recording: Recording, settings: Settings) -> None:
        self._db, self._recording, self._engine = db, recording, Engine(db)
        self._engine.stream.inputs = {"timezone": recording.stream.timezone.key}
        monitor_admin.create(self._engine, monitor_admin.MAIN, settings)
        self._seconds = 0.0

    def advance(self, end: int) -> None:
        """Only the commits are timed."""
        for after in range(self._engine.stream.t, end, _AT_A_TIME):
            batch = self._recording.batch(after, min(after + _AT_A_TIME, end))
            start = time.perf_counter()
            self._engine.commit(Delivery(batch, [LoadProgress(1, "evaluate")]), (), BELIEVING)
            self._seconds += time.perf_counter() - start
            self._db.checkpoint()

    def answer(self) -> Supports:
        rows = self._db.rows("queries/answer", monitor=self._engine.monitors[0].id)
        complete = self._db.rows(schema.monitors.select())[0].complete_to_size
        return Supports({frozenset(row.items): row.support for row in rows}, complete)

    def costs(self) -> dict[str, Any]:
        """The state is the monitor's rows and the baskets that it keeps, before compression."""
        tables = schema.metadata.tables.values()
        state = [
            table.select()
            for table in tables
            if "monitor" in table.c and not table.name.startswith(_NOT_STATE)
        ]
        state.append(schema.baskets.select().with_only_columns(*schema.baskets.c["t", "item_ids"]))
        return {
            "seconds": self._seconds,
            "state_bytes": sum(self._db.arrow(rows).nbytes for rows in state),
            "store_bytes": Path(self._db.path).stat().st_size,
        }
