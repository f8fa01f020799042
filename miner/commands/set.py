from typing import Annotated, Any

from miner.commands.groups import StorePath, Wait, Yes, changing, option, with_groups
from miner.commands.terminal import say
from miner.options.store import StoreOptions


@with_groups
def set(
    db: StorePath,
    options: StoreOptions,
    monitor: Annotated[str | None, option("The monitor to change (default main).", "NAME")] = None,
    unset: Annotated[
        list[str] | None, option("An option to take away. Repeatable.", "NAME")
    ] = None,
    from_now: Annotated[
        bool, option("Read only later baskets with these input options.", None, "--from-now")
    ] = False,
    yes: Yes = False,
    wait: Wait = None,
) -> None:
    """Change a monitor's options, or how the store reads its input."""

    def change(store: Any, force: bool) -> None:
        store.set(monitor=monitor, unset=unset, from_now=from_now, force=force, **options)

    changing(db, wait, change, yes=yes)
    say(f"{db} has the new options.")
