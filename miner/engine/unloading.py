"""Takes loads back, which leaves the store that never saw them."""

from collections import Counter
from collections.abc import Collection, Iterable
from dataclasses import replace
from functools import partial, reduce
from itertools import accumulate, dropwhile, groupby
from operator import itemgetter
from typing import Any

import numpy as np
import pyarrow as pa
import sqlalchemy

from miner.core import arrow
from miner.core.basket_ids import SHARED
from miner.core.load import Load
from miner.core.periods import END_OF_TIME
from miner.engine import rebuilding
from miner.engine.engine import Engine
from miner.engine.intake import ALREADY_LOADED, MERGED, REPLACED, SET_ASIDE
from miner.monitors.base import Monitor
from miner.monitors.windows.time import TimeWindow
from miner.store import schema
from miner.store.baskets import as_batch

#: A row of `schema.versions`; or a basket as some versions leave it.
Version = dict[str, Any]
_OF_LOADS = (schema.baskets, schema.versions, schema.waiting, schema.dropped_ids, schema.bad_rows)


def take_back(engine: Engine, numbers: Collection[int], *, forget: bool = False) -> list[str]:
    """Call it within a transaction. Returns how the result falls short, if it does.

    The loads keep their positions, so that their files are passed over, unless it is to `forget`.
    """
    db, stream, loads = engine.db, engine.stream, [engine.loads[n] for n in sorted(numbers)]
    before, were_whole = rebuilding.census(engine), rebuilding.whole(engine)
    said, unloaded = _untraced(engine, loads), arrow.table(load=np.array(sorted(numbers), np.int64))
    kept = {row.load: row for row in db.rows("undo/baskets_by_first_load") if row.load in numbers}
    _replay(engine, unloaded, set(numbers))
    heirs = db.arrow("undo/heirs", unloaded=unloaded)
    db.run("undo/bequeath", heirs=heirs)
    db.run("undo/drop_heirs_versions", heirs=heirs)
    for table in _OF_LOADS:
        deleting = sqlalchemy.text(f"DELETE FROM {table.name} WHERE load IN (FROM unloaded)")
        db.run(deleting, unloaded=unloaded)
    for load in loads:
        still_kept = kept[load.id].unnumbered if load.id in kept else 0
        stream.set_aside -= max(load.dropped[SET_ASIDE] - still_kept, 0)
        _mark(engine, load, forget)
    first_t = min(filter(None, [*(one.first_t for one in (*loads, *kept.values())), stream.t + 1]))
    engine.undo.clear(sum(pin.load <= loads[0].id for pin in engine.undo.pins))
    rebuilding.renumber(engine, before, sum(load.lost for load in loads))
    stream.clock.pop("stalled", None)
    for old in list(engine.monitors):
        if old.takes_changes or first_t <= old.t:
            _mark_snapshots(engine, rebuilding.refill(engine, old, old.settings), loads, first_t)
    return said + rebuilding.shortfall(rebuilding.finish(engine, were_whole))


def _mark(engine: Engine, load: Load, forget: bool) -> None:
    if forget:
        del engine.loads[load.id]
        engine.db.run(schema.loads.delete().where(schema.loads.c.id == load.id))
        return
    blank = Load(load.id, load.source, load.shape, load.position, True, started_at=load.started_at)
    same: dict[str, Any] = {name: getattr(load, name) for name in ("origin", "command", "options")}
    engine.loads[load.id] = replace(blank, unloaded=True, **same)
    engine.loads.edit(load.id)


def _untraced(engine: Engine, loads: list[Load]) -> list[str]:
    early = [
        load for load in engine.loads.values() if loads[0].id <= load.id < engine.stream.traced_from
    ]
    causes = sum((load.dropped for load in early), Counter[str]())
    if causes.keys() & {ALREADY_LOADED, MERGED, REPLACED, SHARED}:
        return [
            "an earlier release did not record which loads shared a basket, so such a basket goes "
            "or stays whole with the load that changed it last"
        ]
    return []


def _mark_snapshots(engine: Engine, monitor: Monitor, loads: list[Load], first_t: int) -> None:
    """Those that were taken with the loads are stale. Those that only they made stale are not."""
    snapshots, taken, oldest = monitor.snapshots, monitor.snapshots.since(), loads[0].id
    first, last = first_t, END_OF_TIME
    if isinstance(window := monitor.window, TimeWindow):
        times = [
            at for one in loads for at in (one.first_instant, one.last_instant) if at is not None
        ]
        if not times:
            return
        first, last = (window.calendar.number(end(times)) for end in (min, max))
    if all(load.unloaded for load in engine.loads.values() if load.id >= oldest):
        snapshots.mark(taken.ids[(taken.loads < oldest) & (taken.stale_by >= oldest)], None)
    changed = snapshots.reaching(taken, np.array([first]), np.array([last]))
    snapshots.mark(taken.ids[changed & (taken.loads >= oldest)], 0)
    monitor.owe(first)


def _replay(engine: Engine, unloaded: pa.Table, numbers: set[int]) -> None:
    """Makes each basket whose versions differ anew, from those of the other loads."""
    db, stream = engine.db, engine.stream
    table = db.arrow("undo/versions_to_replay", unloaded=unloaded)
    largest, date = stream.inputs.get("max_basket", END_OF_TIME), max if stream.session_gap else min
    baskets, versions = [], []
    rows = (row for part in table.to_batches(10_000) for row in part.to_pylist())
    for _, group in groupby(rows, itemgetter("key")):
        left = [one for one in _spelled_out(group, date) if one["load"] not in numbers]
        if not (left := list(dropwhile(itemgetter("cancels"), left))):
            continue
        forms = list(accumulate(left, partial(_then, date=date)))
        basket, fits = forms[-1], [len(form["item_ids"]) <= largest for form in forms]
        aside = basket["cancels"] or not fits[-1]
        baskets.append(basket | {"aside": aside, "t": basket["t"] if any(fits) else None})
        versions += [left[0] | {"step": 0}, *left[1:]] * (len(left) > 1)
    for statement in ("store/drop_keys", "store/drop_versions"):
        db.run(statement, incoming=table.select(["key"]))
    db.insert(
        schema.versions, pa.Table.from_pylist(versions, table.schema).drop(["t", "arrived_after"])
    )
    for aside in (False, True):
        own = pa.Table.from_pylist([one for one in baskets if one["aside"] == aside], table.schema)
        engine.kept.insert(
            as_batch(own), aside=aside, t=own["t"], arrived_after=own["arrived_after"]
        )


def _spelled_out(versions: Iterable[Version], date: Any) -> list[Version]:
    """In order of load. One that was the basket as it then stood gets that basket's content."""
    known: list[Version] = []
    for version in versions:
        if version["item_ids"] is None and not version["cancels"]:
            form = reduce(partial(_then, date=date), known)
            version |= {name: form[name] for name in ("item_ids", "instant", "attributes")}
        known = sorted([*known, version], key=itemgetter("load"))
    return known


def _then(form: Version, version: Version, date: Any) -> Version:
    """A basket after one more version. `date` picks its time when two are merged."""
    if version["cancels"]:
        return form | {"item_ids": [], "cancels": True, "load": version["load"]}
    if version["replaces"] or form["cancels"]:
        return version
    instants = [one["instant"] for one in (form, version) if one["instant"] is not None]
    items = list(dict.fromkeys([*form["item_ids"], *version["item_ids"]]))
    merged = {"item_ids": items, "instant": date(instants, default=None)}
    return version | merged | {"attributes": form["attributes"] or version["attributes"]}
