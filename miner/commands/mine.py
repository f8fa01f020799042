from typing import Annotated

import typer

import miner
from miner.commands.groups import option, with_groups
from miner.commands.input_options import InputOptions
from miner.commands.output import Output
from miner.commands.question_options import Bar, Limit, Selection


@with_groups
def mine(
    files: Annotated[
        list[str], typer.Argument(metavar="FILE...", help="Files, folders, globs, or - for stdin.")
    ],
    limit: Limit,
    bar: Bar,
    selection: Selection,
    inputs: InputOptions,
    output: Output,
    again: Annotated[bool, option("Count a repeated file twice.", None, "--again")] = False,
) -> None:
    """Show the frequent itemsets of some files, with no store."""
    options = bar.given() | selection.given() | inputs.given()
    limit.show(miner.mine(*files, limit=limit.rows, again=again, **options), output)
