from collections.abc import Iterator
from datetime import datetime
from typing import Annotated, Any

import miner
from miner.commands.groups import StorePath, option
from miner.commands.output import to_json
from miner.commands.terminal import say
from miner.output.display import printable


def status(
    db: StorePath,
    json: Annotated[bool, option("Print one JSON object.", None, "--json")] = False,
) -> None:
    """Show how far the stream and each monitor have got."""
    with miner.open(db, read_only=True) as store:
        state, notes = store.status(), store.notes()
    print(to_json(state, indent=2) if json else "\n".join(map(printable, _lines(state))))
    for note in notes:
        say(note)


def _lines(state: dict[str, Any]) -> Iterator[str]:
    aside = f", {state['set_aside']:,} set aside" if state["set_aside"] else ""
    aside += f"; {state['waiting']:,} wait for their time" if state["waiting"] else ""
    yield f"Baskets       {state['transactions']:,} in all, {state['kept_baskets']:,} kept{aside}"
    if state["committed_at"]:
        yield f"Last commit   {_time(state['committed_at'])} UTC"
    if state["newest_event"]:
        age = _age(state["newest_event_age_seconds"])
        yield f"Newest event  {_time(state['newest_event'])}, {age}"
    for monitor in state["monitors"]:
        yield ""
        yield from _monitor_lines(monitor)
    if state["last_loads"]:
        yield from ("", "Last loads")
    for load in state["last_loads"]:
        parts = [f"{load['baskets']:,} baskets from {load['rows_read']:,} rows"]
        parts += [f"{count:,} {cause}" for cause, count in load["dropped"].items()]
        parts += [] if load["finished"] else ["unfinished"]
        said = "unloaded" if load["unloaded"] else "; ".join(parts)
        yield f"  {load['id']:>4}  {_time(load['updated_at'])}  {load['source']}: {said}"


def _monitor_lines(monitor: dict[str, Any]) -> Iterator[str]:
    from miner.options.monitor import as_flags

    yield f"Monitor {monitor['name']}: {as_flags(monitor['settings'])}"
    yield (
        f"  {monitor['itemsets']:,} itemsets over {monitor['window_size']:,} baskets, "
        f"{'exact' if monitor['exact'] else 'estimated'} (way: {monitor['way']})"
    )
    if monitor["path"]:
        recounted = f"; {monitor['recounted']:,} counted anew from the kept baskets"
        recounted *= bool(monitor["recounted"])
        yield f"  The last commit {monitor['path']} its records{recounted}."
    if monitor["complete_to_size"] is not None:
        yield f"  The budget is reached: complete up to size {monitor['complete_to_size']} only."
    if monitor["partial"]:
        yield "  The window reaches back before the baskets that were kept when it was filled."
    if monitor["unapplied"]:
        yield f"  {monitor['unapplied']:,} late or corrected baskets could not be taken in."
    if runs := monitor["empty_periods"]:
        shown = [f"{_time(run['start'])} ({run['periods']:,})" for run in runs[-8:]]
        total = sum(run["periods"] for run in runs)
        yield f"  Periods without data: {total:,}; the last runs begin {', '.join(shown)}"


def _time(time: datetime) -> str:
    return time.isoformat(" ", "seconds").removesuffix(" 00:00:00")


def _age(seconds: int) -> str:
    units = (("days", 86_400), ("hours", 3600), ("minutes", 60))
    name, length = next((unit for unit in units if abs(seconds) >= 2 * unit[1]), ("seconds", 1))
    return f"{abs(seconds) // length:,} {name} {'ago' if seconds >= 0 else 'ahead'}"
