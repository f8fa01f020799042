from dataclasses import dataclass
from typing import Annotated

import miner
from miner.commands.groups import StorePath, option, with_groups
from miner.commands.output import Output
from miner.commands.question_options import Bar, By, Condensing, Limit, Scope, Text


@dataclass
class RuleOptions(Condensing):
    min_confidence: Annotated[Text, option("Such as 0.5 or 50%.", "SHARE")] = None
    min_lift: Annotated[Text, option("Such as 1.5.", "RATIO")] = None
    predict: Annotated[Text, option("Only rules that lead to this item.", "ITEM")] = None
    redundant: Annotated[
        bool, option("Also rules that a simpler one matches in confidence.", None, "--redundant")
    ] = False
    sort: Annotated[
        Text, option("lift (default), leverage, confidence, conviction or count.", "MEASURE")
    ] = None


@with_groups
def rules(
    db: StorePath,
    limit: Limit,
    bar: Bar,
    rule: RuleOptions,
    scope: Scope,
    output: Output,
    by: By = None,
) -> None:
    """Show what goes with what: association rules.

    --with and --predict mine inside that item's baskets, however rare it is, and sort by leverage.
    """
    with miner.open(db, read_only=True) as store:
        rows = store.rules(limit.rows, by=by, **bar.given(), **rule.given(), **scope.given())
    limit.show(rows, output)
