"""Durations, and calendar periods in a time zone. An instant is microseconds since 1970, UTC."""

from __future__ import annotations

import re
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import TYPE_CHECKING, Any
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from miner.errors import InputError, UsageError

if TYPE_CHECKING:
    from miner.core.sets import Array

SECOND = 1_000_000
HOUR = 3600 * SECOND
DAY = 24 * HOUR
END_OF_TIME = 2**62  # later than any instant, period or position
_UNITS = {"s": SECOND, "m": 60 * SECOND, "h": HOUR, "d": DAY, "w": 7 * DAY, "mo": 31 * DAY}
_SPELLINGS = {
    "mo": "mo month months",
    "w": "w week weeks",
    "d": "d day days",
    "h": "h hour hours",
    "m": "m min minute minutes",
    "s": "s sec second seconds",
}
_EPOCH = datetime(1970, 1, 1)
_MICROSECOND = timedelta(microseconds=1)


@dataclass(frozen=True, eq=False)
class Duration:
    count: int
    unit: str

    @staticmethod
    def parse(text: object) -> Duration | None:
        """`28d`, `90 minutes` and the like; None if `text` is no duration."""
        match = re.fullmatch(r"(\d{1,6}) ?([a-zA-Z]+)", str(text).strip())
        if match and int(match[1]) and match[2] != "M":  # 1M may mean a million, or a month
            for unit, spellings in _SPELLINGS.items():
                if match[2].lower() in spellings.split():
                    return Duration(int(match[1]), unit)
        return None

    def __str__(self) -> str:
        return f"{self.count}{self.unit}"

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Duration) and self.periods_of(other) == 1

    def __hash__(self) -> int:
        return hash(self.length)

    @property
    def length(self) -> int:
        """In microseconds, with a day of 24 hours and a month of 31 days."""
        return self.count * _UNITS[self.unit]

    def periods_of(self, period: Duration) -> int | None:
        """How many such periods this is; None unless a whole number."""
        if (self.unit == "mo") != (period.unit == "mo") or self.length % period.length:
            return None
        return self.length // period.length

    def default_period(self) -> Duration:
        if self.unit == "mo":
            return Duration(1, "mo")
        if self.unit in "dw" and self.length > DAY:
            return Duration(1, "d")
        units = (Duration(1, unit) for unit in "hm")
        return next((u for u in units if (self.periods_of(u) or 0) >= 6), Duration(1, "s"))


def now() -> datetime:
    """The wall clock in UTC, as the store's timestamps hold it."""
    return datetime.now(UTC).replace(tzinfo=None)


def zone(name: str | None) -> ZoneInfo:
    try:
        return ZoneInfo(name or "UTC")
    except (ZoneInfoNotFoundError, ValueError, OSError):
        raise UsageError(f"--timezone {name} is unknown; give a name like Europe/London") from None


def to_instant(time: datetime, timezone: ZoneInfo) -> int:
    """A time without a zone is read in `timezone`."""
    aware = time if time.tzinfo else time.replace(tzinfo=timezone)
    return (aware - _EPOCH.replace(tzinfo=UTC)) // _MICROSECOND


def latest_plausible() -> int:
    """A basket dated after this instant, a day past the wall clock, is wrongly dated."""
    return to_instant(datetime.now(UTC), zone(None)) + DAY


def checked_instant(time: datetime, timezone: ZoneInfo) -> int:
    if not isinstance(time, datetime) or time != time:  # pandas' NaT is a datetime
        raise InputError(f"a basket's time is a datetime, not {time!r:.40}")
    if (instant := to_instant(time, timezone)) > latest_plausible():
        raise InputError(f"{time} is over a day in the future; check the basket's time")
    return instant


def to_local(instant: int, timezone: ZoneInfo) -> datetime:
    """What a clock in `timezone` shows at `instant`."""
    utc = _EPOCH.replace(tzinfo=UTC) + int(instant) * _MICROSECOND
    return utc.astimezone(timezone).replace(tzinfo=None)


@dataclass(frozen=True)
class Calendar:
    """Numbers the periods of one length.

    Periods of up to an hour are elapsed time, so the hour that the clocks repeat is two periods.
    Longer ones follow the local clock, so a day may have 23 or 25 hours. Weeks start on Monday.
    """

    period: Duration
    timezone: ZoneInfo

    def start(self, number: int) -> int:
        """The instant at which a period begins."""
        number, length = int(number), self.period.length
        if length <= HOUR:
            return number * length - self._standard_offset
        if self.period.unit == "mo":
            years, month = divmod(number * self.period.count, 12)
            return to_instant(datetime(max(1970 + years, 2), month + 1, 1), self.timezone)
        elapsed = max(number * length - self._to_monday, -700_000 * DAY)
        return to_instant(_EPOCH + elapsed * _MICROSECOND, self.timezone)

    def number(self, instant: int) -> int:
        """The period that holds an instant."""
        if self.period.length <= HOUR:
            return self._elapsed(int(instant))
        local = to_local(instant, self.timezone)
        if self.period.unit == "mo":
            return ((local.year - 1970) * 12 + local.month - 1) // self.period.count
        number = ((local - _EPOCH) // _MICROSECOND + self._to_monday) // self.period.length
        # Around a change of the clocks, `start` decides.
        return number + (instant >= self.start(number + 1)) - (instant < self.start(number))

    def window_start(self, last: int, window: Duration, count: int = 1) -> int:
        """The instant at which `count` windows begin that end with the period numbered `last`."""
        return self.start(last - count * (window.periods_of(self.period) or 1) + 1)

    def numbers(self, instants: Array) -> Array:
        import numpy as np

        if self.period.length <= HOUR or not len(instants):
            return self._elapsed(instants)
        first, last = self.number(int(instants.min())), self.number(int(instants.max()))
        if first == last:
            return np.full(len(instants), first)
        starts = [self.start(number) for number in range(first + 1, last + 1)]
        return first + np.searchsorted(np.array(starts, np.int64), instants, "right")

    def _elapsed(self, instants: Any) -> Any:
        return (instants + self._standard_offset) // self.period.length

    @property
    def _standard_offset(self) -> int:
        return (self.timezone.utcoffset(datetime(2020, 1, 1)) or timedelta()) // _MICROSECOND

    @property
    def _to_monday(self) -> int:
        return 0 if self.period.length % (7 * DAY) else 3 * DAY
