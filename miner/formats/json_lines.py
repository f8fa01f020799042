"""JSON Lines: a row is an object, or a basket is an array. Numbers stay as they were written."""

import json
from collections.abc import Iterator
from itertools import accumulate, compress
from typing import Any

import pyarrow as pa

from miner.formats import even_json
from miner.formats.parser import DEEPEST_JSON, WHOLE_LINE, Parsed
from miner.formats.table.columns import is_list
from miner.formats.table.roles import TableRows
from miner.formats.table.table import Table

_TOO_DEEP = f"JSON nested over {DEEPEST_JSON} levels deep, which is the limit"
_FEW_ROWS = 10  # so many that lack the named columns may be bad rows
_decode = json.JSONDecoder(parse_int=str, parse_float=str, parse_constant=lambda _: None).decode

Record = dict[str, Any]


class JsonLines:
    def __init__(self, table: Table, start: int) -> None:
        self.table, self.start = table, start
        self._checked = table.roles.skips and table.roles.goes_on
        self._mostly_arrays: bool | None = None

    @property
    def shape(self) -> str:
        return f"JSON Lines, {self.table.shape}"

    def state(self) -> dict[str, Any]:
        return {"format": "jsonl"} | self.table.state()

    def parse(self, data: bytes, last: bool = True) -> Parsed:
        even = even_json.read(data, self.table.roles.is_spelled)
        if even is None or self._misfit({f.name: is_list(f.type) for f in even.schema}):
            return self._parse_each_line(data)
        names = self._read(even.column_names, len(even))
        columns = {name: even[name].combine_chunks() for name in names}
        parsed = self.table.parse(TableRows(columns, len(even)))
        lengths = (len(line) + 1 for line in data.split(b"\n")) if parsed.bad else ()
        starts = [0, *accumulate(lengths)]
        return parsed._replace(bad=[(starts[row], why) for row, why in parsed.bad], used=len(data))

    def _read(self, names: list[str], rows: int) -> Iterator[str]:
        roles = self.table.roles
        if names and not self._checked and not (roles.skips and rows < _FEW_ROWS):
            roles.wanted(names)
            self._checked = True
        return filter(roles.reads, names)

    def _misfit(self, lists: dict[str, bool]) -> str | None:
        """Why a row with these keys, each a list or not, is a bad one, where those are skipped."""
        roles = self.table.roles
        if not roles.skips:
            return None
        if self._has_arrays not in (None, WHOLE_LINE in lists):
            return "an object among arrays" if self._has_arrays else "an array among objects"
        single = (name for name, is_many in lists.items() if is_many and roles.is_single(name))
        return next((f"a list in place of one value: {name}" for name in single), None)

    @property
    def _has_arrays(self) -> bool | None:
        """Whether each line is an array. None until that shows."""
        roles = self.table.roles
        return roles.item == WHOLE_LINE if roles.shape else self._mostly_arrays

    def _parse_each_line(self, data: bytes) -> Parsed:
        records, starts, bad, at = [], [], [], 0
        for line in data.splitlines(keepends=True):
            if not (text := line.decode()).isspace():
                try:
                    records.append(_record(text))
                    starts.append(at)
                except (ValueError, RecursionError) as error:
                    bad.append((at, _cause(error)))
            at += len(line)
        if self.table.roles.skips and records:
            self._mostly_arrays = 2 * sum(WHOLE_LINE in r for r in records) > len(records)
            causes = [self._misfit({k: type(v) is list for k, v in r.items()}) for r in records]
            bad += [(start, cause) for start, cause in zip(starts, causes, strict=True) if cause]
            fitting = [cause is None for cause in causes]
            records, starts = list(compress(records, fitting)), list(compress(starts, fitting))
        parsed = self.table.parse(self._rows(records))
        rows = len(records) + len(bad)
        bad += [(starts[row], cause) for row, cause in parsed.bad]
        return parsed._replace(bad=sorted(bad), rows=rows, used=len(data))

    def _rows(self, records: list[Record]) -> TableRows:
        """Keys that differ only in letter case are one column."""
        spellings: dict[str, list[str]] = {}
        for key in dict.fromkeys(
            key for keys in dict.fromkeys(map(tuple, records)) for key in keys
        ):
            spellings.setdefault(key.casefold(), []).append(key)
        columns = {}
        for name in self._read([keys[0] for keys in spellings.values()], len(records)):
            values = [record.get(name) for record in records]
            for other in spellings[name.casefold()][1:]:
                values = [r.get(other, value) for r, value in zip(records, values, strict=True)]
            columns[name] = _column(values)
        return TableRows(columns, len(records))


def _record(line: str) -> Record:
    """Each value is text, None or a list of text. A nested key is named `outer.inner`."""
    value = _decode(line)
    if "\\ud" in line or "\\uD" in line:
        json.dumps(value, ensure_ascii=False).encode()
    if isinstance(value, dict) and set(map(type, value.values())) <= {str}:
        return value
    if not isinstance(value, dict | list):
        raise ValueError("a line is an object or an array")
    record: Record = {}
    for key, text, listed in _leaves(value, WHOLE_LINE * isinstance(value, list), 1, False):
        if listed or key in record:
            record[key] = _as_list(record.get(key))
            record[key].append(text)
        else:
            record[key] = text
    return record


def _leaves(value: Any, key: str, depth: int, listed: bool) -> Iterator[tuple[str, str, bool]]:
    """The values within an object or array, each with its key and whether an array holds it."""
    if depth > DEEPEST_JSON:
        raise RecursionError
    if isinstance(value, dict):
        parts = [(f"{key}.{name}" if key else name, part) for name, part in value.items()]
    else:
        parts, listed = [(key, part) for part in value or [None]], True
    for name, part in parts:
        if isinstance(part, dict | list):
            yield from _leaves(part, name, depth + 1, listed)
        else:
            yield name, part if isinstance(part, str) else _CONSTANTS[part], listed


_CONSTANTS = {True: "true", False: "false", None: ""}


def _as_list(value: str | list[str] | None) -> list[str]:
    return value if isinstance(value, list) else [] if value is None else [value]


def _column(values: list[Any]) -> pa.Array:
    if list in set(map(type, values)):
        return pa.array(list(map(_as_list, values)), pa.large_list(pa.large_string()))
    return pa.array(values, pa.large_string())


def _cause(error: Exception) -> str:
    if isinstance(error, RecursionError):
        return _TOO_DEEP
    if isinstance(error, UnicodeError):
        return "not valid JSON: half of a surrogate pair"
    return f"not valid JSON: {getattr(error, 'msg', error)}"
