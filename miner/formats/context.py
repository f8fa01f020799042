"""What a source knows of the command that reads it and of the store that it fills."""

from __future__ import annotations

import os
import threading
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from miner.core.pace import Pace
from miner.core.periods import Duration
from miner.options.input import Inputs

if TYPE_CHECKING:
    from miner.core.load import Load


@dataclass
class Context:
    """A source runs in a thread of its own, ahead of the commits, and never opens the store."""

    inputs: Inputs
    #: Copies of the store's loads when the command began, oldest first.
    loads: list[Load] = field(default_factory=list)
    again: bool = False
    replace: bool = False
    follow: bool = False
    #: A file of settings for Kafka's client.
    kafka_config: str | os.PathLike[str] | None = None
    #: The store's file, which must never be read as input: closing it would drop DuckDB's lock.
    store: Path | None = None
    #: The windows of the store's monitors.
    windows: list[int | Duration | None] = field(default_factory=list)
    #: The caller's request to end, and the sign that nobody takes deliveries any more.
    stop: threading.Event = field(default_factory=threading.Event)
    closed: threading.Event = field(default_factory=threading.Event)
    pace: Pace = field(default_factory=Pace)
    #: What was not read, and why, until the store has recorded it.
    passed_over: deque[tuple[str, str]] = field(default_factory=deque)
    #: Gives the first id, from this one on, that no other thread's load has.
    reserve: Callable[[int], int] = int
    _last_load: int = 0

    @property
    def stopping(self) -> bool:
        """Whether a source that waits for more should deliver what it has, and end."""
        return self.stop.is_set() or self.closed.is_set()

    def new_load(self) -> int:
        least = max(self._last_load, self.loads[-1].id if self.loads else 0) + 1
        self._last_load = self.reserve(least)
        return self._last_load
