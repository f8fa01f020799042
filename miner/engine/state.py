"""What a writer holds in memory: a cache of the tables, thrown away after a failed commit."""

import json
import operator
from functools import reduce
from typing import Any

from miner import monitors
from miner.core.periods import Duration
from miner.engine.clock import Clock
from miner.engine.dropping import Dropping
from miner.engine.keeping import Keeping
from miner.engine.undo import Undo
from miner.monitors.base import Monitor
from miner.options.monitor import Settings
from miner.store import items, schema
from miner.store.baskets import KeptBaskets, Retention
from miner.store.database import Database
from miner.store.loads import Loads
from miner.store.stream import Stream


class State:
    def __init__(self, db: Database) -> None:
        self.db = db
        self.stream, self.vocabulary, self.loads = Stream.load(db), items.load(db), Loads(db)
        self.kept, self.undo = KeptBaskets(db, self.stream), Undo(db, self.stream)
        self.clock, self.dropping = Clock(self.kept, self.loads), Dropping(self.kept, self.loads)
        self.monitors: list[Monitor] = []
        for row in db.rows(schema.monitors.select().order_by("id")):
            settings = Settings.parse(json.loads(row.settings))
            self.monitors.append(self.monitor(row.id, row.name, settings, json.loads(row.state)))
            self.monitors[-1].load()

    def monitor(self, number: int, name: str, settings: Settings, saved: dict[str, Any]) -> Monitor:
        """The object for a monitor, which has not read its records."""
        kind = monitors.class_of(settings)
        return kind(number, name, settings, self.kept, self.vocabulary, saved)

    def save(self) -> None:
        items.save_added(self.db, self.vocabulary)
        self.loads.save()
        self.stream.save(self.db)

    @property
    def needs_time(self) -> bool:
        spans = [Duration.parse(self.stream.keep), *(m.settings.window for m in self.monitors)]
        return any(isinstance(span, Duration) for span in spans)

    def keeping(self) -> Keeping:
        exact = [one.settings for one in self.monitors if one.exact and one.takes_changes]
        return Keeping(self.kept, exact)

    def retention(self, keeping: Keeping | None = None) -> Retention:
        """What the store needs: the most that any monitor does, or `--keep` if more."""
        needs = (monitor.retention() for monitor in self.monitors)
        return reduce(operator.or_, needs, (keeping or self.keeping()).retention(self.stream.t))
