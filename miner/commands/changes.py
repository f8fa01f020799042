import miner
from miner.commands.groups import StorePath, with_groups
from miner.commands.output import Limit, Output
from miner.options.question import ChangeOptions


@with_groups
def changes(db: StorePath, limit: Limit, options: ChangeOptions, output: Output) -> None:
    """Show what rose and fell by more than chance, and since when."""
    with miner.open(db, read_only=True) as store:
        rows = store.changes(limit.rows, **options)
    limit.show(rows, output)
