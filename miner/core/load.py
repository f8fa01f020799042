"""A load: what was read of one source. Sources use it without loading the store's code."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass, field
from datetime import datetime
from typing import TYPE_CHECKING, Any

from miner.core.periods import now

if TYPE_CHECKING:
    from miner.core.batch import Mark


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

    def advance(self, mark: Mark, baskets: int, dropped: Counter[str]) -> None:
        self.source, self.shape = mark.source, mark.shape or self.shape
        self.position, self.finished = mark.position, mark.finished
        self.rows_read += mark.rows
        self.baskets += baskets
        self.dropped = self.dropped + mark.dropped + dropped
        self.updated_at = now()
