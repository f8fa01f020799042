"""The options of a question, as typed on a command line or passed in Python."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from datetime import date, datetime
from fractions import Fraction
from typing import Annotated, Any, Self, TypedDict

from miner.core.periods import Duration
from miner.errors import UsageError
from miner.options import values
from miner.options.declaring import Option, declared, read, switch
from miner.options.input import InputOptions
from miner.options.monitor import FrequencyOptions, Settings, ThresholdOptions
from miner.options.values import Count, Names, Share, Text, count, flag, share, text

#: In a small group a share is a basket or two, and every subset of those would be frequent.
LEAST_IN_GROUP = 5


def _point(name: str, value: Any) -> int | date:
    """A basket's number, a day, or a moment."""
    if isinstance(value, date):
        return value
    typed = str(value).strip()
    try:
        if "-" not in typed:
            return values.count(name, value)
        point = date.fromisoformat(typed) if len(typed) <= 10 else datetime.fromisoformat(typed)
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
    for typed in values.repeated(value):
        column, equals, wanted = typed.partition("=")
        if not equals or not column.strip():
            raise UsageError(f"--for takes COL=VALUE, such as Country=France, not {typed}")
        slices.setdefault(column.strip().casefold(), []).append(wanted.strip())
    return slices


def _ratio(name: str, value: Any) -> Fraction:
    try:
        if 0 <= float(value) < math.inf:
            return Fraction(str(value))
    except (TypeError, ValueError):
        pass
    raise UsageError(f"{flag(name)} takes a number from 0 up, such as 1.5, not {value}")


def _baseline(name: str, value: Any) -> int | Duration | str:
    return values.span_or_all(name, value) or "all"


def _sort(*measures: str) -> Option:
    """The option `sort`. The first measure is the default."""

    def checked(_: str, value: Any) -> str:
        if (measure := str(value).strip().lower()) not in measures:
            raise UsageError(f"--sort is one of {', '.join(measures)}, not {measure}")
        return measure

    return Option(checked, "MEASURE", f"{measures[0]} (default), {', '.join(measures[1:])}.")


class ScopeOptions(TypedDict, total=False):
    monitor: Annotated[Text, Option(text, "NAME", "The monitor (default main, or the only one).")]
    at: Annotated[Count | date, Option(_point, "POINT", "As of a basket's number, day or time.")]
    last: Annotated[Count, Option(values.span, "SPAN", "Another window: baskets, or a duration.")]
    for_: Annotated[
        str | Iterable[str] | Mapping[str, Names] | None,
        Option(_slices, "COL=VALUE", "Only baskets with this attribute.", True),
    ]


class _ItemsetOptions(FrequencyOptions, total=False):
    min_size: Annotated[Count, Option(count, "N", "The fewest items in an itemset.")]
    with_: Annotated[Names, Option(values.distinct, "ITEM", "Only with this item.", True)]


class _SelectionOptions(_ItemsetOptions, total=False):
    closed: Annotated[bool, switch("Only itemsets that no larger one matches in count.")]
    maximal: Annotated[bool, switch("Only itemsets that no larger frequent one holds.")]


class _GroupOptions(ScopeOptions, total=False):
    by: Annotated[Text, Option(text, "COL", "Answer for each value of an attribute.")]


class RankingOptions(_SelectionOptions, total=False):
    sort: Annotated[Text, _sort("count", "support", "lift", "leverage")]


class TopOptions(RankingOptions, _GroupOptions, total=False):
    """Which baskets `top` looks at, and which of their itemsets it shows."""


class MineOptions(RankingOptions, InputOptions, total=False):
    """How `mine` reads its input, and which itemsets it shows."""


class RuleOptions(_SelectionOptions, _GroupOptions, total=False):
    min_confidence: Annotated[Share, Option(share, "SHARE", "Such as 0.5 or 50%.")]
    min_lift: Annotated[Share, Option(_ratio, "RATIO", "Such as 1.5.")]
    predict: Annotated[Text, Option(text, "ITEM", "Only rules that lead to this item.")]
    redundant: Annotated[bool, switch("Also rules that a simpler one matches in confidence.")]
    sort: Annotated[Text, _sort("lift", "leverage", "confidence", "conviction", "count", "support")]


class ReportOptions(ThresholdOptions, ScopeOptions, total=False):
    against: Annotated[Count, Option(_baseline, "SPAN", "The baseline (default as long), or all.")]


class ChangeOptions(_ItemsetOptions, ReportOptions, total=False):
    """Which two spans `changes` compares, and for which itemsets."""


@dataclass(frozen=True)
class Question:
    """A question's options, checked. One that is None is the monitor's own, or does not apply."""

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

    @classmethod
    def parse(cls, group: type, options: Mapping[str, Any], limit: Count = None) -> Self:
        """Checks options that must belong to `group`."""
        most = None if limit is None else count("limit", limit, least=0)
        asked = cls(**read(group, options), limit=most)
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
        given = {name: getattr(self, name) for name in declared(FrequencyOptions)}
        return replace(own, **{name: v for name, v in given.items() if v is not None})
