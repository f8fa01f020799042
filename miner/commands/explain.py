from dataclasses import replace
from typing import Annotated

import typer

import miner
from miner.commands.groups import StorePath, option, with_groups
from miner.commands.output import Output
from miner.commands.terminal import say
from miner.errors import UsageError
from miner.options.question import ScopeOptions


@with_groups
def explain(
    db: StorePath,
    items: Annotated[list[str], typer.Argument(metavar="ITEM...", help="The itemset's items.")],
    scope: ScopeOptions,
    output: Output,
    history: Annotated[bool, option("Show its history as rows.", None, "--history")] = False,
    baskets: Annotated[bool, option("Show its baskets as rows.", None, "--baskets")] = False,
    examples: Annotated[str, option("How many baskets to show (default 5).", "N")] = "5",
) -> None:
    """Show one itemset's count, its history and the baskets behind it."""
    if history and baskets:
        raise UsageError("give --history or --baskets, not both")
    with miner.open(db, read_only=True) as store:
        found = store.explain(items, examples, **scope)
    if history or baskets:
        rows = found.history if history else found.examples
        output.show(replace(rows, notes=found.summary.notes))
    elif output.output or not output.is_table:
        output.show(found.summary if output.is_table else found.as_one_row())
    else:
        print(found.text())
        for note in found.summary.notes:
            say(note)
