from typing import Annotated

import typer

from miner.commands.groups import StorePath, Wait, Yes, changing
from miner.commands.terminal import say


def unload(
    db: StorePath,
    loads: Annotated[
        list[str], typer.Argument(metavar="LOAD...", help="Ids from the view `loads`, or paths.")
    ],
    yes: Yes = False,
    wait: Wait = None,
) -> None:
    """Take loads back, as if the store had never seen them."""
    taken = changing(
        db, wait, lambda store, force: store.unload(*loads, force=force, ask=True), yes=yes
    )
    if taken:
        noun = "load" if len(taken) == 1 else "loads"
        say(f"Took back {len(taken):,} {noun}. An unloaded file is passed over until --again.")
