"""Adds, checks, changes and drops a store's monitors, and sets how long it keeps baskets."""

import json
import logging
import re
import shlex
from collections.abc import Collection, Mapping
from dataclasses import replace
from typing import Any, NamedTuple

from miner.core.periods import END_OF_TIME, Duration
from miner.engine import rebuilding
from miner.engine.engine import Engine
from miner.errors import ConfirmationError, UsageError
from miner.monitors.base import Monitor
from miner.options import values
from miner.options.monitor import OPTIONS_OF, Settings, as_flags
from miner.store import items, schema
from miner.store.baskets import Retention

MAIN = "main"


def create(engine: Engine, name: str, settings: Settings) -> None:
    """Adds a monitor and fills it from the kept baskets."""
    number = max((monitor.id for monitor in engine.monitors), default=0) + 1
    with engine.db.transaction():
        engine.db.run(schema.monitors.insert(), id=number, name=name, **_row(engine, settings))
        engine.monitors.append(monitor := engine.monitor(number, name, settings, {}))
        monitor.start()
        monitor.first_place = monitor.window.next_place
        monitor.catch_up()
        items.save_added(engine.db, engine.vocabulary)


def _row(engine: Engine, settings: Settings) -> dict[str, Any]:
    if settings.period and engine.stream.t and engine.stream.newest is None:
        raise UsageError("this store's baskets have no time; give --window a number of baskets")
    options = settings.to_options()
    return {
        "method": settings.method,
        "window": str(options["window"]) if "window" in options else None,
        "min_support": float(settings.min_support),
        "error": float(settings.error or settings.min_support / 2),
        "settings": json.dumps(options),
    }


def delete(engine: Engine, monitor: Monitor) -> None:
    """Deletes a monitor with its records, answer and snapshots."""
    with engine.db.transaction():
        for table in schema.metadata.tables.values():
            if "monitor" in table.c:
                engine.db.run(table.delete().where(table.c.monitor == monitor.id))
        engine.db.run(schema.monitors.delete().where(schema.monitors.c.id == monitor.id))
        engine.undo.forget(monitor.id)
        engine.monitors.remove(monitor)
        engine.stream.save(engine.db)


def named(engine: Engine, name: str | None) -> Monitor:
    """Without a name, the only monitor or `main`."""
    monitors = {monitor.name: monitor for monitor in engine.monitors}
    name = name or (engine.monitors[0].name if len(monitors) == 1 else MAIN)
    if name not in monitors:
        had = ", ".join(monitors) or "none"
        raise UsageError(f"there is no monitor `{name}`; this store has {had}")
    return monitors[name]


def _changed(old: Settings, given: Mapping[str, Any], unset: Collection[str] = ()) -> Settings:
    """The given options, and those of the old ones that still apply."""
    applying = OPTIONS_OF.get(str(given.get("method", old.method)).lower(), set())
    options = {n: v for n, v in old.to_options().items() if n in applying and n not in unset}
    if isinstance(old.window, Duration) and old.period == old.window.default_period():
        options.pop("period", None)
    if "window" in given and bool(Duration.parse(given["window"])) != bool(old.period):
        options = {n: v for n, v in options.items() if n not in ("period", "snapshot_every")}
    return Settings.parse({**options, **given})


def change(
    engine: Engine, name: str | None, given: Mapping[str, Any], unset: Collection[str] = ()
) -> list[str]:
    """Gives a monitor other options, and fills it from the kept baskets. Returns the costs."""
    old, were_whole = named(engine, name), rebuilding.whole(engine)
    if (settings := _changed(old.settings, given, unset)) == old.settings:
        return []
    had, retention = old.snapshots.since().ids, engine.retention()
    if settings.period != old.settings.period:
        old.snapshots.delete(had)
        old.owed_from = None
    own = schema.monitors.update().where(schema.monitors.c.id == old.id)
    engine.db.run(own, **_row(engine, settings))
    engine.undo.forget(old.id)
    monitor = rebuilding.refill(engine, old, settings)
    if (settings.period, settings.snapshot_every) != (
        old.settings.period,
        old.settings.snapshot_every,
    ):
        monitor.first_place = monitor.window.next_place
    if settings != replace(old.settings, snapshot_every=settings.snapshot_every):
        monitor.snapshots.mark(had, 0)
        monitor.owe(-END_OF_TIME)
    said = rebuilding.shortfall(rebuilding.finish(engine, were_whole))
    if (lost := len(had) - len(monitor.snapshots.since().ids)) > 0:
        said.append(f"{lost:,} snapshots do not fit the new options, and are deleted")
    return said + _shorter(engine, "with these options", retention)


