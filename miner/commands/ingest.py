from typing import Annotated

import typer

import miner
from miner.commands.groups import StorePath, Yes, asking, option, with_groups
from miner.commands.input_options import InputOptions
from miner.commands.monitor_options import MonitorOptions
from miner.commands.terminal import say


@with_groups
def ingest(
    db: StorePath,
    monitor: MonitorOptions,
    inputs: InputOptions,
    sources: Annotated[
        list[str] | None,
        typer.Argument(metavar="[SOURCE]...", help="Files, folders, globs, or - for stdin."),
    ] = None,
    again: Annotated[bool, option("Load a file that is already loaded.", None, "--again")] = False,
    replace: Annotated[
        bool, option("Replace stored baskets that have the same id.", None, "--replace")
    ] = False,
    keep: Annotated[str | None, option("Keep baskets at least this long, or all.", "SPAN")] = None,
    yes: Yes = False,
) -> None:
    """Add baskets to a store, creating it on first use."""
    with asking(
        lambda force: miner.open(db, keep=keep, force=force, **monitor.given()), yes=yes
    ) as store:
        for load in store.ingest(*sources or ["-"], again=again, replace=replace, **inputs.given()):
            say(f"{load.source}: {load.shape}; {load.rows_read:,} rows, {load.baskets:,} baskets")
