"""A monitor's options: their defaults, their checks, and the methods that each applies to."""

import shlex
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, fields
from fractions import Fraction
from typing import Annotated, Any, Self, TypedDict

from miner.core.periods import DAY, Duration
from miner.errors import UsageError
from miner.options import values
from miner.options.declaring import Option, read, switch
from miner.options.values import Count, Names, Share, Text, count, flag, share

_COMMON = {"method", "min_support", "max_size", "max_itemsets", "snapshot_every"}
_WINDOWED = _COMMON | {"window", "min_count", "error", "block"}
OPTIONS_OF = {
    "fcp": _WINDOWED | {"period", "approximate"},
    "fcp-published": _WINDOWED,
    "ats": _WINDOWED,
    "sw": _WINDOWED,
    "maxfreq": _COMMON | {"watch", "min_window"},
}


def _method(name: str, value: object) -> str:
    method = str(value).lower()
    if method not in OPTIONS_OF:
        raise UsageError(f"{flag(name)} is one of {', '.join(OPTIONS_OF)}, not {value}")
    return method


def _watches(name: str, value: Any) -> tuple[tuple[str, ...], ...]:
    given = [value] if isinstance(value, str) else value
    itemsets = {tuple(sorted(set(values.names(itemset)))) for itemset in given}
    if () in itemsets:
        raise UsageError(f"{flag(name)} takes an item, or items joined by commas")
    return tuple(sorted(itemsets))


class ThresholdOptions(TypedDict, total=False):
    min_support: Annotated[Share, Option(share, "SHARE", "Such as 0.01 or 1%.")]
    min_count: Annotated[Count, Option(count, "N", "The fewest baskets for a frequent itemset.")]


class FrequencyOptions(ThresholdOptions, total=False):
    max_size: Annotated[Count, Option(count, "N", "The most items in an itemset.")]
    max_itemsets: Annotated[Count, Option(count, "N", "The budget of itemsets (default 250000).")]


class MethodOptions(FrequencyOptions, total=False):
    period: Annotated[Text, Option(values.duration, "DURATION", "The step of a time window.")]
    approximate: Annotated[bool, switch("Keep no window; give bounds on each count.")]
    block: Annotated[Count, Option(count, "N", "Baskets between pruning points.")]
    min_window: Annotated[Count, Option(count, "N", "The shortest window for maxfreq.")]


class MonitorOptions(MethodOptions, total=False):
    method: Annotated[Text, Option(_method, "NAME", f"{', '.join(OPTIONS_OF)}; default fcp.")]
    window: Annotated[
        Count, Option(values.span_or_all, "SPAN", "Baskets (default 100000), such as 28d, or all.")
    ]
    error: Annotated[Share, Option(share, "SHARE", "The error bound (default half the support).")]
    snapshot_every: Annotated[Count, Option(values.span, "SPAN", "Store the answer this often.")]
    watch: Annotated[
        Names | Iterable[Names], Option(_watches, "A,B", "An itemset for maxfreq to follow.", True)
    ]


@dataclass(frozen=True)
class Settings:
    """A monitor's options, checked. A `window` of None holds the whole stream."""

    method: str = "fcp"
    window: int | Duration | None = 100_000
    period: Duration | None = None
    min_support: Fraction = Fraction(1, 100)
    min_count: int = 1
    max_size: int | None = None
    max_itemsets: int = 250_000
    approximate: bool = False
    error: Fraction | None = None
    block: int | None = None
    snapshot_every: int | Duration | None = None
    watch: tuple[tuple[str, ...], ...] = ()
    min_window: int | None = None

    @classmethod
    def parse(cls, options: Mapping[str, Any]) -> Self:
        given = read(MonitorOptions, options)
        method = given.get("method", "fcp")
        for name in given.keys() - OPTIONS_OF[method]:
            if _is_set(given[name]):
                raise UsageError(f"{flag(name)} does not apply to --method {method}; leave it out")
        if method == "maxfreq":
            given["window"] = None
        if given.get("watch"):
            given.setdefault("min_support", Fraction(0))
        if isinstance(given.get("window"), Duration):
            given.setdefault("period", given["window"].default_period())
        settings = cls(**given)
        settings._check_window()
        settings._check_threshold()
        return settings

    def _check_window(self) -> None:
        window, period, every = self.window, self.period, self.snapshot_every
        if self.method not in ("fcp", "maxfreq") and not isinstance(window, int):
            raise UsageError(f"--method {self.method} takes a --window that counts baskets")
        if self.method == "maxfreq" and not self.watch and not self.min_window:
            raise UsageError("--method maxfreq needs --watch ITEM or --min-window N")
        if not isinstance(window, Duration) or period is None:
            if period or isinstance(every, Duration):
                name = "--period" if period else f"--snapshot-every {every}"
                raise UsageError(f"{name} needs a time window, such as --window 28d")
        elif DAY % period.length and period.length % DAY:
            raise UsageError(f"--period {period} must divide a day or be whole days")
        elif not window.periods_of(period):
            raise UsageError(f"--window {window} must be a whole number of --period {period}")
        elif every and not (isinstance(every, Duration) and every.periods_of(period)):
            raise UsageError(f"--snapshot-every takes whole periods here, such as {period}")

    def _check_threshold(self) -> None:
        exact_fcp = self.method == "fcp" and not self.approximate
        if not (self.min_support or self.watch or (exact_fcp and self.min_count > 1)):
            unless = ", unless --min-count sets the threshold" if exact_fcp else ""
            raise UsageError(f"--min-support must be above 0{unless}")
        if self.watch and self.max_size:
            raise UsageError("--max-size does not apply with --watch; leave it out")
        finest = max(self.min_support.denominator, (self.error or 1).denominator)
        if self.method != "fcp" and finest > 10**20:  # times a count, it must fit SQL's 128 bits
            raise UsageError(f"--method {self.method} takes shares of at most 20 decimal places")
        if self.error is not None and not 0 < self.error <= self.min_support:
            raise UsageError("--error must be above 0 and at most --min-support")

    def to_options(self) -> dict[str, Any]:
        """Options that parse to these settings, in the types of JSON."""
        names = (field.name for field in fields(self) if field.name in OPTIONS_OF[self.method])
        options = {name: _plain(getattr(self, name)) for name in names}
        if "window" in options and self.window is None:
            options["window"] = "all"
        return {name: value for name, value in options.items() if _is_set(value)}

    def differences(self, options: Mapping[str, Any]) -> list[str]:
        """The names of the given options that these settings contradict."""
        given = read(MonitorOptions, options)
        return [name for name, new in given.items() if getattr(self, name) != new]

    def threshold(self, n: int) -> int:
        return values.threshold(self.min_support, self.min_count, n)


def _is_set(value: Any) -> bool:
    """A support of 0 is set, though it equals False."""
    return value is not None and value is not False and value != ()


def _plain(value: Any) -> Any:
    if isinstance(value, Fraction):
        return float(value) if Fraction(str(float(value))) == value else str(value)
    return str(value) if isinstance(value, Duration) else value


def as_flags(options: Mapping[str, Any]) -> str:
    """The options as they would be typed."""
    words: list[str] = []
    for name, value in options.items():
        if name == "watch":
            for itemset in _watches(name, value):
                words += [flag(name), ",".join(itemset)]
        elif value is True:
            words.append(flag(name))
        elif _is_set(value):
            words += [flag(name), str(value)]
    return shlex.join(words)
