"""Takes deliveries into a store: one transaction holds the baskets, records, answers and position.

Memory is a cache of the tables. After a failed commit the engine must be thrown away.
"""

import json
import operator
import time
from collections.abc import Iterable
from contextlib import nullcontext
from dataclasses import dataclass, field, replace
from functools import reduce
from typing import Any

import numpy as np

from miner import monitors
from miner.core import arrow
from miner.core.batch import Batch, Days, Delivery
from miner.core.load import Load
from miner.core.periods import DAY, END_OF_TIME, Duration
from miner.core.piece import Piece
from miner.core.sets import Array, Sets
from miner.engine import undo
from miner.engine.clock import Clock
from miner.engine.dropping import Dropping, Pin
from miner.engine.intake import Intake
from miner.engine.keeping import Keeping
from miner.errors import UsageError
from miner.monitors.base import Monitor
from miner.options.monitor import Settings
from miner.store import items, schema
from miner.store.baskets import KeptBaskets, Retention
from miner.store.database import Database
from miner.store.loads import Loads, save_bad_rows
from miner.store.stream import Stream

_LARGEST_COMMIT = 10_000_000  # baskets, after which no more deliveries join one
_SPARE_ITEMS = 100_000  # unused items are collected once about this many may have gathered
#: While deliveries go on, stale snapshots wait this many seconds, or times their last cost.
_RETAKING_REST = 30


@dataclass
class Command:
    """What the deliveries of one command have in common."""

    #: To store with its loads; `trust_dates` and `skip_bad_rows` also tell the engine what to do.
    options: dict[str, Any] = field(default_factory=dict)
    follow: bool = False
    first_load: int | None = None


#: For baskets whose dates were checked before.
BELIEVING = Command({"trust_dates": True}, first_load=1)


