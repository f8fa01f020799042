"""A load: what was read of one source. Sources use it without loading the store's code."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass, field
from datetime import datetime
from typing import TYPE_CHECKING, Any

from miner.core.periods import now

if TYPE_CHECKING:
    from miner.core.batch import LoadProgress


@dataclass
class Load:
    """See `schema.loads`."""

    id: int
    source: str
    shape: str | None = None
    position: dict[str, Any] = field(default_factory=dict)
    finished: bool = False
    rows_read: int = 0
    baskets: int = 0
    dropped: Counter[str] = field(default_factory=Counter)
    last_t: int | None = None
    started_at: datetime = field(default_factory=now)
    updated_at: datetime = field(default_factory=now)
    origin: int | None = None
    command: int | None = None
    options: dict[str, Any] = field(default_factory=dict)
    merged: bool = False
    unloaded: bool = False
    first_t: int | None = None
    first_instant: int | None = None
    last_instant: int | None = None
    lost: int = 0
    lost_t: int = 0
    lost_instant: int | None = None

    def apply(self, advance: LoadProgress) -> None:
        """A load that was taken back begins anew if its source goes on."""
        self.source, self.shape = advance.source or self.source, advance.shape or self.shape
        self.position, self.finished = advance.position, advance.finished
        self.origin = advance.origin or self.origin
        self.rows_read += advance.rows
        self.dropped = self.dropped + advance.dropped
        self.updated_at, self.unloaded = now(), self.unloaded and not advance.rows

    @property
    def form(self) -> dict[str, Any]:
        """The state of the parser that read it."""
        return self.position.get("form") or {}

    def note_times(self, first: int, last: int) -> None:
        self.first_instant = first if self.first_instant is None else min(self.first_instant, first)
        self.last_instant = last if self.last_instant is None else max(self.last_instant, last)
