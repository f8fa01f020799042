import miner
from miner.commands.groups import StorePath, with_groups
from miner.commands.output import Limit, Output
from miner.options.question import RuleOptions


@with_groups
def rules(db: StorePath, limit: Limit, options: RuleOptions, output: Output) -> None:
    """Show what goes with what: association rules.

    --with and --predict mine inside that item's baskets, however rare it is, and sort by leverage.
    """
    with miner.open(db, read_only=True) as store:
        rows = store.rules(limit.rows, **options)
    limit.show(rows, output)
