"""The baskets that `Store.add` has taken and not yet committed."""

from collections.abc import Callable, Iterable
from datetime import datetime
from time import monotonic
from typing import Any

import numpy as np
import pyarrow as pa

from miner.core import periods
from miner.core.batch import Delivery, LoadProgress
from miner.engine.engine import Engine
from miner.errors import InputError, UsageError
from miner.formats import lists

_MOST_SECONDS, _MOST_BASKETS = 1.0, 250_000
_EARLIEST_YEAR = 1000


class Buffer:
    """Either all of its baskets have a time, or none. Each is checked as it comes."""

    def __init__(self, reserve: Callable[[int], int]) -> None:
        """`reserve` gives the first id, from a given one on, that no other load has."""
        self._reserve = reserve
        # One flat list: a list a basket would keep the garbage collector busy.
        self._names: list[str] = []
        self._ends: list[int] = []
        self._instants: list[int] = []
        self._timezone, self._due = periods.zone(None), 0.0
        #: False from the start of a commit on, as an interrupted one may or may not have held.
        self._is_open = False
        #: All that is added is one load, and these are its id and its rows before the buffer.
        self._load: int | None = None
        self._rows = 0

    def __len__(self) -> int:
        return len(self._ends)

    def takes(self, time: datetime | None) -> bool:
        """Whether a basket can join the others. If not, commit them and `start` anew."""
        return self._is_open and (time is None) != bool(self._instants)

    def start(self, engine: Engine, time: datetime | None) -> None:
        if time is None and engine.needs_time:
            raise UsageError("this store's window is in time; give each basket's `time`")
        self._timezone, self._due = engine.stream.timezone, monotonic() + _MOST_SECONDS
        self._is_open = True

    def add(self, basket: Iterable[Any], time: datetime | None) -> bool:
        """Returns whether it is time to commit."""
        names = lists.checked(basket)
        if time is not None:
            if isinstance(time, datetime) and time.year < _EARLIEST_YEAR:
                raise InputError(f"{time} stands for a missing date; give the basket's real time")
            self._instants.append(periods.checked_instant(time, self._timezone))
        self._names += names
        self._ends.append(len(self._names))
        return len(self._ends) >= _MOST_BASKETS or monotonic() >= self._due

    def drop_last(self) -> None:
        self._ends.pop()
        del self._names[self._ends[-1] if self._ends else 0 :], self._instants[len(self) :]

    def commit(self, engine: Engine) -> None:
        self._is_open = False
        load = self._load = self._load or self._reserve(max(engine.loads, default=0) + 1)
        stored = engine.loads[load].rows_read if load in engine.loads else 0
        if stored == self._rows:  # otherwise the last attempt was interrupted after its commit
            engine.db.tidy()
            engine.commit(self._delivery(load))
        rows = engine.loads[load].rows_read
        self._names, self._ends, self._instants, self._rows = [], [], [], rows

    def _delivery(self, load: int) -> Delivery:
        ends, names = pa.array([0, *self._ends]), pa.array(self._names, pa.large_string())
        instants = np.array(self._instants[: len(self)], np.int64) if self._instants else None
        baskets = pa.LargeListArray.from_arrays(ends, names)
        return lists.delivery([baskets], LoadProgress(load, "add", finished=True), instants)
