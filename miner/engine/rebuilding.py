"""Numbers the kept baskets anew after some were taken out or changed, and fills monitors again."""

from collections.abc import Callable
from typing import Any

import numpy as np
import sqlalchemy

from miner.core import arrow
from miner.core.batch import Batch
from miner.core.sets import Array, Sets
from miner.engine import undo
from miner.engine.engine import Engine
from miner.monitors.base import Monitor
from miner.options.monitor import Settings

#: Columns that hold a position in the stream, besides a basket's `t`.
_POSITIONS = {"_baskets": "arrived_after", "_dropped_ids": "t", "_snapshots": "t"}


def census(engine: Engine) -> Any:
    return engine.db.rows("undo/census")[0]


def renumber(engine: Engine, before: Any, lost: int = 0) -> None:
    """Closes the gaps in `t`. `before` is the `census` from before the change, which also took out
    `lost` positions whose baskets were no longer kept.

    The baskets since the last missing one get their true numbers; earlier ones keep their order.
    """
    db, stream = engine.db, engine.stream
    rows, places, is_new = map(arrow.to_numpy, db.arrow("undo/places").columns)
    end, ranks = max(stream.t - lost - before.numbered, 0) + len(rows), np.arange(len(rows) + 1)
    loads = [load for load in engine.loads.values() if not load.unloaded]
    whole_after = max((load.lost_t for load in loads), default=0)
    highest = np.append(np.where(places > whole_after, end, places + is_new), end + 1)
    t = ranks + np.maximum(np.minimum.accumulate((highest - ranks)[::-1])[::-1], 1)
    moved = is_new | (t[:-1] != places)

    def new(old: Array) -> Array:
        following = t[places.searchsorted(old, "right")]
        return np.where(old > whole_after, following - 1, np.minimum(old, following - 1))

    db.run("undo/settle_arrivals")
    if moved.any():
        db.run("undo/renumber", incoming=arrow.table(row=rows[moved], t=t[:-1][moved]))
        db.run("undo/settle_arrivals")
        _move_positions(engine, new)
        engine.undo.move(lambda old: int(new(np.array(old))))
    for load in loads:
        for name in ("first_t", "last_t", "lost_t"):
            if (old := getattr(load, name)) and (now := int(new(np.array(old)))) != old:
                setattr(engine.loads.edit(load.id), name, now)
    stream.read_anew_after = int(new(np.array(stream.read_anew_after)))
    stream.t, stream.kept_after = end, max((load.lost_t for load in loads), default=0)
    _recount(engine, before)


def _move_positions(engine: Engine, new: Callable[[Array], Array]) -> None:
    """A snapshot of a count window stays where it is: it is taken again there, or stale."""
    for table, column in _POSITIONS.items():
        own = f"{column} IS NOT NULL" + " AND period IS NOT NULL" * (table == "_snapshots")
        rows = engine.db.arrow(sqlalchemy.text(f"SELECT rowid, {column} FROM {table} WHERE {own}"))
        row, old = map(arrow.to_numpy, rows.columns)
        moving = (
            f"UPDATE {table} SET {column} = moved.new FROM moved WHERE {table}.rowid = moved.row"
        )
        engine.db.run(sqlalchemy.text(moving), moved=arrow.table(row=row, new=new(old)))


def _recount(engine: Engine, before: Any) -> None:
    stream, now = engine.stream, census(engine)
    stream.set_aside = max(stream.set_aside + now.unnumbered - before.unnumbered, now.unnumbered)
    stream.newest, stream.waiting, stream.dropped_ids = now.newest, now.waiting, now.dropped_ids
    lost = [load.lost_instant for load in engine.loads.values() if load.lost_instant is not None]
    stream.kept_since, stream.recent = max(lost) + 1 if lost else None, {}
    if stream.newest is None and lost:
        stream.newest = max(lost)
    if stream.ids_since is not None:
        stream.ids_since = stream.kept_since and min(stream.ids_since, stream.kept_since)
    kept = {row.load: row.numbered for row in engine.db.rows("undo/baskets_by_first_load")}
    for load in engine.loads.values():
        if load.baskets != (baskets := load.lost + kept.get(load.id, 0)):
            engine.loads.edit(load.id).baskets = baskets
    engine.kept.hold(Batch(Sets.of()))


def refill(engine: Engine, old: Monitor, settings: Settings) -> Monitor:
    """Builds a monitor's records anew from the kept baskets, or puts back those that were saved at
    this position. Its snapshots stay, but for those that are not due yet.
    """
    undo.delete_state(engine.db, old.id)
    saved = engine.undo.restore(old.id, engine.stream.t)
    monitor = engine.monitor(old.id, old.name, settings, saved or {})
    engine.monitors[engine.monitors.index(old)] = monitor
    if saved:
        monitor.load()
    else:
        monitor.start()
    monitor.catch_up()
    monitor.first_place = min(old.first_place, monitor.window.next_place)
    monitor.snapshots.delete(monitor.snapshots.since(monitor.window.next_place).ids)
    if old.owed_from is not None:
        monitor.owe(old.owed_from)
    return monitor


def finish(engine: Engine, were_whole: list[str]) -> list[str]:
    """Retakes what is stale and saves all. Returns which of these monitors now lack baskets."""
    engine.retake_snapshots()
    for monitor in engine.monitors:
        monitor.save_state()
    engine.save()
    return [m.name for m in engine.monitors if m.name in were_whole and m.window.partial]


def whole(engine: Engine) -> list[str]:
    return [monitor.name for monitor in engine.monitors if not monitor.window.partial]


def shortfall(names: list[str]) -> list[str]:
    """What to say first if these monitors would lack baskets."""
    said = "the kept baskets do not cover the window of monitor `{}`, which will lack some for now"
    return [said.format(name) for name in names]
