"""A model of a stream whose baskets come late and are corrected. It shares no code with miner."""

from dataclasses import dataclass
from datetime import datetime, timedelta

import pyarrow as pa
from streams import bursty

LARGEST, VOID = 9, "void"
READING = {"basket": "id", "item": "item", "time": "time", "exclude": VOID, "max_basket": LARGEST}


@dataclass
class Entry:
    time: datetime
    items: set
    t: int | None = None

    @property
    def counts(self):
        return len(self.items) <= LARGEST


class Ledger:
    """Makes up loads, and knows what a store must hold after each."""

    def __init__(self, rng):
        self.rng, self.entries, self.t = rng, {}, 0
        self.clock, self.supply = datetime(2024, 1, 1), iter(bursty(rng, 5000))

    def next_load(self):
        """A table of new, late and corrected baskets, and whether it replaces them."""
        rng, replace = self.rng, self.rng.random() < 0.5
        share_late, load = rng.choice([0, 0, 0.1, 1]), {}
        for key in rng.sample(self._recent(), min(rng.choice([0, 3, 40]), len(self._recent()))):
            load[key] = self._corrected(self.entries[key], replace)
        for key in range(len(self.entries), len(self.entries) + rng.choice([0, 1, 20, 60, 200])):
            self.clock += timedelta(minutes=rng.choice([1, 30]), days=rng.random() < 0.02)
            late = timedelta(days=rng.choice([1, 1, 2, 6]) * (rng.random() < share_late))
            load[key] = Entry(self.clock - late, self._items())
        rows = [(k, e.time, item) for k, e in load.items() for item in sorted(e.items) or [VOID]]
        for key in sorted(load, key=lambda key: (load[key].time, key)):
            self._apply(key, load[key], replace)
        return pa.table(
            list(zip(*rows, strict=True)), ["id", "time", "item"]
        ) if rows else None, replace

    def _recent(self):
        return list(self.entries)[-300:]

    def _items(self):
        return set("abcdefghijk") if self.rng.random() < 0.03 else set(next(self.supply))

    def _corrected(self, old, replace):
        rng = self.rng
        kind = rng.choice(["other", "other", "more", "cancelled", "moved", "same"])
        if kind == "moved" and replace:
            return Entry(old.time + timedelta(days=rng.choice([-9, -1, 1])), set(old.items))
        items = {"more": old.items | {"x", "y"}, "cancelled": set(), "same": set(old.items)}
        time = old.time - timedelta(hours=rng.choice([0, 0, 5]))
        return Entry(time, items.get(kind) if kind in items else self._items())

    def _apply(self, key, new, replace):
        if old := self.entries.get(key):
            new.t = old.t
            if not replace:
                new.time, new.items = min(old.time, new.time), old.items | new.items
        if new.t is None and new.counts:
            new.t = self.t = self.t + 1
        self.entries[key] = new

    def counted(self):
        return [entry for entry in self.entries.values() if entry.counts]

    def days(self):
        return sorted({entry.time.date() for entry in self.counted()})

    def window(self, length, end=None):
        """The baskets of the window that ends now, or at a position or with a day."""
        if isinstance(length, int):
            end = end or self.t
            return [entry.items for entry in self.counted() if end - length < entry.t <= end]
        end = end or max(self.days(), default=None)
        days = int(length.removesuffix("d"))
        return [e.items for e in self.counted() if 0 <= (end - e.time.date()).days < days]
