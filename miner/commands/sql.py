from typing import Annotated

import typer

import miner
from miner.commands.groups import StorePath, with_groups
from miner.commands.output import Output


@with_groups
def sql(
    db: StorePath,
    query: Annotated[str, typer.Argument(help="One query, such as 'from fcp_records'.")],
    output: Output,
) -> None:
    """Run a query that only reads."""
    with miner.open(db, read_only=True) as store:
        output.show(store.sql(query))
