import miner
from miner.commands.groups import StorePath, with_groups
from miner.commands.output import Output
from miner.commands.question_options import Against, Bar, Limit, Scope


@with_groups
def changes(
    db: StorePath, limit: Limit, bar: Bar, scope: Scope, output: Output, against: Against = None
) -> None:
    """Show what rose and fell by more than chance, and since when."""
    with miner.open(db, read_only=True) as store:
        rows = store.changes(limit.rows, against=against, **bar.given(), **scope.given())
    limit.show(rows, output)
