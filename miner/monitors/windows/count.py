"""The window of the newest so many baskets."""

from datetime import datetime
from typing import Any

import numpy as np

from miner.core.periods import END_OF_TIME
from miner.core.piece import Piece
from miner.core.sets import Array
from miner.monitors.windows.base import Extent, Lineup, Window
from miner.options.monitor import Settings
from miner.store.baskets import KeptBaskets, Retention


class CountWindow(Window):
    """The last `window` baskets in order of arrival, or all of them."""

    def __init__(self, settings: Settings, kept: KeptBaskets, state: dict[str, Any]) -> None:
        super().__init__(settings, kept, state)
        self._origin: int = state.get("origin", 0)
        self.width = settings.window if isinstance(settings.window, int) else END_OF_TIME
        #: Baskets that were set aside after they got a `t`. They read as empty, outside `n`.
        self._holes = np.array(state.get("holes", []), np.int64)

    def state(self) -> dict[str, Any]:
        holes = self._holes[self._holes > self.now.before]
        return super().state() | {"origin": self._origin, "holes": holes.tolist()}

    def start(self) -> None:
        self._origin, self.end = self.kept.stream.kept_after, self.kept.stream.t
        self._holes, self.corrected_at = self.kept.holes(), self.end

    def extend(self, instants: Array, corrections: Piece) -> int:
        if len(corrections.t):
            self._holes, self.corrected_at = self.kept.holes(), self.end
        old, self.end, every = self.end, self.kept.stream.t, self.settings.snapshot_every
        if isinstance(every, int):
            self.due = list(map(self.at, range(old - old % every + every, self.end + 1, every)))
        return 0

    def at(self, t: int) -> Extent:
        before, holes = max(t - self.width, min(self._origin, t)), self._holes
        empty = int(np.diff(holes.searchsorted([before + 1, t + 1]))[0]) if len(holes) else 0
        return Extent(t, before, t - before - empty, before)

    def read(self, after: int, end: int, extent: Extent) -> Piece:
        return self.kept.read(after, end)

    def lineup(self, extents: list[Extent]) -> Lineup:
        ends, befores = np.array([extent[:2] for extent in extents]).T
        return Lineup(lambda after, end: self.kept.read(after, end).baskets, befores, ends)

    def place(self, t: int, period: datetime | None) -> int:
        return t

    def start_of(self, place: int) -> tuple[int, datetime | None]:
        return place, None

    @property
    def next_place(self) -> int:
        return self.end + 1

    def changed_places(self, corrections: Piece, arrivals: list[Array]) -> Array:
        return np.unique(corrections.t)

    def past_snapshots(self, place: int) -> tuple[int, dict[int, Extent]]:
        every, after = self.settings.snapshot_every, self.kept.stream.kept_after
        assert isinstance(every, int)
        first, self._holes = max(place, after + self.width if after else 1), self.kept.holes()
        return first, {t: self.at(t) for t in range(first + -first % every, self.end + 1, every)}

    def blocks_ended(self, t: Any) -> Any:
        return t // self.block

    def block_end(self, number: int) -> int:
        return number * self.block

    @property
    def given(self) -> Retention:
        return Retention(after=self._origin)

    @property
    def partial(self) -> bool:
        return self._origin > max(self.end - self.width, 0)

    def retain_windows(self, count: int) -> Retention:
        return Retention(after=max(self.end - count * self.width, 0))
