"""One transaction's way from deliveries to stored baskets and up-to-date monitors."""

import operator
from dataclasses import dataclass, field, replace
from functools import reduce
from typing import Any

import numpy as np

from miner.core import arrow
from miner.core.batch import Batch, Days, Delivery
from miner.core.load import Load
from miner.core.periods import DAY, END_OF_TIME, Duration
from miner.core.piece import Piece
from miner.core.sets import Sets
from miner.engine import undo
from miner.engine.dropping import Pin
from miner.engine.intake import Intake
from miner.engine.state import State
from miner.errors import UsageError
from miner.store import items
from miner.store.baskets import Retention
from miner.store.loads import save_bad_rows

_LARGEST_COMMIT = 10_000_000  # baskets, after which no more deliveries join one


@dataclass
class Command:
    """What the deliveries of one command have in common."""

    #: To store with its loads; `trust_dates` and `skip_bad_rows` also tell the engine what to do.
    options: dict[str, Any] = field(default_factory=dict)
    follow: bool = False
    first_load: int | None = None


#: For baskets whose dates were checked before.
BELIEVING = Command({"trust_dates": True}, first_load=1)


class Commit:
    def __init__(self, state: State, command: Command) -> None:
        self._state, self._command, self._keeping = state, command, state.keeping()
        self._stream, self._loads = state.stream, state.loads
        self._kept, self._monitors = state.kept, state.monitors
        #: The newest position before it, and whether the store had no basket.
        self._began, self._was_empty = state.stream.t, not state.stream.transactions
        #: The latest instant so far.
        self._now = state.stream.newest
        self._taken: list[Intake] = []

    def can_wait(self) -> bool:
        """Whether every monitor keeps a window that is longer than the last batch."""
        batch, arrived = self._taken[-1].batch, self._stream.t - self._began
        span = 0 if batch.instants is None or not len(batch) else np.ptp(batch.instants)
        return arrived < _LARGEST_COMMIT and not self._stream.waiting and all(
            monitor.takes_changes
            and (span < w.length if isinstance(w, Duration) else len(batch) < (w or np.inf))
            for monitor in self._monitors
            for w in [monitor.settings.window]
        )  # fmt: skip

    def store_last(self) -> None:
        """Stores the last batch whole, to make room for another."""
        self._state.dropping.append(self._taken[-1].batch, Retention(after=0), ())
        self._taken[-1].give_up_baskets()

    def take_in(self, delivery: Delivery) -> None:
        """Gives the new baskets their positions."""
        stream, batch = self._stream, self._register(delivery)
        rule = None
        if not self._command.options.get("trust_dates"):
            rule = self._state.clock.rule(self._monitors, delivery.days)
        if rule and delivery.days and not self._command.follow:
            self._state.clock.refuse_leap(rule, delivery.days, self._now)
        admitted, has_waited = self._state.clock.admit(batch, rule, self._now)
        is_unattended = self._command.follow and self._command.options.get("skip_bad_rows", False)
        lenient = has_waited or is_unattended  # nobody could mend those baskets and try again
        intake = Intake(self._kept, self._loads, admitted, self._began, lenient=lenient)
        if delivery.amends is not None:
            intake.amend_last(self._loads[delivery.amends])
        intake.check()
        intake.join_sessions()
        intake.merge_by_key(whole_files=delivery.days is not None, was_empty=self._was_empty)
        if batch.cancelled is not None:
            intake.cancel(batch.cancelled)
        intake.drop_known()
        intake.drop_older_than(self._oldest_wanted(keyed=admitted.keys is not None))
        intake.set_large_aside()
        self._mark_undo(delivery, intake)
        stream.t += len(intake.batch)
        self._record_loads(delivery, intake)
        items.save_labels(self._state.db, delivery.batch.labels)
        self._note(intake)

    def _register(self, delivery: Delivery) -> Batch:
        """Notes the loads' progress. Returns the baskets with the store's item ids, and loads."""
        for advance in delivery.advances:
            if advance.load not in self._loads:
                first = self._command.first_load = self._command.first_load or advance.load
                new = self._loads[advance.load] = Load(advance.load, advance.source)
                new.command, new.options = first, self._command.options
            self._loads.edit(advance.load).apply(advance)
            self._stream.newest_load = max(self._stream.newest_load, advance.load)
            save_bad_rows(self._state.db, advance.load, advance.bad_rows)
        batch = delivery.batch.without(self._stream.inputs.get("exclude", ()))
        if len(batch) and batch.instants is None and self._state.needs_time:
            raise UsageError(
                "a window or --keep in time needs each basket's time; give --time COLUMN"
            )
        ids = self._state.vocabulary.encode(batch.names)
        only = delivery.advances[0].load if delivery.advances else 0
        batch = batch.with_items(lambda baskets: baskets.renumbered(ids, in_place=not batch.parts))
        if batch.loads is None:
            batch = replace(batch, loads=np.broadcast_to(only, len(batch)))
        if batch.replaces is None:
            batch = replace(batch, replaces=np.broadcast_to(delivery.replace, len(batch)))
        if batch.cancelled is not None and "load" not in batch.cancelled.column_names:
            loads = arrow.array(np.full(len(batch.cancelled), only))
            batch = replace(batch, cancelled=batch.cancelled.append_column("load", loads))
        for part in (batch, batch.parts):
            if part and part.instants is not None:
                for instant, _, load in zip(*(c.tolist() for c in Days.of(part)), strict=True):
                    self._loads.edit(load).note_times(instant - DAY, instant)
        return batch

    def _oldest_wanted(self, *, keyed: bool) -> int:
        """Older baskets are dropped: nothing needs them, or their ids may have been forgotten."""
        oldest = -END_OF_TIME
        if self._monitors and all(monitor.settings.period for monitor in self._monitors):
            windows = (monitor.window.retain_windows(1) for monitor in self._monitors)
            oldest = reduce(operator.or_, windows, self._state.retention(self._keeping)).since
        return max(oldest, self._stream.ids_since or oldest) if keyed else oldest

    def _mark_undo(self, delivery: Delivery, intake: Intake) -> None:
        """Sets the points to go back to, if a command or its last load now first has an effect."""
        batch, t = intake.batch, self._stream.t
        acting = batch.count_by_load().keys() | intake.correcting
        if not (starting := [load for load in acting if self._loads[load].first_t is None]):
            return

        def mark(slot: int, load: int, ahead: int) -> None:
            """`ahead` of the batch's baskets come before the point."""
            earlier = np.empty(0, np.int64) if batch.instants is None else batch.instants[:ahead]
            needs = (m.retention() for m in self._monitors if not m.exact or not m.takes_changes)
            retention = reduce(operator.or_, needs, self._keeping.retention(t + ahead, earlier))
            stand = self._monitors if t + ahead == self._began else []
            self._state.undo.mark(slot, Pin(load, t + ahead, retention), stand)

        first = self._loads[max(starting)].command or 0
        if is_new := first > self._state.undo.load_after(undo.COMMAND):
            mark(undo.COMMAND, first, 0)
        last = max((advance.load for advance in delivery.advances), default=0)
        if last in starting and last > self._state.undo.load_after(undo.LAST_LOAD):
            ahead = int(np.argmax(batch.loads == last)) if len(batch) else 0
            if ahead or not is_new:
                mark(undo.LAST_LOAD, last, ahead)

    def _record_loads(self, delivery: Delivery, intake: Intake) -> None:
        stream, forms = self._stream, Piece.concat(intake.forms)
        for number, count in intake.batch.count_by_load().items():
            load = self._loads.edit(number)
            load.baskets += count
            load.first_t = load.first_t or stream.t - len(intake.batch) + 1
        for load in map(self._loads.edit, intake.correcting):
            load.first_t = int(forms.t.min(initial=load.first_t or stream.t))
            if len(forms.t) and stream.newest is not None:
                load.note_times(int(forms.instants.min()), int(forms.instants.max()))
        if len(delivery.advances) == 1 and len(delivery.batch):
            last_t = None if intake.ends_aside else stream.t
            if delivery.amends is not None and len(delivery.batch) == 1:
                last_t = self._loads[delivery.amends].last_t
            self._loads[delivery.advances[0].load].last_t = last_t

    def _note(self, intake: Intake) -> None:
        self._taken.append(intake)
        times = [form.instants[form.signs > 0] for form in intake.forms if self._now is not None]
        times += [] if intake.batch.instants is None else [intake.batch.instants]
        for instants in filter(len, times):
            self._now = int(instants.max(initial=self._now or -END_OF_TIME))
            self._keeping.note(instants)

    def advance(self) -> None:
        """Brings the monitors up to date. Only the last batch is still in memory."""
        stream, taken, batch = self._stream, self._taken, self._taken[-1].batch
        corrected = sum(intake.corrected for intake in taken)
        corrections = Piece.concat([form for intake in taken for form in intake.forms]).sorted()
        times = [one.batch.instants for one in taken if one.batch.instants is not None]
        instants, old = np.concatenate([np.empty(0, np.int64), *times]), stream.newest
        for monitor in self._monitors:
            monitor.note_changes(corrections, [instants, *(one.missed for one in taken)])
        if stream.t == self._began and not corrected:
            return
        if corrected and stream.newest is not None:
            stream.newest = self._state.db.rows("store/newest_instant")[0].instant
        if len(instants):
            newest = int(instants.max())
            stream.newest = newest if stream.newest is None else max(stream.newest, newest)
        if old is not None and (stream.newest is None or stream.newest < old):
            stream.recent = {}  # it must not count periods that are now empty
        self._kept.hold(batch)
        keeping = self._state.keeping()
        for monitor in self._monitors:
            monitor.receive(instants, corrections, corrected)
        self._state.dropping.append(batch, self._state.retention(keeping), self._state.undo.pins)
        for monitor in self._monitors:
            monitor.catch_up()
        self._state.dropping.drop_unneeded(self._state.retention(keeping), self._state.undo.pins)
        self._kept.hold(Batch(Sets.of()))
