from typing import Annotated

import typer

import miner
from miner.commands.groups import StorePath, Wait, Yes, changing, with_groups
from miner.commands.output import Output
from miner.commands.terminal import say
from miner.options.monitor import MonitorOptions

monitor = typer.Typer(
    help="Add, list and drop monitors. They share one pass over the stream.", no_args_is_help=True
)
Name = Annotated[str, typer.Argument(metavar="NAME", help="The monitor's name.")]


@monitor.command()
@with_groups
def add(db: StorePath, name: Name, options: MonitorOptions, wait: Wait = None) -> None:
    """Add a monitor, filled from the kept baskets."""
    from miner.api.open import open_writer
    from miner.engine import monitor_admin

    monitor_admin.checked(name, options)  # before a file is made
    with open_writer(db, wait, knock=True) as store:
        store.add_monitor(name, **options)
        say(f"Monitor `{name}` is in {db}.")


@monitor.command("list")
@with_groups
def list_(db: StorePath, output: Output) -> None:
    """List the monitors, with their options and positions."""
    from miner.queries.status import monitor_list

    with miner.open(db, read_only=True) as store:
        output.show(miner.Rows(monitor_list(store.status()["monitors"]), store.notes()))


@monitor.command()
def drop(db: StorePath, name: Name, yes: Yes = False, wait: Wait = None) -> None:
    """Delete a monitor with its records, answer and snapshots."""
    changing(db, wait, lambda store, force: store.drop_monitor(name, force=force), yes=yes)
    say(f"Monitor `{name}` is dropped.")
