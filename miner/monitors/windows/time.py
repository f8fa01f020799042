"""The lane of a time window: the newest period that holds data, and some before it."""

from datetime import datetime
from itertools import pairwise
from typing import Any

import numpy as np

from miner.core import arrow
from miner.core.batch import Batch
from miner.core.periods import END_OF_TIME, Calendar, Duration, to_local
from miner.core.sets import Array, Sets
from miner.monitors.windows.base import Window
from miner.options.monitor import Settings
from miner.store.baskets import KeptBaskets, Retention, in_order


class TimeWindow(Window):
    """Baskets stand in order of period, then of arrival.

    While they arrive in order, a position is a `t`. A late basket either has the lane rearranged,
    after which the positions up to `_arranged_to` are found by time, or it gets no position.
    """

    def __init__(self, settings: Settings, kept: KeptBaskets, state: dict[str, Any]) -> None:
        super().__init__(settings, kept, state)
        assert isinstance(settings.window, Duration) and settings.period
        self._period, self._length = settings.period, settings.window
        self._width = settings.window.periods_of(settings.period) or 1
        # The number and last position of each period that holds data. The first only marks
        # where the second begins.
        self._numbers = np.array(state.get("numbers", [-END_OF_TIME]), np.int64)
        self._ends = np.array(state.get("ends", [0]), np.int64)
        self._arranged_to: int = state.get("arranged_to", 0)
        # Past the position `_gaps[i]`, a `t` is `_skipped[i]` more than its position.
        self._gaps = np.array(state.get("gaps", [-1]), np.int64)
        self._skipped = np.array(state.get("skipped", [0]), np.int64)
        #: Baskets before this instant were gone when the monitor was added.
        self._known_since: int | None = state.get("known_since")
        self._read: tuple[int, Sets] = (0, Sets.of())

    @property
    def _calendar(self) -> Calendar:
        return Calendar(self._period, self.kept.stream.timezone)

    def state(self) -> dict[str, Any]:
        return {
            "end": self.end,
            "numbers": self._numbers.tolist(),
            "ends": self._ends.tolist(),
            "arranged_to": self._arranged_to,
            "gaps": self._gaps.tolist(),
            "skipped": self._skipped.tolist(),
            "known_since": self._known_since,
        }

    def start(self) -> int:
        self._known_since = self.kept.stream.kept_since
        return self._arrange(END_OF_TIME)

    def _periods(self, batch: Batch) -> tuple[Array, Array]:
        """Each arriving basket's period, and whether that is late."""
        instants = np.empty(0, np.int64) if batch.instants is None else batch.instants
        numbers = self._calendar.numbers(instants)
        return numbers, numbers < np.maximum.accumulate(np.maximum(numbers, self._numbers[-1]))

    def is_late(self, batch: Batch) -> Array:
        return self._periods(batch)[1]

    def extend(self, batch: Batch) -> None:
        self._forget_the_old()
        was_open, (numbers, late) = int(self._numbers[-1]), self._periods(batch)
        gaps, lengths = np.unique(self.end + np.cumsum(~late)[late], return_counts=True)
        self._gaps = np.concatenate((self._gaps, gaps))
        self._skipped = np.concatenate((self._skipped, self._skipped[-1] + np.cumsum(lengths)))
        self._append(numbers[~late])
        self._find_due(was_open)

    def _forget_the_old(self) -> None:
        reached = int(self._ends.searchsorted(self.end - self.reach_back, "right")) - 1
        first = max(min(int(self._row_before(self.end)), reached), 0)
        self._numbers, self._ends = self._numbers[first:], self._ends[first:]
        first = max(int(self._gaps.searchsorted(self._ends[0])) - 1, 0)
        self._gaps, self._skipped = self._gaps[first:], self._skipped[first:]

    def _append(self, numbers: Array) -> None:
        """Adds a position for each of `numbers`, which never fall."""
        self._read = (0, Sets.of())
        if len(numbers):
            lasts = np.flatnonzero(np.append(numbers[1:] != numbers[:-1], True))
            whole = len(self._numbers) - int(numbers[0] == self._numbers[-1])
            self._numbers = np.concatenate((self._numbers[:whole], numbers[lasts]))
            self._ends = np.concatenate((self._ends[:whole], self.end + lasts + 1))
            self.end += len(numbers)

    def _find_due(self, was_open: int) -> None:
        """A snapshot is due at the end of its span, once a later span holds data."""
        every, calendar = self.settings.snapshot_every, self._calendar
        if isinstance(every, Duration):
            first = max(int(self._numbers.searchsorted(was_open)), 1)
            starts = np.array([calendar.start(n) for n in self._numbers[first:]], np.int64)
            spans = Calendar(every, calendar.timezone).numbers(starts)
            self.due = self._ends[first:-1][spans[:-1] != spans[1:]]

    def rearrange(self) -> int:
        was_open = int(self._numbers[-1])
        start = self._arrange(was_open)
        self._find_due(was_open)
        return start

    def _arrange(self, period: int) -> int:
        """Numbers the baskets anew from the window of `period`, or of the newest if earlier."""
        stream, calendar, since = self.kept.stream, self._calendar, -END_OF_TIME
        if stream.newest is not None and period > -END_OF_TIME:
            since = calendar.window_start(min(period, calendar.number(stream.newest)), self._length)
        rows = self.kept.db.arrow("store/basket_times", since=since)
        self._arranged_to, self.end = stream.t, stream.t - len(rows)
        self._numbers, self._ends = np.array([-END_OF_TIME]), np.array([self.end])
        self._append(np.sort(calendar.numbers(arrow.to_numpy(rows["instant"]))))
        return int(self._ends[0])

    def _t(self, positions: Any) -> Any:
        return positions + self._skipped[self._gaps.searchsorted(positions) - 1]

    def read(self, after: int, end: int) -> Sets:
        split = min(max(after, self._arranged_to), end)
        parts = [self._read_arranged(after, split)] if after < split else []
        if split < end:
            first, last = int(self._t(split + 1)), int(self._t(end))
            parts.append(self.kept.read(first - 1, last))
            if last - first >= end - split:
                parts[-1] = parts[-1].take(self._t(np.arange(split, end) + 1) - first)
        return Sets.concat(parts)

    def _read_arranged(self, after: int, end: int) -> Sets:
        start, baskets = self._read
        if not start <= after <= end <= start + len(baskets):
            ahead = min(max(end, after + 100_000), self._arranged_to)
            first, last = self._ends.searchsorted([after + 1, ahead])
            calendar = self._calendar
            rows = self.kept.db.arrow(
                "store/baskets_by_time",
                since=calendar.start(self._numbers[first]),
                until=calendar.start(self._numbers[last] + 1),
                end=self._arranged_to,
            )
            numbers = calendar.numbers(arrow.to_numpy(rows["instant"]))
            start = int(self._ends[first - 1])
            baskets = in_order(rows, arrow.to_numpy(rows["t"]), numbers)
            self._read = start, baskets
        return baskets.slice(after - start, end - start)

    def _row_before(self, t: Any) -> Any:
        own = self._numbers[self._ends.searchsorted(t)]
        return np.maximum(self._numbers.searchsorted(own - self._width, "right") - 1, 0)

    def before(self, t: Any) -> Any:
        return self._ends[self._row_before(t)]

    def size(self, t: Any) -> Any:
        return t - self.before(t)

    def period_ends(self, after: int, end: int) -> Array:
        ends = self._ends[:-1]
        return ends[ends.searchsorted(after) : ends.searchsorted(end)]

    def period(self, t: int) -> datetime | None:
        row, calendar = int(self._ends.searchsorted(t)), self._calendar
        return to_local(calendar.start(self._numbers[row]), calendar.timezone) if row else None

    def empty_periods(self) -> list[dict[str, Any]]:
        runs, calendar, numbers = [], self._calendar, self._numbers.tolist()
        for earlier, later in pairwise(number for number in numbers if number > -END_OF_TIME):
            if (first := max(earlier + 1, numbers[-1] - self._width + 1)) < later:
                start = to_local(calendar.start(first), calendar.timezone)
                runs.append({"start": start, "periods": later - first})
        return runs

    @property
    def given(self) -> Retention:
        return Retention(since=self._known_since or -END_OF_TIME)

    @property
    def partial(self) -> bool:
        return self.given.since > self.retain_windows(1).since

    def retain_windows(self, count: int) -> Retention:
        if len(self._numbers) == 1:
            return Retention(since=-END_OF_TIME)
        return Retention(since=self._calendar.window_start(self._numbers[-1], self._length, count))

    def retain_after(self, position: int) -> Retention:
        if position >= self._arranged_to:
            return Retention(after=int(self._t(position + 1)) - 1)
        row = max(int(self._ends.searchsorted(position + 1)), 1)
        return Retention(self._arranged_to, self._calendar.start(self._numbers[row]))
