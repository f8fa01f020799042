"""Reads the values of options, as typed on a command line or passed in Python."""

import re
from collections.abc import Iterable
from fractions import Fraction
from typing import Any

from miner.core.periods import Duration
from miner.errors import UsageError

LARGEST_COUNT = 10**15

#: What a caller may give: a value, or text as on a command line, such as "20,000", "28d" or "1%".
Count = int | str | None
Share = float | Fraction | str | None
Text = str | None
Names = str | int | Iterable[str | int] | None


def flag(name: str) -> str:
    return "--" + name.rstrip("_").replace("_", "-")


def text(name: str, value: object) -> str:
    return str(value).strip()


def distinct(name: str, value: Any) -> tuple[str, ...]:
    """One item or several, sorted and without repeats."""
    return tuple(sorted(set(repeated(value))))


def _whole(value: object) -> int | None:
    text = str(value).strip()
    if isinstance(value, float) and value.is_integer():
        text = str(int(value))
    if re.fullmatch(r"\d{1,16}|\d{1,3}([,_]\d{3}){1,5}", text):
        return int(re.sub("[,_]", "", text))
    return None


def count(name: str, value: object, least: int = 1) -> int:
    number = _whole(value)
    if number is None or not least <= number <= LARGEST_COUNT:
        raise UsageError(f"{flag(name)} takes a whole number from {least} up, not {value}")
    return number


def share(name: str, value: object) -> Fraction:
    """`0.01`, `1%` or `1/100`, exactly: the float 0.07 means seven hundredths."""
    text = str(value).strip()
    try:
        number = Fraction(text.removesuffix("%").strip()) / (100 if text.endswith("%") else 1)
    except (ValueError, ZeroDivisionError):
        number = Fraction(-1)
    if not 0 <= number <= 1:
        hint = "; for a number of baskets use --min-count" if name == "min_support" else ""
        raise UsageError(f"{flag(name)} takes a share such as 0.01 or 1%, not {value}{hint}")
    return number


def duration(name: str, value: object) -> Duration:
    parsed = Duration.parse(value)
    if parsed is None:
        raise UsageError(f"{flag(name)} takes a duration such as 30m, 1h or 28d, not {value}")
    return parsed


def span(name: str, value: object) -> int | Duration:
    """A number of baskets or a duration."""
    if _whole(value) is not None:
        return count(name, value)
    parsed = Duration.parse(value)
    if parsed is None:
        raise UsageError(
            f"{flag(name)} takes a number of baskets or a duration such as 1h or 28d, not {value}"
        )
    return parsed


def span_or_all(name: str, value: object) -> int | Duration | None:
    """A number of baskets or a duration, or None for `all`."""
    return None if str(value).strip().lower() == "all" else span(name, value)


def names(value: Any) -> tuple[str, ...]:
    """`a,b` or a sequence of names."""
    parts = value.split(",") if isinstance(value, str) else value
    return tuple(name for part in parts if (name := str(part).strip()))


def repeated(value: Any) -> tuple[str, ...]:
    """One name, commas and all, or a sequence of names."""
    return names([value] if isinstance(value, str | int) else value)


def threshold(min_support: Fraction, min_count: int, n: int) -> int:
    """The count from which an itemset is frequent among `n` baskets."""
    return max(-(-min_support.numerator * int(n) // min_support.denominator), min_count)
