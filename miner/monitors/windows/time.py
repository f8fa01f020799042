"""The window of the newest period that holds data, and some periods before it."""

from datetime import datetime
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from miner.core.periods import END_OF_TIME, Calendar, Duration, to_instant, to_local
from miner.core.piece import Piece
from miner.core.sets import Array
from miner.monitors.windows.base import Extent, Lineup, Window
from miner.options.monitor import Settings
from miner.store.baskets import KeptBaskets, Retention

_AT_A_TIME = 100_000


class Periods(NamedTuple):
    """An entry for each period that holds data, in order."""

    numbers: Array
    sizes: Array
    #: The position before its first arrival, and that of its last.
    befores: Array
    lasts: Array

    def with_baskets(
        self, numbers: Array, arrived_after: Array, t: Array, signs: Array
    ) -> "Periods":
        """With baskets in these periods added or, by their signs, taken out."""
        heads = np.flatnonzero(np.diff(numbers, prepend=-END_OF_TIME))
        distinct, rows = np.unique(np.append(self.numbers, numbers[heads]), return_inverse=True)
        sizes, lasts = np.zeros((2, len(distinct)), np.int64)
        befores = np.full(len(distinct), END_OF_TIME)
        for total, combine, own, added in (
            (sizes, np.add, self.sizes, signs),
            (befores, np.minimum, self.befores, arrived_after),
            (lasts, np.maximum, self.lasts, t),
        ):
            combine.at(total, rows, np.append(own, combine.reduceat(added, heads)))
        return Periods(*(column[sizes > 0] for column in (distinct, sizes, befores, lasts)))


