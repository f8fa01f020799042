import miner
from miner.commands.groups import StorePath, with_groups
from miner.commands.output import Limit, Output
from miner.options.question import TopOptions


@with_groups
def top(db: StorePath, limit: Limit, options: TopOptions, output: Output) -> None:
    """Show the itemsets that are frequent now."""
    with miner.open(db, read_only=True) as store:
        rows = store.top(limit.rows, **options)
    limit.show(rows, output)