class Engine:
    def __init__(self, db: Database) -> None:
        self.db = db
        self.load()

    def load(self) -> None:
        """Reads its state from the tables."""
        db = self.db
        self.stream, self.vocabulary, self.loads = Stream.load(db), items.load(db), Loads(db)
        self.kept, self.undo = KeptBaskets(db, self.stream), undo.Undo(db, self.stream)
        self.clock, self.dropping = Clock(self.kept, self.loads), Dropping(self.kept, self.loads)
        self.monitors: list[Monitor] = []
        self._retake_at = time.monotonic() + _RETAKING_REST
        for row in db.rows(schema.monitors.select().order_by("id")):
            settings = Settings.parse(json.loads(row.settings))
            self.monitors.append(self.monitor(row.id, row.name, settings, json.loads(row.state)))
            self.monitors[-1].load()

    def monitor(self, number: int, name: str, settings: Settings, saved: dict[str, Any]) -> Monitor:
        """The object for a monitor, which has not read its records."""
        kind = monitors.class_of(settings)
        return kind(number, name, settings, self.kept, self.vocabulary, saved)

    def save(self) -> None:
        items.save_added(self.db, self.vocabulary)
        self.loads.save()
        self.stream.save(self.db)

    def commit(
        self, delivery: Delivery, following: Iterable[Delivery] = (), command: Command | None = None
    ) -> None:
        """Uses up the delivery: its baskets are overwritten.

        It takes in some of `following` too where that spares the monitors work: they then skip
        what has left their windows by the end, and read the rest back from the store.
        """
        stream, following, command = self.stream, iter(following), command or Command()
        with self.db.frugally() if delivery.continued else nullcontext(), self.db.transaction():
            commit = _Commit(stream.t, not stream.transactions, stream.newest, self.keeping())
            intake = self._take_in(delivery, command, commit)
            while delivery.continued and self._can_wait(intake.batch, stream.t - commit.began):
                if (more := next(following, None)) is None:
                    break
                self.dropping.append(intake.batch, Retention(after=0), ())
                intake.give_up_baskets()
                intake = self._take_in(delivery := more, command, commit)
            self._advance(commit)
            self._collect_items()
            self.save()

    def _can_wait(self, batch: Batch, arrived: int) -> bool:
        """Whether every monitor keeps a window that is longer than the batch."""
        span = 0 if batch.instants is None or not len(batch) else np.ptp(batch.instants)
        return arrived < _LARGEST_COMMIT and not self.stream.waiting and all(
            monitor.takes_changes
            and (span < w.length if isinstance(w, Duration) else len(batch) < (w or np.inf))
            for monitor in self.monitors
            for w in [monitor.settings.window]
        )  # fmt: skip

    def _take_in(self, delivery: Delivery, command: Command, commit: "_Commit") -> Intake:
        """Gives the new baskets their positions."""
        stream, batch = self.stream, self._register(delivery, command)
        rule = None
        if not command.options.get("trust_dates"):
            rule = self.clock.rule(self.monitors, delivery.days)
        if rule and delivery.days and not command.follow:
            self.clock.refuse_leap(rule, delivery.days, commit.now)
        admitted, has_waited = self.clock.admit(batch, rule, commit.now)
        lenient = has_waited or (command.follow and bool(command.options.get("skip_bad_rows")))
        intake = Intake(self.kept, self.loads, admitted, commit.began, lenient=lenient)
        if delivery.amends is not None:
            intake.amend_last(self.loads[delivery.amends])
        intake.check()
        intake.join_sessions()
        intake.merge_by_key(whole_files=delivery.days is not None, was_empty=commit.was_empty)
        if batch.cancelled is not None:
            intake.cancel(batch.cancelled)
        intake.drop_known()
        intake.drop_older_than(self._oldest_wanted(commit.keeping, keyed=admitted.keys is not None))
        intake.set_large_aside()
        self._mark_undo(delivery, intake, commit)
        stream.t += len(intake.batch)
        self._record_loads(delivery, intake)
        items.save_labels(self.db, delivery.batch.labels)
        commit.add(intake)
        return intake

    def _register(self, delivery: Delivery, command: Command) -> Batch:
        """Notes the loads' progress. Returns the baskets with the store's item ids, and loads."""
        for advance in delivery.advances:
            if advance.load not in self.loads:
                first = command.first_load = command.first_load or advance.load
                new = Load(advance.load, advance.source, command=first, options=command.options)
                self.loads[advance.load] = new
            self.loads.edit(advance.load).apply(advance)
            self.stream.newest_load = max(self.stream.newest_load, advance.load)
            save_bad_rows(self.db, advance.load, advance.bad_rows)
        batch = delivery.batch.without(self.stream.inputs.get("exclude", ()))
        if len(batch) and batch.instants is None and self.needs_time:
            raise UsageError(
                "a window or --keep in time needs each basket's time; give --time COLUMN"
            )
        ids, only = self.vocabulary.encode(batch.names), [a.load for a in delivery.advances[:1]]
        batch = batch.with_items(lambda baskets: baskets.renumbered(ids, in_place=not batch.parts))
        if batch.loads is None:
            batch = replace(batch, loads=np.broadcast_to(sum(only), len(batch)))
        if batch.replaces is None:
            batch = replace(batch, replaces=np.broadcast_to(delivery.replace, len(batch)))
        if batch.cancelled is not None and "load" not in batch.cancelled.column_names:
            loads = arrow.array(np.full(len(batch.cancelled), sum(only)))
            batch = replace(batch, cancelled=batch.cancelled.append_column("load", loads))
        for part in (batch, batch.parts):
            if part and part.instants is not None:
                for instant, _, load in zip(*(c.tolist() for c in Days.of(part)), strict=True):
                    self.loads.edit(load).note_times(instant - DAY, instant)
        return batch

    def _oldest_wanted(self, keeping: Keeping, *, keyed: bool) -> int:
        """Older baskets are dropped: nothing needs them, or their ids may have been forgotten."""
        oldest = -END_OF_TIME
        if self.monitors and all(monitor.settings.period for monitor in self.monitors):
            windows = (monitor.window.retain_windows(1) for monitor in self.monitors)
            oldest = reduce(operator.or_, windows, self.retention(keeping)).since
        return max(oldest, self.stream.ids_since or oldest) if keyed else oldest

    def _mark_undo(self, delivery: Delivery, intake: Intake, commit: "_Commit") -> None:
        """Sets the points to go back to, if a command or its last load now first has an effect."""
        batch, t = intake.batch, self.stream.t
        acting = batch.count_by_load().keys() | intake.correcting
        if not (starting := [load for load in acting if self.loads[load].first_t is None]):
            return

        def mark(slot: int, load: int, ahead: int) -> None:
            """`ahead` of the batch's baskets come before the point."""
            earlier = np.empty(0, np.int64) if batch.instants is None else batch.instants[:ahead]
            needs = (m.retention() for m in self.monitors if not m.exact or not m.takes_changes)
            retention = reduce(operator.or_, needs, commit.keeping.retention(t + ahead, earlier))
            stand = self.monitors if t + ahead == commit.began else []
            self.undo.mark(slot, Pin(load, t + ahead, retention), stand)

        first = self.loads[max(starting)].command or 0
        if is_new := first > self.undo.load_after(undo.COMMAND):
            mark(undo.COMMAND, first, 0)
        last = max((advance.load for advance in delivery.advances), default=0)
        if last in starting and last > self.undo.load_after(undo.LAST_LOAD):
            ahead = int(np.argmax(batch.loads == last)) if len(batch) else 0
            if ahead or not is_new:
                mark(undo.LAST_LOAD, last, ahead)

    def _record_loads(self, delivery: Delivery, intake: Intake) -> None:
        stream, forms = self.stream, Piece.concat(intake.forms)
        for number, count in intake.batch.count_by_load().items():
            load = self.loads.edit(number)
            load.baskets += count
            load.first_t = load.first_t or stream.t - len(intake.batch) + 1
        for load in map(self.loads.edit, intake.correcting):
            load.first_t = int(forms.t.min(initial=load.first_t or stream.t))
            if len(forms.t) and stream.newest is not None:
                load.note_times(int(forms.instants.min()), int(forms.instants.max()))
        if len(delivery.advances) == 1 and len(delivery.batch):
            last_t = None if intake.ends_aside else stream.t
            if delivery.amends is not None and len(delivery.batch) == 1:
                last_t = self.loads[delivery.amends].last_t
            self.loads[delivery.advances[0].load].last_t = last_t

    def _advance(self, commit: "_Commit") -> None:
        """Only the last intake still holds its baskets; the others' are stored."""
        stream, taken, batch = self.stream, commit.taken, commit.taken[-1].batch
        corrected = sum(intake.corrected for intake in taken)
        corrections = Piece.concat([form for intake in taken for form in intake.forms]).sorted()
        times = [one.batch.instants for one in taken if one.batch.instants is not None]
        instants, old = np.concatenate([np.empty(0, np.int64), *times]), stream.newest
        for monitor in self.monitors:
            monitor.note_changes(corrections, [instants, *(one.missed for one in taken)])
        if stream.t == commit.began and not corrected:
            return
        if corrected and stream.newest is not None:
            stream.newest = self.db.rows("store/newest_instant")[0].instant
        if len(instants):
            newest = int(instants.max())
            stream.newest = newest if stream.newest is None else max(stream.newest, newest)
        if old is not None and (stream.newest is None or stream.newest < old):
            stream.recent = {}  # it must not count periods that are now empty
        self.kept.hold(batch)
        keeping = self.keeping()
        for monitor in self.monitors:
            monitor.receive(instants, corrections, corrected)
        self.dropping.append(batch, self.retention(keeping), self.undo.pins)
        for monitor in self.monitors:
            monitor.catch_up()
        self.dropping.drop_unneeded(self.retention(keeping), self.undo.pins)
        self.kept.hold(Batch(Sets.of()))

    def retake_snapshots(self, *, patiently: bool = False) -> None:
        """Takes the stale and missing snapshots again; if `patiently`, only now and then."""
        start, owing = time.monotonic(), [m for m in self.monitors if m.owed_from is not None]
        if owing and not (patiently and start < self._retake_at):
            with self.db.transaction():
                for monitor in owing:
                    monitor.retake_snapshots()
            self._retake_at = time.monotonic() + _RETAKING_REST * max(time.monotonic() - start, 1)

    @property
    def needs_time(self) -> bool:
        spans = [Duration.parse(self.stream.keep), *(m.settings.window for m in self.monitors)]
        return any(isinstance(span, Duration) for span in spans)

    def keeping(self) -> Keeping:
        return Keeping(
            self.kept, [m.settings for m in self.monitors if m.exact and m.takes_changes]
        )

    def retention(self, keeping: Keeping | None = None) -> Retention:
        """What the store needs: the most that any monitor does, or `--keep` if more."""
        needs = (monitor.retention() for monitor in self.monitors)
        return reduce(operator.or_, needs, (keeping or self.keeping()).retention(self.stream.t))

    def _collect_items(self) -> None:
        if len(self.vocabulary) > 2 * self.stream.items_in_use + _SPARE_ITEMS:
            items.save_added(self.db, self.vocabulary)
            pinned = np.concatenate([[], *(monitor.pinned_items() for monitor in self.monitors)])
            items.collect(self.db, self.vocabulary, pinned)
            self.stream.items_in_use = len(self.vocabulary)


@dataclass
class _Commit:
    """What one transaction has taken in so far."""

    #: The newest position before it, and whether the store had no basket.
    began: int
    was_empty: bool
    #: The latest instant so far.
    now: int | None
    keeping: Keeping
    taken: list[Intake] = field(default_factory=list)

    def add(self, intake: Intake) -> None:
        self.taken.append(intake)
        times: list[Array] = [form.instants[form.signs > 0] for form in intake.forms]
        times = times if self.now is not None else []
        times += [] if intake.batch.instants is None else [intake.batch.instants]
        for instants in filter(len, times):
            self.now = int(instants.max(initial=self.now or -END_OF_TIME))
            self.keeping.note(instants)
