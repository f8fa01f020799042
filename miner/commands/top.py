from typing import Annotated

import miner
from miner.commands.groups import StorePath, option, with_groups
from miner.commands.output import Output


@with_groups
def top(db: StorePath, output: Output, limit: Annotated[int, option("Rows.", "N")] = 20) -> None:
    """Show the itemsets that are frequent now."""
    with miner.open(db, read_only=True) as store:
        output.show(store.top(limit))
