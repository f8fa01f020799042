"""Holds back the baskets whose time the stream has not reached, and lets them in when it has."""

import logging
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from miner.core import arrow, periods
from miner.core.batch import Batch, Days
from miner.core.periods import DAY, END_OF_TIME, SECOND, Duration
from miner.core.sets import Array
from miner.engine.now import FEW, Rule
from miner.errors import InputError
from miner.formats import folding
from miner.monitors.base import Monitor
from miner.store import schema
from miner.store.baskets import KeptBaskets, as_batch
from miner.store.loads import Loads

WAITING = "baskets that wait for their time"
#: A stream that is this far ahead of the wall clock is on a local clock, and stays so.
_ANOTHER_ZONE = 25 * 60 * SECOND


class Clock:
    """`stream.clock` holds that `lead`, and how many baskets have come since it `stalled`."""

    def __init__(self, kept: KeptBaskets, loads: Loads) -> None:
        self._kept, self._db, self._stream, self._loads = kept, kept.db, kept.stream, loads
        self._has_told = False

    def _wall(self) -> int:
        return periods.latest_plausible() - DAY + self._stream.clock.get("lead", 0)

    def rule(self, monitors: Sequence[Monitor], days: Days | None) -> Rule | None:
        """That of the shortest time window, if there is one."""
        lengths = [
            (window.length, period.length, monitor.extent.n)
            for monitor in monitors
            if isinstance(window := monitor.settings.window, Duration)
            if (period := monitor.settings.period)
        ]
        if not lengths:
            return None
        length, step, n = min(lengths)
        announced = int(days.instants[-1]) if days else None
        return Rule(length, step, self._wall(), n, self._count_stored, announced)

    def _count_stored(self, after: int, last: int) -> int:
        return self._db.rows("store/count_between", after=after, last=last)[0].n

    def refuse_leap(self, rule: Rule, days: Days, now: int | None) -> None:
        """Files are refused whole, before any of them is committed. A few strays only wait."""
        beyond = days.instants > (edge := rule.before_leap(days.instants, days.counts, now))
        whole = np.setdiff1d(days.loads[beyond], days.loads[~beyond])
        if len(whole) or days.counts[beyond].sum() > FEW:
            first = int(beyond.argmax())
            later, earlier = (
                periods.to_local(instant, self._stream.timezone)
                for instant in (days.instants[first], edge - rule.slack)
            )
            raise InputError(
                f"{self._loads[int(days.loads[first])].source} has baskets of {later:%Y-%m-%d}, "
                f"{(later - earlier).days:,} days after the newest before them; mend the dates, or "
                "if they are right, add --trust-dates"
            )

    def is_due(self) -> bool:
        """Whether the wall clock has reached a basket that came ahead of it."""
        return bool(self._stream.waiting and self._waiting()[1].any())

    def _waiting(self) -> tuple[Array, Array]:
        """Each waiting basket's instant, and whether the wall clock has reached it since."""
        if not self._stream.waiting:
            return np.empty(0, np.int64), np.empty(0, bool)
        due, early = map(arrow.to_numpy, self._db.arrow("store/waiting_times").columns)
        return due, early & (due <= self._wall())

    def admit(self, batch: Batch, rule: Rule | None, now: int | None) -> tuple[Batch, bool]:
        """The baskets that count now, and whether any of them have waited."""
        stream, limit = self._stream, END_OF_TIME
        if stream.waiting and batch.keys is not None and np.any(batch.replaces):
            replaced = self._db.arrow("store/drop_waiting", incoming=arrow.table(key=batch.keys))
            self._count(-1, arrow.to_numpy(replaced["load"]))
        waiting, ripe = self._waiting()
        arriving = waiting[ripe]
        if batch.instants is not None:
            arriving = np.append(arriving, batch.instants)
        if rule and len(arriving):
            stalled = min(stream.clock.get("stalled", 0), int((~ripe).sum()))
            limit, stream.clock["stalled"] = rule.move(now, waiting[~ripe], stalled, arriving)
            if limit - rule.clock > max(_ANOTHER_ZONE, rule.slack):
                stream.clock["lead"] = stream.clock.get("lead", 0) + limit - rule.clock
        elif rule:
            return batch, False
        if batch.instants is not None and (ahead := batch.instants > limit).any():
            self._hold(batch.take(ahead))
            batch = batch.take(~ahead)
        return (self._released(batch, limit), True) if (waiting <= limit).any() else (batch, False)

    def _count(self, sign: int, loads: Array) -> None:
        self._stream.waiting += sign * len(loads)
        for number, count in Counter(loads.tolist()).items():
            load = self._loads.edit(number)
            load.dropped = load.dropped + Counter({WAITING: sign * count})

    def _hold(self, batch: Batch) -> None:
        parts, owners = folding.unfolded(batch)
        assert batch.instants is not None and parts.loads is not None
        due, places = batch.instants[owners], np.arange(len(parts))
        rows = self._kept.as_rows(
            parts, place=places, due=due, early=due > self._wall(), replaces=parts.replaces
        )
        self._db.insert(schema.waiting, rows, step=self._stream.next_step())
        if not (self._has_told and self._stream.waiting):
            logging.getLogger("miner").warning(
                "%s has a basket of %s, which is ahead of the stream. Such baskets wait for their "
                "time; `ingest --trust-dates` counts them at once.",
                self._loads[int(parts.loads[0])].source,
                f"{periods.to_local(due[0], self._stream.timezone):%Y-%m-%d %H:%M:%S}",
            )
        self._has_told = True
        self._count(1, parts.loads)

    def _released(self, batch: Batch, now: int) -> Batch:
        """The batch with the baskets that have waited until `now`, each where its time comes."""
        rows = self._db.arrow("store/release_waiting", now=now)
        rows = rows.sort_by([(name, "ascending") for name in ("due", "step", "place")])
        released, parts = as_batch(rows), folding.unfolded(batch)[0]
        assert released.loads is not None
        self._count(-1, released.loads)
        reached = np.maximum.accumulate([] if parts.instants is None else parts.instants)
        order = np.argsort(np.append(arrow.to_numpy(rows["due"]), reached), kind="stable")
        both = Batch.concat([released, parts]).at(order)
        whole = folding.by_key(both, sessions=bool(self._stream.session_gap))
        return replace(whole, cancelled=batch.cancelled)
