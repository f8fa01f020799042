"""What a monitor needs to know of its window, whether that counts baskets or periods.

A position is a basket's number `t` in order of arrival, and a span `(after, end]` holds
`end - after` of them.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from datetime import datetime
from typing import Any, NamedTuple

import numpy as np

from miner.core.piece import Piece
from miner.core.sets import Array, Sets
from miner.options.monitor import Settings
from miner.store.baskets import KeptBaskets, Retention

_PIECE = 250_000


class Extent(NamedTuple):
    """The window at one moment."""

    #: The newest position that has arrived by then.
    t: int
    #: Every basket of the window arrived after this position.
    before: int
    #: How many baskets it holds.
    n: int
    #: The baskets up to this position have left it. In a time window that is never known.
    left: int = 0
    #: The numbers of its first and last period. A count window is all in period 0.
    first: int = 0
    last: int = 0


class Lineup(NamedTuple):
    """Baskets in an order in which window `i` of several is `(befores[i], ends[i]]`."""

    read: Callable[[int, int], Sets]
    befores: Array
    ends: Array


class Window(ABC):
    #: How many positions, or periods, it holds.
    width: int

    def __init__(self, settings: Settings, kept: KeptBaskets, state: dict[str, Any]) -> None:
        self.settings, self.kept = settings, kept
        #: The newest position.
        self.end: int = state.get("end", 0)
        #: The position at which a basket was last corrected.
        self.corrected_at: int = state.get("corrected_at", -1)
        #: The moments at which snapshots are due in this commit, in order.
        self.due: list[Extent] = []
        #: Set by its monitor: whether late and corrected baskets count, and a block's length.
        self.takes_changes, self.block = False, 1

    def state(self) -> dict[str, Any]:
        """What the constructor needs to go on from here, in the types of JSON."""
        return {"end": self.end, "corrected_at": self.corrected_at}

    @abstractmethod
    def start(self) -> None:
        """Takes up the kept baskets, for a monitor that is about to count them from nothing."""

    @abstractmethod
    def extend(self, instants: Array, corrections: Piece) -> int:
        """Takes in a commit's baskets, by their instants. Returns how many came too late."""

    @abstractmethod
    def at(self, t: int) -> Extent:
        """The window on the way through this commit, when position `t` has just arrived."""

    @property
    def now(self) -> Extent:
        return self.at(self.end)

    @abstractmethod
    def read(self, after: int, end: int, extent: Extent) -> Piece:
        """The baskets in `(after, end]`. Those that have left by `extent` may be missing."""

    def pieces(self, after: int, end: int, extent: Extent) -> Iterator[Piece]:
        """What `read` gives, in parts of bounded size."""
        for start in range(after, end, _PIECE):
            yield self.read(start, min(start + _PIECE, end), extent)

    def corrected(self, after: int, extent: Extent) -> Piece:
        """The window's baskets up to a position whose present form has arrived since."""
        if not self.takes_changes or self.corrected_at < after:
            return Piece.concat([])
        return self.remaining(self.kept.read_corrected(after), extent)

    def contents(self, extent: Extent) -> Iterator[Piece]:
        """The baskets of the window, and any of later periods that have arrived by then."""
        yield self.corrected(extent.before, extent)
        yield from self.pieces(extent.before, extent.t, extent)

    def baskets(self, extent: Extent) -> Iterator[Sets]:
        """Just the baskets of the window, in parts."""
        for piece in self.contents(extent):
            numbers = self.periods(piece)
            yield piece.take((numbers >= extent.first) & (numbers <= extent.last)).baskets

    def remaining(self, piece: Piece, extent: Extent) -> Piece:
        """Those of some baskets that have not left the window."""
        return piece.take((piece.t > extent.left) & (self.periods(piece) >= extent.first))

    @abstractmethod
    def lineup(self, extents: list[Extent]) -> Lineup: ...

    def periods(self, piece: Piece) -> Array:
        """The number of each basket's period."""
        return np.zeros_like(piece.t)

    def period_start(self, extent: Extent) -> datetime | None:
        """When the window's last period began, on the store's clock."""
        return None

    @abstractmethod
    def place(self, t: int, period: datetime | None) -> int:
        """The place of a stored snapshot; see `stored_snapshots.py`."""

    @abstractmethod
    def start_of(self, place: int) -> tuple[int, datetime | None]:
        """No snapshot from this place on has a lower position, or an earlier period."""

    @property
    @abstractmethod
    def next_place(self) -> int:
        """The first place that can have no snapshot yet."""

    @abstractmethod
    def changed_places(self, corrections: Piece, arrivals: list[Array]) -> Array:
        """In order, the places before the newest that these forms and instants fall in."""

    @abstractmethod
    def past_snapshots(self, place: int) -> tuple[int, dict[int, Extent]]:
        """By place, the snapshots that were due from about this place on, as far as their baskets
        are all kept. Also returns the place from which that is all of them.
        """

    def empty_periods(self) -> list[dict[str, Any]]:
        """The window's runs of periods without data, from the stream's first period on."""
        return []

    @abstractmethod
    def blocks_ended(self, t: Any) -> Any:
        """How many blocks have ended by a position, or by each of an array, since some start."""

    @abstractmethod
    def block_end(self, number: int) -> int:
        """The position by which this many blocks have ended."""

    def blocks_touched(self, after: Any, end: Any) -> Any:
        """How many blocks the span `(after, end]` touches; numbers or arrays."""
        return (self.blocks_ended(end - 1) - self.blocks_ended(after) + 1) * (end > after)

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
