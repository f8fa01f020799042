"""`unload` and `set`: each is one transaction, and says what it costs before it is committed."""

import logging
import os
import shlex
from collections.abc import Collection, Iterable, Mapping, Sequence
from itertools import groupby, takewhile
from pathlib import Path
from typing import Any

import sqlalchemy

from miner.api.ingest import Ingestion
from miner.api.writing import Writer
from miner.core.load import Load
from miner.core.periods import END_OF_TIME
from miner.engine import monitor_admin, rebuilding, unloading
from miner.engine.engine import Engine
from miner.errors import UsageError
from miner.options.declaring import declared, part, refuse_unknown
from miner.options.input import FIXED, InputOptions, Inputs, checked
from miner.options.monitor import MonitorOptions
from miner.options.store import StoreOptions
from miner.sources.files import lookup
from miner.sources.files.names import source_of
from miner.store import schema

log = logging.getLogger("miner")
_MOST_NAMED = 3
#: Only the command that gives one of these reads by it.
_OF_ONE_COMMAND = ("skip_bad_rows", "trust_dates")


def unload(writer: Writer, named: Sequence[Any], *, force: bool, ask: bool) -> list[int]:
    with writer.changing() as engine:
        numbers = sorted({number for one in named for number in _loads(engine, one)})
        if not (loads := [engine.loads[n] for n in numbers if not engine.loads[n].unloaded]):
            log.info("That is unloaded already.")
            return []
        asked = [f"this takes back {_described(loads)}"] * ask
        for load in loads:
            load.position = lookup.position_when_unloaded(load)
        costs = unloading.take_back(engine, [load.id for load in loads])
        _confirm(asked + costs, costs, force=force)
    return [load.id for load in loads]


def _confirm(question: list[str], costs: list[str], *, force: bool) -> None:
    monitor_admin.confirm(question, force=force)
    for cost in costs:
        log.warning("%s.", cost[0].upper() + cost[1:])


def _loads(engine: Engine, named: Any) -> list[int]:
    """An id; or a path, which stands for the loads of what it held last."""
    if isinstance(named, Load):
        named = named.id
    if not isinstance(named, os.PathLike) and str(named).isdigit() and int(named) in engine.loads:
        return [int(named)]
    loads, path = list(engine.loads.values()), Path(str(named)).expanduser()
    alike = [load.id for load in loads if load.source in (str(named), source_of(path))]
    if found := lookup.loads_of(path, loads) or alike[-1:]:
        return found
    store = shlex.quote(str(engine.db.path))
    raise UsageError(f'no load is {named}; `miner sql {store} "from loads"` lists them')


def _described(loads: list[Load]) -> str:
    named = [f"load {load.id} ({load.source}, {load.baskets:,} baskets)" for load in loads]
    more = len(named) - _MOST_NAMED
    return ", ".join(named[:_MOST_NAMED]) + f" and {more:,} more" * (more > 0)


def set_options(
    writer: Writer,
    options: Mapping[str, Any],
    unset: Iterable[str],
    *,
    monitor: str | None,
    from_now: bool,
    force: bool,
) -> None:
    given = {name: value for name, value in options.items() if value is not None}
    unset = {name.strip("-").replace("-", "_") for name in unset}
    refuse_unknown(StoreOptions, given | dict.fromkeys(unset))
    if not given and not unset:
        raise UsageError("name an option to change, such as --min-support 2%")
    with writer.changing() as engine:
        costs, old = [], checked(engine.stream.inputs)
        inputs = checked(part(InputOptions, given))
        lasting = {name: value for name, value in inputs.items() if name not in _OF_ONE_COMMAND}
        new = {name: value for name, value in (old | lasting).items() if name not in unset}
        Inputs.parse(new)
        changed = {name for name in old.keys() | new.keys() if old.get(name) != new.get(name)}
        if from_now and "timezone" in changed:
            raise UsageError("--timezone moves every period, so it cannot apply --from-now")
        if from_now and not (inputs or unset & declared(InputOptions).keys()):
            raise UsageError("--from-now is for input options; leave it out")
        is_on_kept = changed <= {"max_basket", "exclude"}
        is_on_kept &= set(old.get("exclude", ())) <= set(new.get("exclude", ()))
        files = _files_again(engine) if not (from_now or is_on_kept) else []
        were_whole = rebuilding.whole(engine)
        if files:
            unloading.take_back(engine, [load.id for load, _ in files], forget=True)
        engine.stream.inputs = new
        if changed and from_now:
            engine.stream.read_anew_after = engine.stream.t
        elif changed and is_on_kept:
            _apply_to_kept(engine, new.get("exclude", ()), new.get("max_basket", END_OF_TIME))
        if "keep" in given.keys() | unset:
            costs += monitor_admin.set_keep(engine, given.get("keep"))
        if (own := part(MonitorOptions, given)) or unset & declared(MonitorOptions).keys():
            said = monitor_admin.change(engine, monitor, own, unset)
            costs += [cost for cost in said if cost not in rebuilding.shortfall(were_whole)]
        engine.save()
        _read_again(writer, files, inputs, changed)
        costs += rebuilding.shortfall(rebuilding.finish(engine, were_whole))
        _confirm(costs, costs, force=force)


def _apply_to_kept(engine: Engine, excluded: Collection[str], largest: int) -> None:
    db, before = engine.db, rebuilding.census(engine)
    ids = [engine.vocabulary.ids[name] for name in excluded if name in engine.vocabulary.ids]
    db.run("undo/apply_limits", excluded=ids, largest=largest)
    for table in (schema.baskets, schema.versions, schema.waiting):
        without = "list_filter(item_ids, lambda id: NOT list_contains(CAST(:ids AS INTEGER[]), id))"
        sql = f"UPDATE {table.name} SET item_ids = {without} WHERE len({without}) < len(item_ids)"
        db.run(sqlalchemy.text(sql), ids=ids)
    rebuilding.renumber(engine, before)
    for old in list(engine.monitors):
        engine.undo.forget(old.id)
        monitor = rebuilding.refill(engine, old, old.settings)
        monitor.snapshots.mark(monitor.snapshots.since().ids, 0)
        monitor.owe(-END_OF_TIME)


def _files_again(engine: Engine) -> list[tuple[Load, Path]]:
    """The newest loads, as far back as their files are unchanged. That must be all that count."""
    loads = [load for load in engine.loads.values() if not load.unloaded]
    encodings = (load.options.get("encoding") for load in loads[::-1])
    paths = list(takewhile(bool, map(lookup.unchanged_file, loads[::-1], encodings)))[::-1]
    earlier = loads[: len(loads) - len(paths)]
    if any(load.baskets > load.lost for load in earlier):
        raise UsageError(
            f"that needs the loaded files again, and {earlier[-1].source} is gone, changed or no "
            "file; add --from-now to read only later baskets in the new way"
        )
    return list(zip(loads[len(earlier) :], filter(None, paths), strict=True))


def _read_again(
    writer: Writer, files: list[tuple[Load, Path]], given: Mapping[str, Any], changed: set[str]
) -> None:
    """A command at a time, with the options that it had."""
    for _, group in groupby(files, lambda file: file[0].command):
        loads, paths = zip(*group, strict=True)
        options = {name: v for name, v in loads[0].options.items() if name not in changed}
        options |= {name: value for name, value in given.items() if name not in FIXED}
        how = {name: options.pop(name, False) for name in ("again", "replace")}
        Ingestion(writer, options, **how).run(list(dict.fromkeys(paths)), None, None)