class Configuration(NamedTuple):
    """What opening a store can set, as it stood before."""

    main: Settings | None
    keep: str | None
    transactions: int

    @staticmethod
    def of(engine: Engine) -> "Configuration":
        main = next((one.settings for one in engine.monitors if one.name == MAIN), None)
        return Configuration(main, engine.stream.keep, engine.stream.transactions)

    def put_back(self, engine: Engine) -> None:
        if (now := self.of(engine)) == self or now.transactions != self.transactions:
            return
        if now.main != self.main:
            delete(engine, named(engine, MAIN))
            if self.main:
                create(engine, MAIN, self.main)
        set_keep(engine, self.keep)


def ensure_main(engine: Engine, options: Mapping[str, Any]) -> None:
    """Gives a store without monitors its first; otherwise the options must be those of `main`.

    Until the first basket is in, they may still change.
    """
    given = {name: value for name, value in options.items() if value is not None}
    main = next((monitor for monitor in engine.monitors if monitor.name == MAIN), None)
    if not engine.monitors:
        create(engine, MAIN, Settings.parse(given))
    elif main is None and given:
        raise UsageError(f"this store has no monitor `main`; {_adding(engine, MAIN, given)}")
    elif main and (differing := main.settings.differences(given)):
        if not engine.stream.transactions:
            change(engine, MAIN, given)
            return
        _changed(main.settings, given)
        had = as_flags({name: main.settings.to_options().get(name) for name in differing})
        had = had or f"no {values.flag(differing[0])}"
        raise UsageError(
            f"monitor `main` has {had}, which is fixed; change it with `miner set`, or to watch "
            f"with both, {_adding(engine, 'NAME', given)}"
        )


def _adding(engine: Engine, name: str, options: Mapping[str, Any]) -> str:
    return f"run `miner monitor add {shlex.quote(str(engine.db.path))} {name} {as_flags(options)}`"


def checked(name: str, options: Mapping[str, Any]) -> Settings:
    if not re.fullmatch(r"\w[\w.-]{0,63}", name):
        raise UsageError(f"a monitor's name is letters, digits, `_`, `.` and `-`, not {name!r}")
    return Settings.parse(options)


def add(engine: Engine, name: str, options: Mapping[str, Any]) -> None:
    """Adding the same monitor again changes nothing."""
    settings = checked(name, options)
    same = [monitor for monitor in engine.monitors if monitor.name == name]
    if not same:
        create(engine, name, settings)
        if engine.monitors[-1].window.partial:
            logging.getLogger("miner").info(
                f"The store no longer keeps every basket that `{name}` would cover; it starts "
                "from those that are kept."
            )
    elif same[0].settings != settings:
        raise UsageError(f"monitor `{name}` exists with other settings; choose another name")


def drop(engine: Engine, name: str, *, force: bool) -> None:
    with engine.db.transaction():
        retention = engine.retention()
        delete(engine, named(engine, name))
        confirm(_shorter(engine, f"without monitor `{name}`", retention), force=force)


def set_keep(engine: Engine, keep: Any) -> list[str]:
    """None leaves it to the monitors. Returns what that costs."""
    stream, retention = engine.stream, engine.retention()
    parsed = None if keep is None else values.span_or_all("keep", keep) or "all"
    if isinstance(parsed, Duration) and stream.t and stream.newest is None:
        raise UsageError("this store's baskets have no time; give --keep a number of baskets")
    if stream.keep == (text := parsed and str(parsed)):
        return []
    stream.keep = text or None
    said = _shorter(engine, f"with --keep {text}" if text else "without --keep", retention)
    stream.save(engine.db)
    return said


def _shorter(engine: Engine, how: str, before: Retention) -> list[str]:
    lost = engine.dropping.count_unneeded(engine.retention()) - engine.dropping.count_unneeded(
        before
    )
    if lost <= 0:
        return []
    engine.undo.clear()  # its pins would go on keeping them
    engine.stream.save(engine.db)
    return [f"{how} the next load will delete {lost:,} kept baskets"]


def confirm(costs: list[str], *, force: bool) -> None:
    if costs and not force:
        raise ConfirmationError("; ".join(costs))
