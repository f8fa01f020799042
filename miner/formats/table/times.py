"""Reads a column of dates and times."""

from contextlib import suppress
from dataclasses import dataclass

import duckdb
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from miner.core import arrow, resources
from miner.core.periods import DAY, HOUR, SECOND
from miner.core.sets import Array
from miner.errors import InputError, UsageError
from miner.formats.table import sandbox, spellings
from miner.formats.table.columns import Column
from miner.formats.table.spellings import DAY_FIRST, MONTH_FIRST

#: Stands for a value that is no time.
NO_TIME = -(2**62)
_EARLIEST = -25_567 * DAY  # 1900; exports write earlier dates for "unknown"
_EXCEL_1970 = 25_569
_PARTS = (
    r"^(?P<date>.*?)(?:(?:[T:_]|,? +(?:at )?)(?P<hour>\d\d?):(?P<minute>\d\d)"
    r"(?::(?P<second>\d\d)(?:[.,](?P<fraction>\d{1,6})\d*)?)?[\s\x{a0}\x{202f}]*(?P<rest>.*))?$"
)
_COMPACT = r"^((?:19|20)\d{6})[T ]?(\d\d)(\d\d)(\d\d)(Z?)$"


@dataclass
class Clock:
    """Turns one source's text into instants."""

    source: str
    timezone: str | None
    format: str | None
    #: Whether the day or the month comes first, once the source has shown it.
    order: str | None = None
    #: The order to assume until then. Without one, a date that could be either is refused.
    assumed: str | None = None
    #: A date that was read by that assumption.
    doubtful: str | None = None

    def __post_init__(self) -> None:
        day, month, year = ((self.format or "").lower().find(c) for c in ("%d", "%m", "%y"))
        if self.format and "%m" in self.format and 0 <= day < year and month < year:
            self.order = DAY_FIRST if day < month else MONTH_FIRST

    def read(self, values: pa.Array) -> Array:
        """An instant or `NO_TIME` for each value. One without a zone is in the store's."""
        micros, zoned = self._as_told(values) if self.format else self._as_found(values)
        valid = (micros >= _EARLIEST) & (micros < 3_000_000 * DAY)
        micros[~valid] = 0
        if self.timezone:
            local = arrow.array(micros).view(pa.timestamp("us"))
            placed = pc.assume_timezone(
                local, self.timezone, ambiguous="earliest", nonexistent="latest"
            )
            micros = np.where(zoned, micros, arrow.to_numpy(placed.view(pa.int64())))
        return np.where(valid, micros, NO_TIME)

    def ambiguous(self) -> InputError:
        return InputError(
            f"{self.source}: the date {self.doubtful} could be day first or month first; say "
            f"which with --time-format, such as '{_format_like(self.doubtful or '')}'"
        )

    def _as_told(self, values: pa.Array) -> tuple[Array, Array]:
        """What does not fit the format is read as if none were given, but never against it."""
        assert self.format
        try:
            with sandbox.cursor(texts=arrow.table(text=values)) as db:
                query = resources.sql("inputs/read_times")
                rows = db.sql(
                    query, params={"format": self.format, "none": NO_TIME}
                ).to_arrow_table()
        except duckdb.Error as error:
            raise UsageError(f"--time-format {self.format}: {sandbox.reason(error)}") from None
        micros = arrow.to_numpy(rows["micros"])
        zoned = np.full(len(values), "%z" in self.format.lower())
        if (left := micros == NO_TIME).any() and self.order:
            micros[left], zoned[left] = self._as_found(values.filter(arrow.array(left)))
        return micros, zoned

    def _as_found(self, values: pa.Array) -> tuple[Array, Array]:
        for zone in (None, "UTC"):
            with suppress(pa.ArrowInvalid):
                values[:1].cast(kind := pa.timestamp("us", zone))  # failing takes long
                micros = arrow.to_numpy(values.cast(kind).view(pa.int64()))
                return micros, np.full(len(values), bool(zone))
        micros, zoned = np.full(len(values), NO_TIME), np.zeros(len(values), bool)
        values = pc.replace_substring_regex(values, _COMPACT, r"\1 \2:\3:\4\5")
        counts = arrow.to_numpy(pc.match_substring_regex(values, r"^(\d{5}|\d{9,19})(\.\d+)?$"))
        for mask, read in ((counts, _counted), (~counts, self._spelled)):
            if mask.any():
                micros[mask], zoned[mask] = read(values.filter(arrow.array(mask)))
        return micros, zoned

    def _spelled(self, values: pa.Array) -> tuple[Array, Array]:
        parts = pc.extract_regex(values, _PARTS)  # None of a value that holds a line end
        dates, rest = (Column.of(pc.struct_field(parts, name)) for name in ("date", "rest"))
        days = self._days(dates, values)
        hour, minute, second = (_integers(parts, name) for name in ("hour", "minute", "second"))
        endings = [spellings.after_clock(text) for text in rest.values.to_pylist()]
        known = [(e[0], e[1] or 0, e[1] is not None) if e else (-1, 0, 0) for e in endings]
        half, offset, zoned = np.array(known, np.int64)[rest.codes].T
        valid = ~np.isnan(days) & (half >= 0) & (minute < 60) & (second <= 60)
        valid &= np.where(half, hour <= 12, (hour < 24) | (hour * 3600 + minute + second == 86400))
        hour = np.where(half, hour % 12 + 12 * (half == 2), hour)
        micros = np.nan_to_num(days).astype(np.int64) * DAY + hour * HOUR
        micros += (60 * (minute - offset) + second) * SECOND + _integers(parts, "fraction", 6)
        return np.where(valid, micros, NO_TIME), zoned

    def _days(self, dates: Column, values: pa.Array) -> Array:
        """Days since 1970, or NaN."""
        readings = np.array([spellings.days(text) for text in dates.values.to_pylist()], float)
        by_day, by_month = readings[dates.codes].T
        shown = int(np.isnan(by_month).sum() - np.isnan(by_day).sum())
        if self.order is None and shown:
            self.order = DAY_FIRST if shown > 0 else MONTH_FIRST
        if self.order is None and (either := np.abs(by_day - by_month) > 0).any():
            self.doubtful = self.doubtful or values[int(either.argmax())].as_py()
            if self.assumed is None:
                raise self.ambiguous()
        return by_month if (self.order or self.assumed) == MONTH_FIRST else by_day


def _integers(parts: pa.Array, name: str, digits: int = 0) -> Array:
    text = pc.utf8_rpad(pc.struct_field(parts, name).fill_null(""), digits or 1, "0")
    return arrow.to_numpy(text.cast(pa.int64()))


def _counted(values: pa.Array) -> tuple[Array, Array]:
    """Seconds, or their fractions, since 1970; or a spreadsheet's days."""
    count = arrow.to_numpy(values.cast(pa.float64()))
    scale = np.select([count < 1e11, count < 1e14, count < 1e17], [1e6, 1e3, 1], 1e-3)
    serial = count < 1e5
    micros = np.where(serial, np.round((count - _EXCEL_1970) * 86400) * SECOND, count * scale)
    return np.where(micros > 0, np.round(micros).astype(np.int64), NO_TIME), ~serial


def _format_like(example: str) -> str:
    """The day-first format that reads this example."""
    date, _, clock = example.partition(" ")
    mark = next((mark for mark in "/.-" if mark in date), "/")
    year = "%Y" if len(date.rpartition(mark)[2]) > 2 else "%y"
    return f"%d{mark}%m{mark}{year}" + ("", " %H:%M", " %H:%M:%S")[min(clock.count(":"), 2)]
