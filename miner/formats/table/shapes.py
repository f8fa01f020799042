"""Tells a table from basket lines, and one shape of table from another, by the first rows."""

import csv
import io
import re
import shlex
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby, islice
from typing import Any, NamedTuple

from miner.errors import InputError
from miner.formats.table import spellings

LONG, ONE_HOT, ATTRIBUTES = "long", "onehot", "table"
_TITLE_ROWS, _SAMPLE_ROWS = 30, 200
# Names that exports give their columns, the likeliest first.
_BASKET = (
    "invoice|receipt|basket|transaction|order|ticket|bill|^cart|^t(r|x|xn|rans)?_?(id|no)?$",
    "session|visit",
    "member|customer|user|^id$",
)
_ITEM = ("sku|stock|(item|product|article).?(id|code|no)|^code$", "item|product|article|descr|page")
_TIME = ("date|timestamp|^ts$|^day$", "time")
_ILLEGIBLE = re.compile("[\0\udc80-\udcff]|^.{1000}")

TextRows = Sequence[Sequence[str]]


class Header(NamedTuple):
    separator: str
    names: list[str]
    #: Of the text, in characters.
    end: int
    #: The first rows below it, without their empty cells at the end.
    body: TextRows
    #: What the header says, where `names` are numbers in its place.
    renamed: list[str] | None = None


def folded(name: str) -> str:
    return " ".join(name.casefold().split())


def _rows(text: str, separator: str) -> Iterator[tuple[list[str], int]]:
    """Each row that has a value, and where it ends. A line with a stray quote is left out."""
    stream = io.StringIO(text, newline="")
    reader = csv.reader(iter(stream.readline, ""), delimiter=separator, skipinitialspace=True)
    while (start := stream.tell()) < len(text):
        try:
            row = next(reader)
            if any("\n" in cell or "\r" in cell for cell in row):
                record = io.StringIO(text[start : stream.tell()], newline="")
                next(csv.reader(record, reader.dialect, strict=True))
        except csv.Error:  # or a cell too long for a sample
            stream.seek(start)
            stream.readline()
            reader = csv.reader(iter(stream.readline, ""), reader.dialect)
            continue
        cells = [cell.strip() for cell in row]
        while cells and not cells[-1]:
            cells.pop()
        if cells:
            yield cells, stream.tell()


def first_rows(text: str, separator: str) -> Iterator[Header]:
    """Each row that may be the header, as a title may stand above that."""
    rows = list(islice(_rows(text, separator), _SAMPLE_ROWS))
    for index, (cells, end) in enumerate(rows[:_TITLE_ROWS]):
        yield Header(separator, cells, end, [cells for cells, _ in rows[index + 1 :]])


def is_ragged(text: str, separator: str) -> bool:
    return len({len(cells) for cells, _ in islice(_rows(text, separator), _SAMPLE_ROWS)}) > 1


def same_table(names: Sequence[str], forms: Iterable[dict[str, Any]]) -> dict[str, Any] | None:
    """Of the states of earlier tables, the one that shares most columns, if that is over half."""
    own = set(map(folded, filter(None, names)))

    def likeness(form: dict[str, Any]) -> float:
        known = set(map(folded, [*form["columns"], *form.get("left_out", ())]))
        return len(own & known) / max(len(own), len(known))

    likest = max(forms, key=likeness, default=None)
    return likest if likest and likeness(likest) > 0.5 else None


def fits(header: Header, shape: str) -> bool:
    """Whether most of the rows, if there are any, are those of a table of this shape."""
    if shape == ONE_HOT:
        cells = [cell for row in header.body for cell in row if cell]
        marks = sum(spellings.flag(cell) is not None or _is_value(cell) for cell in cells)
        return 2 * marks >= len(cells)
    return 2 * sum(len(row) <= len(header.names) for row in header.body) >= len(header.body)


