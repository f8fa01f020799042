"""The one rule for when "now" moves: no few baskets move it far unless the stream has moved.

It follows steps of up to a third of the shortest window. A longer jump is believed if the rest of
the stream has stopped and enough baskets lie beyond it, or the wall clock agrees; or if the baskets
beyond are about as dense as those before. The same density decides for times that are ahead of the
wall clock. A leap of most of a year needs the wall clock's agreement in any case.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from miner.core.periods import DAY, END_OF_TIME
from miner.core.sets import Array

#: A longer gap is more often a wrong year than a closed shop.
LEAP = 300 * DAY
FEW = 5
_DENSE = 0.6  # of the baskets in as long a span before
_ONE_IN = 200  # of the window's baskets: in a small store even one is enough


@dataclass
class Rule:
    window: int
    period: int
    #: The wall clock, as the stream's times would show it.
    clock: int
    #: How many baskets the window holds, and how to count the stored ones in `(after, last]`.
    n: int
    count_stored: Callable[[int, int], int]
    #: The latest instant of the input, where that is known before it arrives. Then it is a file's.
    announced: int | None = None

    @property
    def slack(self) -> int:
        return max(self.window // 3, 2 * self.period)

    def before_leap(self, instants: Array, counts: Array, now: int | None) -> int:
        """The last instant before a leap that is not believed, of these sorted ones or `now`."""
        latest = max(instants[-1], self.announced or instants[-1])
        if latest >= self.clock - max(self.window, 2 * DAY):
            return END_OF_TIME
        if now is not None:
            later = instants > now
            instants, counts = np.append(now, instants[later]), np.append(0, counts[later])
        reached = np.cumsum(counts)[:-1]
        # What lies before a leap may itself be stray, as dates of 1970 are.
        is_real = (self.n > FEW) | (reached > max(FEW, counts.sum() // 100))
        leaps = np.flatnonzero((np.diff(instants) > max(LEAP, self.window)) & is_real)
        return int(instants[leaps[0]]) + self.slack if len(leaps) else END_OF_TIME

    def move(
        self, now: int | None, waiting: Array, stalled: int, arriving: Array
    ) -> tuple[int, int]:
        """Returns the latest instant that is believed, and how many later ones came since a basket
        last kept up with it. Of those that are `waiting`, the last `stalled` are such.
        """
        every, old = np.append(waiting, arriving), now
        now, cap = int(every.min()) if now is None else now, END_OF_TIME
        if every.max() > (present := max(self.clock, old or self.clock)) + self.slack:
            ahead = every[every > present]
            if (len(ahead) <= FEW and self.n) or not self._dense_to(ahead, present, every):
                cap = max(self.clock + self.slack // 20, now)
        if every.max() - now > LEAP:
            cap = min(cap, self.before_leap(*np.unique(every, return_counts=True), old))
        trailing, count = waiting[len(waiting) - stalled :], len(arriving)
        waiting, arriving, trailing = (one[one <= cap] for one in (waiting, arriving, trailing))
        while True:
            now, last = self._advance(arriving, now, self._most(count) + len(waiting))
            trailing = np.append(trailing[: len(trailing) * (last < 0)], arriving[last + 1 :])
            trailing, beyond = trailing[trailing > now], np.append(waiting, arriving)
            if not len(beyond := beyond[beyond > now]):
                return now, 0
            if 2 * len(trailing) >= len(beyond) and len(trailing) > self._few(trailing, now, every):
                waiting, arriving = beyond[~np.isin(beyond, trailing)], trailing
                now = int(trailing.min())
            elif middle := self._dense_to(beyond, now, every):
                now, waiting, arriving = middle, beyond[:0], np.sort(beyond)
            else:
                return now, len(trailing)
            trailing = trailing[:0]

    def _advance(self, instants: Array, now: int, few: int) -> tuple[int, int]:
        reached = np.maximum.accumulate(np.append(now, instants))
        if np.diff(reached).max(initial=0) <= self.slack:  # as is usual, which needs no kernel
            return int(reached[-1]), int(np.flatnonzero(instants == reached[1:]).max(initial=-1))
        from miner.kernels import advancing

        return advancing.advance(np.array(instants, np.int64), now, self.slack, few)

    def _most(self, arriving: int) -> int:
        return min(max(FEW, arriving // 100), 1000)

    def _few(self, trailing: Array, now: int, every: Array) -> int:
        """Up to this many baskets past a jump may all be wrong."""
        arriving, fresh = len(every), int(((every > now - self.window) & (every <= now)).sum())
        if abs(trailing.min() - self.clock) <= self.slack:
            return 0
        if self.announced and len(trailing) < arriving and trailing.min() - now > self.window:
            return min(self._most(arriving), (self.n + arriving - 1) // 4)  # the end of a file
        return min(FEW, max(self.n, fresh) // _ONE_IN)

    def _dense_to(self, beyond: Array, start: int, every: Array) -> int | None:
        """The median of the instants beyond `start`, if they are dense enough up to it."""
        middle = int(np.quantile(beyond, 0.5, method="lower"))
        after = 2 * start - middle
        before = self.count_stored(after, start) + ((every > after) & (every <= start)).sum()
        return middle if (beyond <= middle).sum() >= _DENSE * before else None
