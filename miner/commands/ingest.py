import sys
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path
from typing import Annotated

import typer

import miner
from miner.commands.groups import StorePath, Yes, asking, option, with_groups
from miner.options.input import InputOptions, Inputs
from miner.options.monitor import MonitorOptions, Settings

Text = str | None


@contextmanager
def _leaving_no_options(store: "miner.Store") -> Iterator[None]:
    """If the load fails before its first basket, the next command must not inherit them."""
    try:
        yield
    except miner.MinerError:
        store.unconfigure()
        raise


@with_groups
def ingest(
    db: StorePath,
    monitor: MonitorOptions,
    inputs: InputOptions,
    sources: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[SOURCE]...",
            help="Files, folders, globs, kafka://host:port/topic, or - for stdin (the default).",
        ),
    ] = None,
    follow: Annotated[
        bool, option("Wait for more, until SIGINT or SIGTERM.", None, "--follow", "-f")
    ] = False,
    again: Annotated[bool, option("Load a file that is already loaded.", None, "--again")] = False,
    replace: Annotated[
        bool, option("Replace stored baskets that have the same id.", None, "--replace")
    ] = False,
    keep: Annotated[Text, option("Keep baskets at least this long, or all.", "SPAN")] = None,
    publish: Annotated[
        Path | None, option("Keep a read-only copy here for other clients.", "PATH")
    ] = None,
    publish_every: Annotated[
        Text, option("How often to copy (default: by the store's size).", "SPAN")
    ] = None,
    wait: Annotated[
        Text, option("How long to wait for a store that is held (default 60).", "SECONDS")
    ] = None,
    kafka_config: Annotated[
        Path | None, option("Kafka client settings, a name=value a line.", "FILE")
    ] = None,
    scheduler: Annotated[Text, option("Backfill on this Dask scheduler.", "ADDRESS")] = None,
    yes: Yes = False,
) -> None:
    """Add baskets to a store, creating it on first use."""
    from miner.commands import ingest_report as report
    from miner.commands.stopping import stop_on_signals
    from miner.sources import check, head_start, kind_of

    names = sources or ([] if sys.stdin is None or sys.stdin.isatty() else ["-"])
    parsed = Inputs.parse(inputs)
    check(names, db, follow=follow, kafka_config=kafka_config, scheduler=scheduler)
    early: AbstractContextManager[head_start.HeadStart | None] = nullcontext()
    is_plain = set(map(kind_of, names)) == {"path"} and not parsed.has_columns
    if is_plain and not (db.exists() or follow or scheduler):
        settings = Settings.parse(monitor)
        early = head_start.reading(names, db, parsed, settings, again=again, replace=replace)

    def open_store(force: bool) -> "miner.Store":
        return miner.open(
            db,
            keep=keep,
            force=force,
            wait=wait,
            publish=publish,
            publish_every=publish_every,
            **monitor,
        )

    with early as started, asking(open_store, yes=yes) as store, stop_on_signals() as stop:
        with report.Meter() as meter, _leaving_no_options(store):
            loads = store.ingest(
                *([started] if started else names),
                again=again,
                replace=replace,
                follow=follow,
                stop=stop,
                kafka_config=kafka_config,
                scheduler=scheduler,
                progress=meter.update,
                **inputs,
            )
        report.show(store, loads, meter.baskets)
        if stop.is_set() and not follow:
            raise typer.Abort
