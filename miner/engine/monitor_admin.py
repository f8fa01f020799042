"""Adds, checks and drops a store's monitors, and sets how long it keeps baskets."""

from __future__ import annotations

import logging
import re
import shlex
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from miner.core.periods import Duration
from miner.errors import ConfirmationError, UsageError
from miner.options import values
from miner.options.monitor import Settings, as_flags

if TYPE_CHECKING:
    from miner.engine.engine import Engine

MAIN = "main"


def ensure_main(engine: Engine, options: Mapping[str, Any]) -> None:
    """Gives a store without monitors its first; otherwise the options must be those of `main`.

    Until the first basket is in, they may still change.
    """
    given = {name: value for name, value in options.items() if value is not None}
    main = next((monitor for monitor in engine.monitors if monitor.name == MAIN), None)
    if not engine.monitors:
        engine.add_monitor(MAIN, Settings.parse(given))
    elif main is None and given:
        raise UsageError(f"this store has no monitor `main`; {_adding(engine, MAIN, given)}")
    elif main and (differing := main.settings.differences(given)):
        if not engine.stream.transactions:
            engine.drop_monitor(MAIN)
            engine.add_monitor(MAIN, Settings.parse(given))
            return
        Settings.parse({"method": main.settings.method} | given | _window(main.settings, given))
        had = as_flags({name: main.settings.to_options().get(name) for name in differing})
        had = had or f"no {values.flag(differing[0])}"
        raise UsageError(
            f"monitor `main` has {had}, which is fixed; to watch with other settings, "
            f"{_adding(engine, 'NAME', given)}"
        )


def _window(settings: Settings, given: Mapping[str, Any]) -> dict[str, Any]:
    """The options that `given` leans on to make sense."""
    if given.get("method", settings.method) != settings.method:
        return {}
    options = settings.to_options()
    leaned_on = ("window", "watch", "min_window", "min_support")
    return {name: options[name] for name in leaned_on if name in options and name not in given}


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
        engine.add_monitor(name, settings)
        if engine.monitors[-1].window.partial:
            logging.getLogger("miner").info(
                f"The store no longer keeps every basket that `{name}` would cover; it starts "
                "from those that are kept."
            )
    elif same[0].settings != settings:
        raise UsageError(f"monitor `{name}` exists with other settings; choose another name")


def drop(engine: Engine, name: str, *, force: bool) -> None:
    names = [monitor.name for monitor in engine.monitors]
    if name not in names:
        raise UsageError(
            f"there is no monitor `{name}`; this store has {', '.join(names) or 'none'}"
        )
    with engine.db.transaction():
        engine.drop_monitor(name)
        _confirm_shorter(engine, f"without monitor `{name}`", force=force)


def set_keep(engine: Engine, keep: Any, *, force: bool) -> None:
    stream, parsed = engine.stream, values.span_or_all("keep", keep)
    if isinstance(parsed, Duration) and stream.t and stream.newest is None:
        raise UsageError("this store's baskets have no time; give --keep a number of baskets")
    if stream.keep != (text := str(parsed or "all")):
        stream.keep = text
        _confirm_shorter(engine, f"with --keep {text}", force=force)
        stream.save(engine.db)


def _confirm_shorter(engine: Engine, how: str, *, force: bool) -> None:
    lost = engine.kept.count_unneeded(engine.retention())
    if lost and not force:
        raise ConfirmationError(f"{how} the next load will delete {lost:,} kept baskets")