def find_header(text: str, separator: str, named: Sequence[str] = ()) -> Header | None:
    """The first row that has all the `named` columns, or else as many names as rows have cells."""
    rows = list(islice(_rows(text, separator), _SAMPLE_ROWS))
    widths = sorted(len(cells) for cells, _ in rows)
    wanted = set(map(folded, named))
    for index, (cells, end) in enumerate(rows[:_TITLE_ROWS]):
        width = widths[len(widths) * 3 // 4]
        full = len(cells) >= width and 2 * sum(map(bool, cells)) >= len(cells)
        if wanted <= set(map(folded, cells)) if wanted else full:
            return Header(separator, cells, end, [cells for cells, _ in rows[index + 1 :]])
    return None


def _is_value(cell: str) -> bool:
    """Whether this is a number, a date or a truth value, and so no name of a column."""
    return bool(re.fullmatch(r"[-+]?\d[-\d.,:/ TZ+]*|(?i:true|false|yes|no)", cell))


def _columns(header: Header) -> list[list[str]]:
    width = len(header.names)
    return [[row[i] if i < len(row) else "" for row in header.body] for i in range(width)]


def is_table(header: Header) -> bool:
    """Whether the rows are equally long, and the first is unlike the others."""
    names, body = header.names, header.body
    given = [name for name in names if name]
    if len(names) < 2 or 2 * sum(map(_is_value, given)) > len(given):
        return _is_numbered_one_hot(header)
    others = [row for row in body if list(row) != names]
    cells = Counter(cell for row in others for cell in row)
    if 10 * sum(len(row) > len(names) for row in body) > len(body) + 9:
        return False
    if 10 * sum(cells[name] > 0 for name in given) > len(given):
        return False
    columns = [list(filter(None, column)) for column in _columns(header._replace(body=others))]
    even = 10 * sum(len(row) == len(names) for row in body) >= 8 * len(body)
    marks = {cell for column in columns[1:] for cell in column}
    if len(others) > 2 < len(names) and None not in map(spellings.flag, marks):
        return even or any("" in row for row in others) or any(map(_is_value, marks))
    typed = any(
        2 * len(column) > len(others) and 10 * sum(map(_is_value, column)) >= 9 * len(column)
        for column in columns
    )
    roles = _named(names, _BASKET), _named(names, _ITEM)
    if all(roles) and roles[0] != roles[1]:
        return True
    recurring = len(others) >= 20 and 3 * len(cells) <= cells.total()
    is_legible = not any(_ILLEGIBLE.search(name) for name in names)  # else it is a bad row
    is_regular = even and recurring and is_legible
    return (typed and len(others) > 1) or (is_regular and _keep_to_columns(columns))


def _is_numbered_one_hot(header: Header) -> bool:
    cells = {cell.lower() for row in header.body for cell in row[1:]}
    even = all(len(row) == len(header.names) for row in header.body)
    distinct = len(set(header.names)) == len(header.names) > 2
    return even and distinct and cells in ({"0", "1"}, {"true", "false"})


def _keep_to_columns(columns: list[list[str]]) -> bool:
    """In baskets that happen to be equally large, every place holds the same kind of names."""
    sets = [set(column) for column in columns]
    return any(2 * len(one & other) < len(one | other) for one in sets for other in sets[:1])


def lacks_header(header: Header) -> bool:
    """Whether these are the rows of a long table: an id in runs, with other values beside it."""
    rows = [header.names, *header.body]
    if not 2 <= len(header.names) <= 8 or any(len(row) != len(header.names) for row in rows):
        return False
    runs = [key for key, _ in groupby(row[0] for row in rows)]
    numbered = all(re.search(r"\d", key) for key in runs)
    return numbered and 8 <= len(runs) == len(set(runs)) <= 0.8 * len(rows)


def _named(names: Sequence[str], patterns: Sequence[str]) -> str | None:
    found = (n for pattern in patterns for n in names if re.search(pattern, n, re.IGNORECASE))
    return next(found, None)


def one_hot_columns(sample: dict[str, list[str]]) -> list[str]:
    """The columns of a one-hot table, less a few that describe the rows; none of another."""
    names = list(sample)
    flags = [
        name
        for name, cells in sample.items()
        if 10 * sum(spellings.flag(cell) is not None for cell in cells) >= 9 * len(cells)
    ]
    first = sample[names[0]] if names else []
    labelled = len(flags) > 1 and flags == names[1:] and len(set(first)) == len(first)
    most = len(flags) >= 5 * (len(names) - len(flags))
    return flags if most or labelled else []


def looks_long(names: Sequence[str]) -> bool:
    basket = _named(names, _BASKET)
    return bool(basket and _named([name for name in names if name != basket], _ITEM))


def has_attributes(sample: dict[str, list[str]]) -> bool:
    """Whether every column has a few values that recur, as no column of ids or products does."""
    few = all(len(set(cells)) <= min(32, len(cells) / 4) for cells in sample.values())
    return few and len(sample) >= 5 and not looks_long(list(sample))


def listed(names: Sequence[str]) -> str:
    shown = [f"{name:.40}" for name in names if name]
    return ", ".join(shown[:30]) + (", ..." if len(shown) > 30 else "")


def ask_for_roles(source: str, names: Sequence[str]) -> InputError:
    names = [name for name in names if name]
    date = _named(names, _TIME)
    clock = _named([name for name in names if name != date], ("^time$",))
    rest = [name for name in names if name not in (date, clock)] or names
    basket = _named(rest, _BASKET) or rest[0]
    item = _named([name for name in rest if name != basket], _ITEM) or rest[min(1, len(rest) - 1)]
    if date and not _named([basket], _BASKET[:2]) and _named([basket], _BASKET[2:]):
        basket += f",{date}"
    time = ["--time", ",".join(filter(None, (date, clock)))] if date else []
    return InputError(
        f"{source} is a table with the columns {listed(names)}; if each row is one item of a "
        f"basket, add {shlex.join(['--basket', basket, '--item', item, *time])}; if each row is a "
        "basket, add --columns COL,... or --format table (or --format lines if it has no header)"
    )