class TimeWindow(Window):
    """A late basket is one that leaves early. Only the baskets that count fill its blocks."""

    def __init__(self, settings: Settings, kept: KeptBaskets, state: dict[str, Any]) -> None:
        super().__init__(settings, kept, state)
        assert isinstance(settings.window, Duration) and settings.period
        self._period, self._length = settings.period, settings.window
        self.width = settings.window.periods_of(settings.period) or 1
        #: Where the blocks end. The first entry only marks where the second block begins.
        self._block_ends = np.array(state.get("block_ends", [0]), np.int64)
        #: How many baskets the open block holds.
        self._filled: int = state.get("filled", 0)
        #: Baskets before this instant were gone when the monitor was added.
        self._known_since: int | None = state.get("known_since")
        #: Up to this position late baskets count in any case: they were in when it was added.
        self._started_at: int = state.get("started_at", 0)
        self._set(Periods(*(np.array(state.get(c, []), np.int64) for c in Periods._fields)))

    def _set(self, held: Periods, reached: int = END_OF_TIME) -> None:
        """`reached` is the number of the period that the window had come to before this commit."""
        self.held = held
        self._totals = np.append(0, np.cumsum(held.sizes))
        self._befores = np.minimum.accumulate(held.befores[::-1])[::-1]
        #: The window moves on from a period only once this commit has brought all of it.
        self._ends = np.maximum.accumulate(held.lasts)
        self._reached = min(int(held.numbers.searchsorted(reached)), len(held.numbers) - 1)

    @property
    def calendar(self) -> Calendar:
        return Calendar(self._period, self.kept.stream.timezone)

    @property
    def _newest(self) -> int:
        return int(self.held.numbers[-1]) if len(self.held.numbers) else -END_OF_TIME

    def state(self) -> dict[str, Any]:
        periods = {name: column.tolist() for name, column in self.held._asdict().items()}
        return super().state() | periods | {
            "block_ends": self._block_ends.tolist(),
            "filled": self._filled,
            "known_since": self._known_since,
            "started_at": self._started_at,
        }  # fmt: skip

    def _forget_the_past(self) -> None:
        """Drops the periods and blocks before the window and the open block, but for the last."""
        now, open_block = self.now, self._block_ends[-1]
        first = min(self.held.numbers.searchsorted(now.first), self._ends.searchsorted(open_block))
        self._set(Periods(*(column[max(first - 1, 0) :] for column in self.held)))
        self._block_ends = self._block_ends[self.blocks_ended(now.before) :]

    def start(self) -> None:
        stream, calendar, since = self.kept.stream, self.calendar, END_OF_TIME
        if stream.newest is not None:
            since = calendar.window_start(calendar.number(stream.newest), self._length)
        t, instants = self.kept.times(since)
        past = self.held.numbers[self.held.numbers < calendar.number(since)][-1:] if len(t) else t
        earlier = Periods(past, np.ones_like(past), np.zeros_like(past), np.zeros_like(past))
        self._set(earlier.with_baskets(calendar.numbers(instants), t - 1, t, np.ones_like(t)))
        self.end = self._started_at = self.corrected_at = stream.t
        self._known_since = stream.kept_since
        self._block_ends, self._filled = np.array([t[0] - 1 if len(t) else self.end]), 0
        self._fill_blocks(t)

    def extend(self, instants: Array, corrections: Piece) -> int:
        self._forget_the_past()
        old, was_open, held = self.now, self._newest, self.held
        if len(corrections.t):
            forms, self.corrected_at = self.remaining(corrections, old), self.end
            held = held.with_baskets(self.periods(forms), forms.arrived_after, forms.t, forms.signs)
        newest, late = was_open, 0
        for start in range(0, len(instants), _AT_A_TIME):
            numbers = self.calendar.numbers(instants[start : start + _AT_A_TIME])
            on_time = np.maximum.accumulate(np.maximum(numbers, newest))
            counts = numbers >= (old.first if self.takes_changes else on_time)
            t = self.end + 1 + np.flatnonzero(counts)
            held = held.with_baskets(numbers[counts], t - 1, t, np.ones_like(t))
            self._fill_blocks(t)
            newest, late = on_time[-1], late + len(numbers) - len(t)
            self.end += len(numbers)
        self._set(held, was_open)
        self.due = self._snapshots_due(old.t)
        if self._newest < was_open:  # its newest baskets were corrected away, so "now" goes back
            self.start()
        return 0 if self.takes_changes else late

    def _fill_blocks(self, t: Array) -> None:
        ends = t[self.block - self._filled - 1 :: self.block]
        self._block_ends = np.append(self._block_ends, ends)
        self._filled = (self._filled + len(t)) % self.block

    def _snapshots_due(self, earliest: int) -> list[Extent]:
        """A snapshot is due at the end of its span, once a later span holds data."""
        every, calendar = self.settings.snapshot_every, self.calendar
        if not isinstance(every, Duration) or self._reached < 0:
            return []
        starts = np.array([calendar.start(n) for n in self.held.numbers[self._reached :]], np.int64)
        spans = Calendar(every, calendar.timezone).numbers(starts)
        rows = self._reached + np.flatnonzero(spans[:-1] != spans[1:])
        return [self._extent(row, max(int(self._ends[row]), earliest)) for row in rows.tolist()]

    def at(self, t: int) -> Extent:
        row = min(max(int(self._ends.searchsorted(t)), self._reached), len(self._ends) - 1)
        return self._extent(row, t)

    @property
    def now(self) -> Extent:
        return self._extent(len(self._ends) - 1, self.end)

    def _extent(self, row: int, t: int) -> Extent:
        if row < 0:
            return Extent(t, t, 0, 0, -END_OF_TIME, -END_OF_TIME)
        last = int(self.held.numbers[row])
        first = int(self.held.numbers.searchsorted(last - self.width + 1))
        before, n = min(int(self._befores[first]), t), self._totals[row + 1] - self._totals[first]
        return Extent(t, before, int(n), 0, last - self.width + 1, last)

    def _since(self, extent: Extent) -> int:
        return self.calendar.start(extent.first) if extent.first > -END_OF_TIME else -END_OF_TIME

    def read(self, after: int, end: int, extent: Extent) -> Piece:
        if self.takes_changes:
            return self.kept.read_since(after, end, self._since(extent))
        # Its blocks must hold the same baskets wherever the commits fall, so none is missing.
        piece = self.kept.read_since(after, end, -END_OF_TIME)
        rows = np.minimum(self._ends.searchsorted(piece.t), len(self._ends) - 1)
        numbers = self.periods(piece)
        early = (piece.t <= self._started_at) & (numbers >= extent.first)
        return piece.take((numbers == self.held.numbers[rows]) | early)

    def lineup(self, extents: list[Extent]) -> Lineup:
        whole = extents[0]._replace(t=extents[-1].t)
        piece = Piece.concat([self.remaining(one, whole) for one in self.contents(whole)])
        numbers, baskets = self.periods(piece), piece.baskets
        if (numbers[1:] < numbers[:-1]).any():
            order = np.argsort(numbers, kind="stable")
            numbers, baskets = numbers[order], baskets.take(order)
        _, _, _, _, firsts, lasts = (np.array(column) for column in zip(*extents, strict=True))
        return Lineup(baskets.slice, numbers.searchsorted(firsts), numbers.searchsorted(lasts + 1))

    def periods(self, piece: Piece) -> Array:
        return self.calendar.numbers(piece.instants)

    def period_start(self, extent: Extent) -> datetime | None:
        return self.local_start(extent.last) if extent.n else None

    def local_start(self, number: int) -> datetime:
        return to_local(self.calendar.start(number), self.kept.stream.timezone)

    def place(self, t: int, period: datetime | None) -> int:
        assert period
        return self.calendar.number(to_instant(period, self.kept.stream.timezone))

    def start_of(self, place: int) -> tuple[int, datetime | None]:
        return 0, self.local_start(place) if place > -END_OF_TIME else None

    @property
    def next_place(self) -> int:
        every, calendar = self.settings.snapshot_every, self.calendar
        if not len(self.held.numbers) or not isinstance(every, Duration):
            return self._newest
        spans = Calendar(every, calendar.timezone)
        return calendar.number(spans.start(spans.number(calendar.start(self._newest))))

    def changed_places(self, corrections: Piece, arrivals: list[Array]) -> Array:
        open_from = self.calendar.start(self._newest) if len(self.held.numbers) else -END_OF_TIME
        late = (instants[instants < open_from] for instants in arrivals)
        return np.unique(self.calendar.numbers(np.concatenate([corrections.instants, *late])))

    def past_snapshots(self, place: int) -> tuple[int, dict[int, Extent]]:
        every, calendar, kept = self.settings.snapshot_every, self.calendar, self.kept
        assert isinstance(every, Duration)
        first = max(place - (every.periods_of(self._period) or 1), -END_OF_TIME)
        if kept.stream.kept_since is not None:
            first = max(first, calendar.number(kept.stream.kept_since - 1) + self.width)
        since = calendar.start(first - self.width + 1) if first > -END_OF_TIME else first
        (t, instants), past = kept.times(since), TimeWindow(self.settings, kept, {})
        held = past.held.with_baskets(calendar.numbers(instants), t - 1, t, np.ones_like(t))
        past._set(held, -END_OF_TIME)
        return first, {one.last: one for one in past._snapshots_due(0) if one.last >= first}

    def arrived_since(self, position: int) -> Periods:
        """The window's last periods, as far back as all their baskets came after a position."""
        whole = (self._befores >= position) & (self.held.numbers >= self.now.first)
        return Periods(*(column[whole] for column in self.held))

    def empty_periods(self) -> list[dict[str, Any]]:
        runs = []
        for earlier, later in pairwise(self.held.numbers.tolist()):
            if (first := max(earlier + 1, self.now.first)) < later:
                runs.append({"start": self.local_start(first), "periods": later - first})
        return runs

    def blocks_ended(self, t: Any) -> Any:
        return self._block_ends[1:].searchsorted(t, "right")

    def block_end(self, number: int) -> int:
        ends = self._block_ends
        return int(ends[max(number, 0)]) if number < len(ends) else END_OF_TIME

    @property
    def given(self) -> Retention:
        return Retention(since=self._known_since or -END_OF_TIME)

    @property
    def partial(self) -> bool:
        return self.given.since > self.retain_windows(1).since

    def retain_windows(self, count: int) -> Retention:
        if not len(self.held.numbers):
            return Retention(since=-END_OF_TIME)
        return Retention(since=self.calendar.window_start(self._newest, self._length, count))
