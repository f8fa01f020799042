"""How sources are read: the input options, and which of them a store remembers."""

import codecs
import shlex
from collections.abc import Collection, Mapping
from dataclasses import asdict, dataclass
from typing import Annotated, Any, Self, TypedDict

from miner.core import periods
from miner.errors import UsageError
from miner.options import values
from miner.options.declaring import Option, read, switch
from miner.options.values import Count, Names, Text, flag, text

FIXED = (
    "basket", "item", "label", "columns", "time", "timezone", "attribute", "where", "exclude",
    "max_basket", "session_gap",
)  # fmt: skip
FORMATS = ("lines", "spmf", "long", "onehot", "table", "jsonl", "csv", "tsv", "parquet", "xlsx")
_FORMAT_NAMES = {"baskets": "lines", "attributes": "table", "ndjson": "jsonl", "json": "jsonl"}
_SEPARATORS = {"tab": "\t", "\\t": "\t", "space": " ", "comma": ",", "semicolon": ";"}


def _format(_: str, value: str) -> str | None:
    """Containers are told by their first bytes, so naming one changes nothing."""
    name = str(value).lower().replace("-", "")
    name = _FORMAT_NAMES.get(name, name)
    if name not in FORMATS:
        raise UsageError(f"--format takes one of {', '.join(FORMATS)}, not {value}")
    return None if name in ("csv", "parquet", "xlsx") else name


def _separator(_: str, value: str) -> str:
    separator = _SEPARATORS.get(value.lower(), value)
    if len(separator.encode()) != 1 or separator in '"\r\n\0':
        raise UsageError(f"--separator takes one character, `tab` or `space`, not {value!r}")
    return separator


def _encoding(_: str, value: str) -> str:
    try:
        "".encode(value)
        return codecs.lookup(value).name
    except LookupError:
        raise UsageError(f"--encoding {value} is unknown; try cp1252 or utf-16") from None


def _columns(_: str, value: Any) -> tuple[str, ...]:
    return values.names(",".join(values.repeated(value)))


def _column_list(_: str, value: Any) -> tuple[str, ...]:
    return values.names(value)


def _pause(name: str, value: Any) -> str:
    if (pause := values.duration(name, value)).unit == "mo":
        raise UsageError("--session-gap takes a pause such as 30m, not months")
    return str(pause)


class InputOptions(TypedDict, total=False):
    format: Annotated[Text, Option(_format, "NAME", "lines, spmf, long, onehot, table or jsonl.")]
    separator: Annotated[Text, Option(_separator, "CHAR", "One character, tab or space.")]
    encoding: Annotated[Text, Option(_encoding, "NAME", "If not UTF-8, such as cp1252.")]
    basket: Annotated[Names, Option(_column_list, "COL[,COL]", "What identifies a basket.")]
    item: Annotated[Text, Option(text, "COL", "The column that identifies an item.")]
    label: Annotated[Text, Option(text, "COL", "The column with what to show for an item.")]
    columns: Annotated[Names, Option(_column_list, "COL,...", "Make an item column=value of each.")]
    time: Annotated[Names, Option(_column_list, "COL[,COL]", "The time column, or date and time.")]
    time_format: Annotated[Text, Option(lambda _, v: str(v), "FORMAT", "Such as '%d/%m/%Y %H:%M'.")]
    timezone: Annotated[
        Text, Option(lambda _, v: periods.zone(v).key, "NAME", "The store's zone (default UTC).")
    ]
    attribute: Annotated[Names, Option(_columns, "COL", "A column to keep with each basket.", True)]
    where: Annotated[Text, Option(text, "SQL", "Read only the rows that pass this condition.")]
    exclude: Annotated[Names, Option(values.distinct, "ITEM", "An item to leave out.", True)]
    max_basket: Annotated[Count, Option(values.count, "N", "Set aside baskets with more items.")]
    session_gap: Annotated[
        Text, Option(_pause, "SPAN", "Start a new basket for an id after such a pause.")
    ]
    skip_bad_rows: Annotated[bool, switch("Record bad rows in the store and go on.")]
    trust_dates: Annotated[bool, switch("Believe dates that are far ahead of all others.")]


