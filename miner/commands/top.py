import miner
from miner.commands.groups import StorePath, with_groups
from miner.commands.output import Output
from miner.commands.question_options import Bar, By, Limit, Scope, Selection


@with_groups
def top(
    db: StorePath,
    limit: Limit,
    bar: Bar,
    selection: Selection,
    scope: Scope,
    output: Output,
    by: By = None,
) -> None:
    """Show the itemsets that are frequent now."""
    with miner.open(db, read_only=True) as store:
        rows = store.top(limit.rows, by=by, **bar.given(), **selection.given(), **scope.given())
    limit.show(rows, output)
