"""A monitor's view of the stream: baskets by position, and where the window of each starts.

Positions count from 1, and a span `(after, end]` holds `end - after` baskets.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from datetime import datetime
from typing import Any

import numpy as np

from miner.core.batch import Batch
from miner.core.sets import Array, Sets
from miner.options.monitor import Settings
from miner.store.baskets import KeptBaskets, Retention

_PIECE = 500_000


class Window(ABC):
    def __init__(self, settings: Settings, kept: KeptBaskets, state: dict[str, Any]) -> None:
        self.settings, self.kept = settings, kept
        #: The newest position.
        self.end: int = state.get("end", 0)
        #: The positions at which snapshots are due in this commit, in order.
        self.due: Array = np.empty(0, np.int64)
        #: How far back from the newest position its monitor reads, however short the window.
        self.reach_back = 0

    @abstractmethod
    def state(self) -> dict[str, Any]:
        """What the constructor needs to go on from here, in the types of JSON."""

    @abstractmethod
    def start(self) -> int:
        """Takes up the kept baskets for a new monitor; returns the position before its window."""

    def is_late(self, batch: Batch) -> Array:
        """Which of the arriving baskets belong before others that are already in."""
        return np.zeros(len(batch), bool)

    @abstractmethod
    def extend(self, batch: Batch) -> None:
        """Takes in the arriving baskets, leaving out late ones."""

    @abstractmethod
    def rearrange(self) -> int:
        """Takes in the arriving baskets and a changed past, both from the store.

        Returns the position after which a monitor must read again.
        """

    @abstractmethod
    def read(self, after: int, end: int) -> Sets: ...

    def pieces(self, after: int, end: int) -> Iterator[tuple[int, Sets]]:
        """A span in parts of bounded size, each with the position before it."""
        for start in range(after, end, _PIECE):
            yield start, self.read(start, min(start + _PIECE, end))

    @abstractmethod
    def before(self, t: Any) -> Any:
        """The position before the window that ends at `t`, a number or an array."""

    @abstractmethod
    def size(self, t: Any) -> Any:
        """`n`: how many baskets count in the window that ends at `t`."""

    def period_ends(self, after: int, end: int) -> Array:
        return np.empty(0, np.int64)

    def period(self, t: int) -> datetime | None:
        """When the period that holds `t` began, on the store's clock."""
        return None

    def empty_periods(self) -> list[dict[str, Any]]:
        """The window's runs of periods without data, from the stream's first period on."""
        return []

    @property
    @abstractmethod
    def given(self) -> Retention:
        """The baskets that were still kept when the monitor was added, and all later ones."""

    @property
    @abstractmethod
    def partial(self) -> bool:
        """Whether the window reaches back before the baskets that the monitor was given."""

    @abstractmethod
    def retain_windows(self, count: int) -> Retention:
        """What to keep so as to read this many windows back."""

    def retain_after(self, position: int) -> Retention:
        return Retention(after=position)
