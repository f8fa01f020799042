"""The options of a question, as typed on a command line or passed in Python."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from datetime import date, datetime
from fractions import Fraction
from typing import Any

from miner.core.periods import Duration
from miner.errors import UsageError
from miner.options import values
from miner.options.monitor import Settings
from miner.options.values import flag

#: Which baskets a question is about.
SCOPE = ("monitor", "at", "last", "for_")
#: Which itemsets count as frequent among them.
BAR = ("min_support", "min_count", "max_size", "max_itemsets")
SELECTION = ("limit", "min_size", "with_", "sort", "closed", "maximal")
#: In a small group a share is a basket or two, and every subset of those would be frequent.
LEAST_IN_GROUP = 5


def _point(name: str, value: Any) -> int | date:
    """A basket's number, a day, or a moment."""
    if isinstance(value, date):
        return value
    text = str(value).strip()
    try:
        if "-" not in text:
            return values.count(name, value)
        point = date.fromisoformat(text) if len(text) <= 10 else datetime.fromisoformat(text)
        if 1 < point.year < 9999:
            return point
    except ValueError:
        pass
    raise UsageError(
        f"--at takes a basket's number, or a time such as 2024-03-31 or '2024-03-31 18:00', "
        f"not {value}"
    )


def _slices(name: str, value: Any) -> dict[str, list[str]]:
    """The values wanted of each attribute, from `COL=VALUE` texts or a mapping."""
    if isinstance(value, Mapping):
        return {str(column): list(values.repeated(wanted)) for column, wanted in value.items()}
    slices: dict[str, list[str]] = {}
    for text in values.repeated(value):
        column, equals, wanted = text.partition("=")
        if not equals or not column.strip():
            raise UsageError(f"--for takes COL=VALUE, such as Country=France, not {text}")
        slices.setdefault(column.strip().casefold(), []).append(wanted.strip())
    return slices


def _ratio(name: str, value: Any) -> Fraction:
    try:
        if 0 <= float(value) < math.inf:
            return Fraction(str(value))
    except (TypeError, ValueError):
        pass
    raise UsageError(f"{flag(name)} takes a number from 0 up, such as 1.5, not {value}")


def _as(kind: Callable[[Any], Any]) -> Callable[[str, Any], Any]:
    return lambda _, value: kind(value)


_PARSERS: dict[str, Callable[[str, Any], Any]] = {
    "monitor": _as(str),
    "at": _point,
    "last": values.span,
    "for_": _slices,
    "by": _as(lambda value: str(value).strip()),
    "against": lambda name, value: values.span_or_all(name, value) or "all",
    "min_support": values.share,
    "min_count": values.count,
    "max_size": values.count,
    "max_itemsets": values.count,
    "limit": lambda name, value: values.count(name, value, least=0),
    "min_size": values.count,
    "with_": _as(lambda value: tuple(sorted(set(values.repeated(value))))),
    "sort": _as(lambda value: str(value).strip().lower()),
    "closed": _as(bool),
    "maximal": _as(bool),
    "min_confidence": values.share,
    "min_lift": _ratio,
    "predict": _as(lambda value: str(value).strip()),
    "redundant": _as(bool),
}


@dataclass(frozen=True)
class Question:
    """An option that is None is the monitor's own, or does not apply."""

    monitor: str | None = None
    at: int | date | None = None
    last: int | Duration | None = None
    for_: Mapping[str, list[str]] = field(default_factory=dict)
    by: str | None = None
    against: int | Duration | str | None = None
    min_support: Fraction | None = None
    min_count: int | None = None
    max_size: int | None = None
    max_itemsets: int | None = None
    limit: int | None = None
    min_size: int = 1
    with_: tuple[str, ...] = ()
    sort: str | None = None
    closed: bool = False
    maximal: bool = False
    min_confidence: Fraction = Fraction(0)
    min_lift: Fraction = Fraction(0)
    predict: str | None = None
    redundant: bool = False
    #: Of each itemset's rules, only the most confident.
    one_way: bool = False

    @staticmethod
    def parse(options: Mapping[str, Any], *allowed: str, sorts: tuple[str, ...] = ()) -> Question:
        for name in options.keys() - allowed:
            raise UsageError(f"{name} is not an option here; they are {', '.join(allowed)}")
        asked = Question(**{k: _PARSERS[k](k, v) for k, v in options.items() if v is not None})
        if asked.sort not in (None, *sorts):
            raise UsageError(f"--sort is one of {', '.join(sorts)}, not {asked.sort}")
        if asked.closed and asked.maximal:
            raise UsageError("give --closed or --maximal, not both; every maximal set is closed")
        if asked.max_size and asked.min_size > asked.max_size:
            raise UsageError("--min-size is above --max-size; lower it")
        return asked

    @property
    def condensed(self) -> bool:
        return self.closed or self.maximal

    def criteria(self, own: Settings) -> Settings:
        """A monitor's settings, with what the question sets in their place."""
        if self.by:
            own = replace(own, min_count=max(own.min_count, LEAST_IN_GROUP))
        if self.condensed or self.min_size > (own.max_size or math.inf):
            own = replace(own, max_size=None)
        return replace(own, **{k: v for k in BAR if (v := getattr(self, k)) is not None})
