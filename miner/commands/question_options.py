"""The options that say what is asked of a store or a file."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated

import typer

from miner.commands.groups import Group, option
from miner.commands.output import Output
from miner.errors import UsageError

if TYPE_CHECKING:
    from miner.output.rows import Rows

Text = str | None
Texts = list[str] | None
By = Annotated[Text, option("Answer for each value of an attribute.", "COL")]
Against = Annotated[
    Text, option("The baseline before the window (default as long), or all.", "SPAN")
]


@dataclass
class Limit(Group):
    limit: Annotated[Text, option("The most rows to show (default 20).", "N")] = None
    all: Annotated[bool, option("Show every row.", None, "--all")] = False

    @property
    def rows(self) -> str | None:
        if self.all and self.limit is not None:
            raise UsageError("give --limit or --all, not both")
        return None if self.all else self.limit or "20"

    def show(self, rows: "Rows", output: Output) -> None:
        output.show(rows)
        if self.all and not rows.complete:
            raise typer.Exit(3)


@dataclass
class Threshold(Group):
    min_support: Annotated[Text, option("Such as 0.01 or 1%.", "SHARE")] = None
    min_count: Annotated[Text, option("The fewest baskets for an itemset.", "N")] = None


@dataclass
class Bar(Threshold):
    min_size: Annotated[Text, option("The fewest items in an itemset.", "N")] = None
    max_size: Annotated[Text, option("The most items in an itemset.", "N")] = None
    max_itemsets: Annotated[Text, option("The budget for mining (default 250000).", "N")] = None
    with_: Annotated[Texts, option("Only with this item; repeatable.", "ITEM", "--with")] = None


@dataclass
class Condensing(Group):
    closed: Annotated[
        bool, option("Only itemsets that no larger one matches in count.", None, "--closed")
    ] = False
    maximal: Annotated[
        bool, option("Only itemsets that no larger frequent one holds.", None, "--maximal")
    ] = False


@dataclass
class Selection(Condensing):
    sort: Annotated[Text, option("count (default), lift or leverage.", "MEASURE")] = None


@dataclass
class Scope(Group):
    monitor: Annotated[Text, option("The monitor (default main, or the only one).", "NAME")] = None
    at: Annotated[Text, option("As of a basket's number, a day or a time.", "POINT")] = None
    last: Annotated[Text, option("Another window: baskets, or a duration.", "SPAN")] = None
    for_: Annotated[
        Texts, option("Only baskets with this attribute; repeatable.", "COL=VALUE", "--for")
    ] = None
