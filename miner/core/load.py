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

    def apply(self, advance: LoadProgress, baskets: int, dropped: Counter[str]) -> None:
        self.source, self.shape = advance.source, advance.shape or self.shape
        self.position, self.finished = advance.position, advance.finished
        self.rows_read += advance.rows
        self.baskets += baskets
        self.dropped = self.dropped + advance.dropped + dropped
        self.updated_at = now()
