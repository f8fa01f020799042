"""How far back the store keeps baskets for its exact monitors and for `--keep`.

A duration counts only the periods that hold data, so a gap in time deletes nothing.
"""

from collections.abc import Iterable

import numpy as np

from miner.core.periods import END_OF_TIME, Calendar, Duration
from miner.core.sets import Array
from miner.options import values
from miner.options.monitor import Settings
from miner.store.baskets import KeptBaskets, Retention

_WINDOWS = 2  # the one before is the baseline of `changes`
_NO_INSTANTS = np.empty(0, np.int64)


class Keeping:
    def __init__(self, kept: KeptBaskets, exact: Iterable[Settings]) -> None:
        stream = self._stream = kept.stream
        spans = [(one.window, one.period, _WINDOWS) for one in exact]
        if stream.keep is not None:
            spans.append((values.span_or_all("keep", stream.keep), None, 1))
        #: How many baskets to keep, and how many periods of each calendar.
        self._baskets, self.periods = -END_OF_TIME, dict[Calendar, int]()
        self._all = any(span is None for span, _, _ in spans)
        for span, period, times in spans:
            if isinstance(span, Duration):
                calendar = Calendar(period or span.default_period(), stream.timezone)
                count = times * (span.periods_of(calendar.period) or 1)
                self.periods[calendar] = max(self.periods.get(calendar, 0), count)
            elif span is not None:
                self._baskets = max(self._baskets, times * span)
        if set(stream.recent) != set(map(self._name, self.periods)):
            stream.recent = {self._name(calendar): [] for calendar in self.periods}
            if self.periods and stream.newest is not None:
                self.note(kept.times(-END_OF_TIME)[1])

    def _name(self, calendar: Calendar) -> str:
        return f"{self.periods[calendar]} of {calendar.period}"

    def _recent(self, calendar: Calendar, instants: Array) -> list[int]:
        numbers = calendar.numbers(instants)
        heads = numbers[np.diff(numbers, prepend=-END_OF_TIME) != 0]
        known = np.array(self._stream.recent[self._name(calendar)], np.int64)
        return np.union1d(known, heads)[-self.periods[calendar] :].tolist()

    def note(self, instants: Array) -> None:
        """Told of the times of baskets that count."""
        for calendar in self.periods:
            self._stream.recent[self._name(calendar)] = self._recent(calendar, instants)

    def retention(self, t: int, instants: Array = _NO_INSTANTS) -> Retention:
        """When the stream ends at `t`, with these times on top of those that were noted."""
        if self._all:
            return Retention(0, -END_OF_TIME)
        since = END_OF_TIME
        for calendar, count in self.periods.items():
            recent = self._recent(calendar, instants)
            since = min(since, calendar.start(recent[0]) if len(recent) == count else -END_OF_TIME)
        return Retention(END_OF_TIME if self._baskets < 0 else max(t - self._baskets, 0), since)
