"""How exports spell truth values, numbers and dates. Each function reads one value."""

import re
from datetime import date
from functools import lru_cache

DAY_FIRST, MONTH_FIRST = "day first", "month first"

_FLAGS = dict.fromkeys("true t yes y x 1 1.0 1,0 wahr vrai".split(), True)  # noqa: SIM905
_FLAGS |= dict.fromkeys(["", *"false f no n ? 0 0.0 0,0 falsch faux".split()], False)  # noqa: SIM905
_MISSING = {"", "na", "n/a", "#n/a", "nan", "null", "none", "\\n", "-"}
_MONTHS = "january february march april may june july august september october november december"
_WEEKDAY = re.compile(r"^(mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? +")
_EPOCH = date(1970, 1, 1).toordinal()


def flag(text: str) -> bool | None:
    return _FLAGS.get(text.lower())


def is_missing(text: str) -> bool:
    """Only where a number is expected: as an id or an item, `NA` is a name like any other."""
    return text.lower() in _MISSING


@lru_cache(1 << 16)
def numbers(text: str) -> tuple[float | None, float | None]:
    """The value with a decimal point and with a decimal comma; None where that is no number."""
    bare = re.sub(r"[\s'\u2019$€£¥]", "", text).replace("\u2212", "-")
    if negative := re.fullmatch(r"\((.*)\)|(.*\d)-", bare):
        bare = "-" + (negative[1] or negative[2] or "")
    return _number(bare), _number(bare.translate({ord(","): ".", ord("."): ","}))


def _number(text: str) -> float | None:
    if re.fullmatch(
        r"[-+]?([1-9]\d{0,2}(,\d\d\d?)*,\d{3}|\d+|(?=\.\d))(\.\d*)?([eE][-+]?\d+)?", text
    ):
        return float(text.replace(",", ""))
    return None


@lru_cache(1 << 16)
def days(text: str) -> tuple[int | None, int | None]:
    """Days since 1970 if the day comes first, and if the month does; None where that is no date."""
    text = re.sub(r"(?<=\d)(st|nd|rd|th)\b", "", _WEEKDAY.sub("", text.lower()))
    if compact := re.fullmatch(r"(\d{4})(\d\d)(\d\d)", text):
        text = "-".join(compact.groups())
    parts = re.findall(r"[0-9]{1,4}|[a-z]+", text)
    if len(parts) != 3 or re.search(r"[^-0-9a-z/., 年月日]", text):
        return None, None
    if len(parts[0]) == 4 and parts[0].isdigit():
        return (_day(*parts),) * 2
    first, second, year = parts
    if first.isalpha() or second.isalpha():
        return (_day(year, *sorted((first, second), key=str.isdigit)),) * 2
    return _day(year, second, first), _day(year, first, second)


def _day(year: str, month: str, day: str) -> int | None:
    months = enumerate(_MONTHS.split(), 1)
    named = [number for number, name in months if len(month) > 2 and name.startswith(month)]
    try:
        century = {2: 1900 if int(year) > 68 else 2000, 4: 0}[len(year)]
        return (
            date(century + int(year), named[0] if named else int(month), int(day)).toordinal()
            - _EPOCH
        )
    except (KeyError, ValueError):
        return None


@lru_cache(1 << 12)
def after_clock(text: str) -> tuple[int, int | None] | None:
    """Of what follows a time of day: 1 for AM, 2 for PM, else 0; and the zone's minutes, if any."""
    found = re.fullmatch(
        r"(?:([ap])\.?m\.?)?\s*(z|utc|gmt)?\s*(?:([-+])(\d\d?):?(\d\d)?)?", text.lower()
    )
    if not found:
        return None
    half, universal, sign, hours, minutes = found.groups()
    offset = int(sign + "1") * (60 * int(hours) + int(minutes or 0)) if sign else None
    return " ap".index(half or " "), 0 if universal and not sign else offset