@dataclass(frozen=True)
class Inputs:
    """The input options, checked. Those in `FIXED` belong to the store, the others to one load."""

    format: str | None = None
    separator: str | None = None
    encoding: str | None = None
    time_format: str | None = None
    skip_bad_rows: bool = False
    trust_dates: bool = False
    basket: tuple[str, ...] = ()
    item: str | None = None
    label: str | None = None
    columns: tuple[str, ...] = ()
    time: tuple[str, ...] = ()
    timezone: str | None = None
    attribute: tuple[str, ...] = ()
    where: str | None = None
    exclude: tuple[str, ...] = ()
    max_basket: int | None = None
    session_gap: str | None = None

    @classmethod
    def parse(
        cls,
        options: Mapping[str, Any],
        remembered: Mapping[str, Any] | None = None,
        unset: Collection[str] = (),
    ) -> Self:
        """The given options on top of those that a store remembers, which they may only repeat.

        The store has read baskets without the `unset` ones, so those may not be given either.
        """
        old, new = checked(remembered or {}), checked(options)
        for name, value in new.items():
            if name in old and name in FIXED and _folded(name, old[name]) != _folded(name, value):
                had = f"with {as_typed(name, old[name])}"
            elif name in unset and name not in old and (name, value) != ("timezone", "UTC"):
                had = f"without {flag(name)}"
            else:
                continue
            raise UsageError(
                f"this store reads its input {had}; leave the option out, or change it with "
                f"`miner set DB {as_typed(name, value)}`"
            )
        inputs = cls(**(old | new | {name: old[name] for name in FIXED if name in old}))
        inputs._check()
        return inputs

    def _check(self) -> None:
        if self.item and (self.columns or self.format in ("onehot", "table")):
            raise UsageError("--item takes a row's items from one column; leave out the others")
        if not self.item and (self.label or self.format == "long"):
            raise UsageError("a long table needs --item, the column that identifies an item")
        if self.format in ("lines", "spmf") and self.has_columns:
            raise UsageError("basket lines have no columns; leave out --format, or use a new store")
        if self.session_gap and not (self.basket and self.time):
            raise UsageError("--session-gap needs --basket, the visitor's id, and --time")
        if len(self.time) > 2:
            raise UsageError("--time takes one column, or a date and a time of day")
        if self.time_format and not (self.time or self.where):
            raise UsageError("--time-format needs --time, the column that it describes")

    def named_columns(self) -> list[str]:
        """The columns that the options name, not counting those in `where`."""
        single = filter(None, (self.item, self.label))
        return [*self.basket, *single, *self.columns, *self.time, *self.attribute]

    @property
    def has_columns(self) -> bool:
        return bool(self.where or self.named_columns())

    def fixed(self) -> dict[str, Any]:
        return {name: value for name, value in asdict(self).items() if name in FIXED and value}

    def of_one_load(self) -> dict[str, Any]:
        return {name: value for name, value in asdict(self).items() if name not in FIXED and value}


def checked(options: Mapping[str, Any]) -> dict[str, Any]:
    """Each option on its own."""
    return read(InputOptions, {name: v for name, v in options.items() if v not in ([], ())})


def as_typed(name: str, value: Any) -> str:
    listed = value if isinstance(value, tuple | list) else [value]
    words = listed if name == "exclude" else [",".join(map(str, listed))]
    return " ".join(f"{flag(name)} {shlex.quote(word)}" for word in words)


def _folded(name: str, value: Any) -> Any:
    """Column names match in any letter case; filters and items do not."""
    return value if name in ("where", "exclude") else str(value).casefold()
