from typing import Annotated

import typer

import miner
from miner.commands.groups import option, with_groups
from miner.commands.output import Limit, Output
from miner.options.question import MineOptions


@with_groups
def mine(
    files: Annotated[
        list[str], typer.Argument(metavar="FILE...", help="Files, folders, globs, or - for stdin.")
    ],
    limit: Limit,
    options: MineOptions,
    output: Output,
    again: Annotated[bool, option("Count a repeated file twice.", None, "--again")] = False,
) -> None:
    """Show the frequent itemsets of some files, with no store."""
    limit.show(miner.mine(*files, limit=limit.rows, again=again, **options), output)
