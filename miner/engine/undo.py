"""The points that a store can go back to: before its last command, and before its last load.

A point pins the baskets that were needed then. A monitor that keeps no window cannot be built again
from baskets, so a point also has a copy of its state: its rows, under a negative monitor id.
"""

import json
from collections.abc import Callable, Sequence
from typing import Any

import sqlalchemy

from miner.engine.dropping import Pin
from miner.monitors.base import Monitor
from miner.store import schema
from miner.store.baskets import Retention
from miner.store.database import Database
from miner.store.stream import Stream

COMMAND, LAST_LOAD = 0, 1
#: The tables with a monitor's records and answer.
STATE = [
    table
    for name, table in schema.metadata.tables.items()
    if "monitor" in table.c and not name.startswith("_snapshot")
]


def delete_state(db: Database, monitor: int) -> None:
    for table in STATE:
        db.run(table.delete().where(table.c.monitor == monitor))


def _copy_state(db: Database, monitor: int, to: int) -> None:
    for table in STATE:
        select = f"SELECT * REPLACE (:to AS monitor) FROM {table.name} WHERE monitor = :monitor"
        db.run(sqlalchemy.text(f"INSERT INTO {table.name} {select}"), monitor=monitor, to=to)


def _copy_id(monitor: int | str, slot: int) -> int:
    return -2 * int(monitor) - slot


class Undo:
    """`stream.undo` lists the points: each one's pin, and the states that it saved."""

    def __init__(self, db: Database, stream: Stream) -> None:
        self._db, self._points = db, stream.undo

    @property
    def pins(self) -> list[Pin]:
        return [Pin(p["load"], p["end"], Retention(*p["retention"])) for p in self._points]

    def load_after(self, slot: int) -> int:
        return self._points[min(slot, len(self._points) - 1)]["load"] if self._points else 0

    def mark(self, slot: int, pin: Pin, monitors: Sequence[Monitor]) -> None:
        """Replaces this point and any later one. `monitors` are those that stand at the pin."""
        self.clear(slot)
        states, slot = {}, len(self._points)
        for monitor in monitors:
            if not monitor.takes_changes:
                own = schema.monitors.select().where(schema.monitors.c.id == monitor.id)
                states[str(monitor.id)] = self._db.rows(own)[0].state
                _copy_state(self._db, monitor.id, _copy_id(monitor.id, slot))
        self._points.append(pin._asdict() | {"states": states})

    def clear(self, slot: int = COMMAND) -> None:
        """Gives up this point and any later one."""
        while len(self._points) > slot:
            for monitor in self._points.pop()["states"]:
                delete_state(self._db, _copy_id(monitor, len(self._points)))

    def move(self, new: Callable[[int], int]) -> None:
        """Follows the baskets to their new positions."""
        for point in self._points:
            after, since = point["retention"]
            shifted = max(after + new(point["end"]) - point["end"], 0)
            point["retention"] = after if after > point["end"] else min(shifted, new(after)), since
            point["end"] = new(point["end"])

    def forget(self, monitor: int) -> None:
        """Deletes what was saved of a monitor."""
        for slot, point in enumerate(self._points):
            if point["states"].pop(str(monitor), None):
                delete_state(self._db, _copy_id(monitor, slot))

    def restore(self, monitor: int, t: int) -> dict[str, Any] | None:
        """Puts back a monitor's rows and returns its state, if those were saved when the stream
        ended at `t`. It must have no rows of its own.
        """
        for slot, point in enumerate(self._points):
            if point["end"] == t and str(monitor) in point["states"]:
                _copy_state(self._db, _copy_id(monitor, slot), monitor)
                return json.loads(point["states"][str(monitor)])
        return None
