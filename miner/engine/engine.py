"""Takes deliveries into a store: one transaction holds the baskets, records, answers and position.

Memory is a cache of the tables. After a failed commit the engine must be thrown away.
"""

import json
import operator
from collections import Counter
from collections.abc import Iterable
from contextlib import nullcontext
from dataclasses import replace
from functools import reduce
from typing import Any

import numpy as np

from miner import monitors
from miner.core.batch import Batch, Delivery
from miner.core.load import Load
from miner.core.periods import END_OF_TIME, Calendar, Duration
from miner.core.piece import Piece
from miner.core.sets import Sets
from miner.engine.intake import Intake
from miner.errors import UsageError
from miner.monitors.base import Monitor
from miner.options import values
from miner.options.monitor import Settings
from miner.store import items, loads, schema
from miner.store.baskets import KeptBaskets, Retention
from miner.store.database import Database
from miner.store.stream import Stream

_LARGEST_COMMIT = 10_000_000  # baskets, after which no more deliveries join one
_SPARE_ITEMS = 100_000  # unused items are collected once about this many may have gathered


class Engine:
    def __init__(self, db: Database) -> None:
        self.db = db
        self.stream = Stream.load(db)
        self.vocabulary = items.load(db)
        self.kept = KeptBaskets(db, self.stream)
        self.loads = {load.id: load for load in loads.load_all(db)}
        self.monitors: list[Monitor] = []
        for row in db.rows(schema.monitors.select().order_by("id")):
            settings = Settings.parse(json.loads(row.settings))
            self._monitor(row.id, row.name, settings, json.loads(row.state)).load()

    def _monitor(
        self, number: int, name: str, settings: Settings, saved: dict[str, Any]
    ) -> Monitor:
        kind = monitors.class_of(settings)
        self.monitors.append(kind(number, name, settings, self.kept, self.vocabulary, saved))
        return self.monitors[-1]

    def add_monitor(self, name: str, settings: Settings) -> None:
        """Adds a monitor and fills it from the kept baskets."""
        if isinstance(settings.window, Duration) and self.stream.t and self.stream.newest is None:
            raise UsageError("this store's baskets have no time; give --window a number of baskets")
        number, options = max((m.id for m in self.monitors), default=0) + 1, settings.to_options()
        with self.db.transaction():
            self.db.run(
                schema.monitors.insert(),
                id=number,
                name=name,
                method=settings.method,
                window=str(options["window"]) if "window" in options else None,
                min_support=float(settings.min_support),
                error=float(settings.error or settings.min_support / 2),
                settings=json.dumps(options),
            )
            monitor = self._monitor(number, name, settings, {})
            monitor.start()
            monitor.catch_up()
            items.save_added(self.db, self.vocabulary)

    def drop_monitor(self, name: str) -> None:
        """Deletes a monitor with its records, answer and snapshots."""
        (monitor,) = (monitor for monitor in self.monitors if monitor.name == name)
        with self.db.transaction():
            for table in schema.metadata.tables.values():
                if "monitor" in table.c:
                    self.db.run(table.delete().where(table.c.monitor == monitor.id))
            self.db.run(schema.monitors.delete().where(schema.monitors.c.id == monitor.id))
        self.monitors.remove(monitor)

    def commit(self, delivery: Delivery, following: Iterable[Delivery] = ()) -> None:
        """Uses up the delivery: its baskets are overwritten.

        It takes in some of `following` too where that spares the monitors work: they then skip
        what has left their windows by the end, and read the rest back from the store.
        """
        stream, following = self.stream, iter(following)
        with self.db.frugally() if delivery.continued else nullcontext(), self.db.transaction():
            began, was_empty = stream.t, not stream.transactions
            taken = [intake := self._take_in(delivery, began, was_empty)]
            while delivery.continued and self._can_wait(intake.batch, stream.t - began):
                if (more := next(following, None)) is None:
                    break
                self.kept.append(intake.batch, Retention(after=0))
                intake.batch = Batch(Sets.of(), instants=intake.batch.instants)
                taken.append(intake := self._take_in(delivery := more, began, was_empty))
            if stream.t > began or any(one.corrected for one in taken):
                self._advance(taken)
            items.save_added(self.db, self.vocabulary)
            self._collect_items()
            stream.save(self.db)

    def _can_wait(self, batch: Batch, arrived: int) -> bool:
        """Whether every monitor keeps a window that is longer than the batch."""
        span = 0 if batch.instants is None or not len(batch) else np.ptp(batch.instants)
        return arrived < _LARGEST_COMMIT and all(
            monitor.takes_changes
            and (span < w.length if isinstance(w, Duration) else len(batch) < (w or np.inf))
            for monitor in self.monitors
            for w in [monitor.settings.window]
        )

    def _take_in(self, delivery: Delivery, began: int, was_empty: bool) -> Intake:
        """Gives the new baskets their positions. `began` is the newest before this commit."""
        batch = delivery.batch.without(self.stream.inputs.get("exclude", ()))
        timed = [m for m in self.monitors if isinstance(m.settings.window, Duration)]
        if len(batch) and batch.instants is None and self.needs_time:
            raise UsageError(
                "a window or --keep in time needs each basket's time; give --time COLUMN"
            )
        ids = self.vocabulary.encode(batch.names)
        batch = replace(batch, baskets=batch.baskets.renumbered(ids, in_place=True))
        if batch.loads is None:
            batch = replace(batch, loads=np.broadcast_to(delivery.advances[0].load, len(batch)))
        intake = Intake(self.kept, batch, began)
        if delivery.amends is not None:
            intake.amend_last(self.loads[delivery.amends])
        intake.check(delivery)
        if not was_empty:
            intake.merge_by_key(delivery)
        if timed and timed == self.monitors:
            windows = (monitor.window.retain_windows(1) for monitor in timed)
            intake.drop_older_than(reduce(operator.or_, windows, self.retention()).since)
        intake.set_large_aside()
        self.stream.t += len(intake.batch)
        self._record_loads(delivery, intake)
        items.save_labels(self.db, delivery.batch.labels)
        return intake

    def _advance(self, taken: list[Intake]) -> None:
        """Only the last of these still holds its baskets; the others' are stored."""
        stream, batch = self.stream, taken[-1].batch
        corrected = sum(intake.corrected for intake in taken)
        corrections = Piece.concat([form for intake in taken for form in intake.forms]).sorted()
        times = [one.batch.instants for one in taken if one.batch.instants is not None]
        instants = np.concatenate([np.empty(0, np.int64), *times])
        if corrected and stream.newest is not None:
            stream.newest = self.db.rows("store/newest_instant")[0].instant
        if len(instants):
            newest = int(instants.max())
            stream.newest = newest if stream.newest is None else max(stream.newest, newest)
        self.kept.hold(batch)
        for monitor in self.monitors:
            monitor.receive(instants, corrections, corrected)
        self.kept.append(batch, self.retention())  # what would be dropped at once is never written
        for monitor in self.monitors:
            monitor.catch_up()
        self.kept.drop_unneeded(self.retention())
        self.kept.hold(Batch(Sets.of()))

    @property
    def needs_time(self) -> bool:
        spans = [Duration.parse(self.stream.keep), *(m.settings.window for m in self.monitors)]
        return any(isinstance(span, Duration) for span in spans)

    def retention(self) -> Retention:
        """What the store keeps: the most that any monitor needs, or `--keep` if more."""
        retention = reduce(
            operator.or_, (monitor.retention() for monitor in self.monitors), Retention()
        )
        return retention | self.asked_to_keep(self.stream.newest)

    def asked_to_keep(self, newest: int | None) -> Retention:
        """What `--keep` amounts to when the latest instant is `newest`."""
        if self.stream.keep is None:
            return Retention()
        keep = values.span_or_all("keep", self.stream.keep)
        if isinstance(keep, int):
            return Retention(after=self.stream.t - keep)
        if keep is None or newest is None:
            return Retention(0, -END_OF_TIME)
        calendar = Calendar(keep.default_period(), self.stream.timezone)
        return Retention(since=calendar.window_start(calendar.number(newest), keep))

    def _record_loads(self, delivery: Delivery, intake: Intake) -> None:
        added = intake.batch.count_by_load()
        for advance in delivery.advances:
            load = self.loads.setdefault(advance.load, Load(advance.load, advance.source))
            load.apply(advance, added[advance.load], intake.dropped.get(advance.load, Counter()))
            loads.save_bad_rows(self.db, advance)
        if len(delivery.advances) == 1 and len(delivery.batch):
            last_t = None if intake.ends_aside else self.stream.t
            if delivery.amends is not None and len(delivery.batch) == 1:
                last_t = self.loads[delivery.amends].last_t
            self.loads[delivery.advances[0].load].last_t = last_t
        loads.save(self.db, [self.loads[advance.load] for advance in delivery.advances])

    def _collect_items(self) -> None:
        if len(self.vocabulary) > 2 * self.stream.items_in_use + _SPARE_ITEMS:
            pinned = np.concatenate([[], *(monitor.pinned_items() for monitor in self.monitors)])
            items.collect(self.db, self.vocabulary, pinned)
            self.stream.items_in_use = len(self.vocabulary)
