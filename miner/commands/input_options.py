"""The options that say how to read a source."""

from dataclasses import dataclass
from typing import Annotated

from miner.commands.groups import Group, option

Text = str | None


@dataclass
class InputOptions(Group):
    format: Annotated[Text, option("lines, spmf, long, onehot, table or jsonl.", "NAME")] = None
    separator: Annotated[Text, option("One character, tab or space.", "CHAR")] = None
    encoding: Annotated[Text, option("If not UTF-8, such as cp1252.", "NAME")] = None
    basket: Annotated[Text, option("The columns that identify a basket.", "COL[,COL]")] = None
    item: Annotated[Text, option("The column that identifies an item.", "COL")] = None
    label: Annotated[Text, option("The column with what to show for an item.", "COL")] = None
    columns: Annotated[Text, option("Make an item column=value of each.", "COL,...")] = None
    time: Annotated[Text, option("The time column, or date and time.", "COL[,COL]")] = None
    time_format: Annotated[Text, option("Such as '%d/%m/%Y %H:%M'.", "FORMAT")] = None
    timezone: Annotated[Text, option("The store's time zone (default UTC).", "NAME")] = None
    attribute: Annotated[
        list[str] | None, option("A column to keep with each basket; repeatable.", "COL")
    ] = None
    where: Annotated[Text, option("Read only the rows that pass this condition.", "SQL")] = None
    exclude: Annotated[list[str] | None, option("An item to leave out; repeatable.", "ITEM")] = None
    max_basket: Annotated[Text, option("Set aside baskets with more items than this.", "N")] = None
    skip_bad_rows: Annotated[
        bool, option("Record bad rows in the store and go on.", None, "--skip-bad-rows")
    ] = False
    trust_dates: Annotated[
        bool, option("Take a few dates far after all others as right.", None, "--trust-dates")
    ] = False
