"""The options that describe a monitor."""

from dataclasses import dataclass
from typing import Annotated

from miner.commands.groups import Group, option

Text = str | None


@dataclass
class _Basics(Group):
    method: Annotated[Text, option("fcp (default), fcp-published, ats, sw or maxfreq.", "NAME")] = (
        None
    )
    window: Annotated[
        Text, option("A number of baskets (default 100000), a duration like 28d, or all.", "SPAN")
    ] = None


@dataclass
class SharedOptions(Group):
    """Those that `evaluate` takes in the same way."""

    period: Annotated[Text, option("The step by which a time window moves.", "DURATION")] = None
    min_support: Annotated[Text, option("Such as 0.01 (default) or 1%.", "SHARE")] = None
    min_count: Annotated[Text, option("The fewest baskets for a frequent itemset.", "N")] = None
    max_size: Annotated[Text, option("The most items in an itemset.", "N")] = None
    max_itemsets: Annotated[
        Text, option("The budget (default 250000); past it, only the shortest sizes.", "N")
    ] = None
    approximate: Annotated[
        bool, option("Keep no window; give bounds on each count.", None, "--approximate")
    ] = False
    block: Annotated[Text, option("Baskets between pruning points.", "N")] = None
    min_window: Annotated[Text, option("The shortest window for maxfreq.", "N")] = None


@dataclass
class MonitorOptions(SharedOptions, _Basics):
    error: Annotated[Text, option("The error bound (default half the support).", "SHARE")] = None
    snapshot_every: Annotated[Text, option("Store the answer this often.", "SPAN")] = None
    watch: Annotated[
        list[str] | None, option("An itemset for maxfreq to follow; repeatable.", "A,B")
    ] = None
