"""The window of the newest so many baskets."""

from typing import Any

import numpy as np

from miner.core.batch import Batch
from miner.core.periods import END_OF_TIME
from miner.core.sets import Sets
from miner.monitors.windows.base import Window
from miner.options.monitor import Settings
from miner.store.baskets import KeptBaskets, Retention


class CountWindow(Window):
    """The last `window` baskets in order of arrival, or all of them. A position is a `t`."""

    def __init__(self, settings: Settings, kept: KeptBaskets, state: dict[str, Any]) -> None:
        super().__init__(settings, kept, state)
        self._origin: int = state.get("origin", 0)
        self._width = settings.window if isinstance(settings.window, int) else END_OF_TIME
        #: Baskets that were set aside after they got a `t`. They read as empty, outside `n`.
        self._holes = np.array(state.get("holes", []), np.int64)

    def state(self) -> dict[str, Any]:
        holes = self._holes[self._holes > self.before(self.end)]
        return {"end": self.end, "origin": self._origin, "holes": holes.tolist()}

    def start(self) -> int:
        self._origin, self.end = self.kept.stream.kept_after, self.kept.stream.t
        self._holes = self.kept.holes()
        return int(self.before(self.end))

    def extend(self, batch: Batch) -> None:
        self._catch_up()

    def _catch_up(self) -> None:
        old, self.end, every = self.end, self.kept.stream.t, self.settings.snapshot_every
        if isinstance(every, int):
            self.due = np.arange(old // every + 1, self.end // every + 1) * every

    def rearrange(self) -> int:
        start, self._holes = int(self.before(self.end)), self.kept.holes()
        self._catch_up()
        return start

    def read(self, after: int, end: int) -> Sets:
        return self.kept.read(after, end)

    def before(self, t: Any) -> Any:
        return np.maximum(t - self._width, self._origin)

    def size(self, t: Any) -> Any:
        before = self.before(t)
        if not len(self._holes):
            return t - before
        return t - before - (self._holes.searchsorted(t + 1) - self._holes.searchsorted(before + 1))

    @property
    def given(self) -> Retention:
        return Retention(after=self._origin)

    @property
    def partial(self) -> bool:
        return self._origin > max(self.end - self._width, 0)

    def retain_windows(self, count: int) -> Retention:
        return Retention(after=max(self.end - count * self._width, 0))
