"""JSON Lines: a row is an object, or a basket is an array. Numbers stay as they were written."""

import json
from collections.abc import Iterator
from itertools import accumulate
from typing import Any

import pyarrow as pa

from miner.formats import even_json
from miner.formats.parser import DEEPEST_JSON, Parsed
from miner.formats.table.roles import TableRows
from miner.formats.table.table import Table

_TOO_DEEP = f"JSON nested over {DEEPEST_JSON} levels deep, which is the limit"
_decode = json.JSONDecoder(parse_int=str, parse_float=str, parse_constant=lambda _: None).decode

Record = dict[str, Any]


class JsonLines:
    def __init__(self, table: Table, start: int) -> None:
        self.table, self.start = table, start
        self._checked = False

    @property
    def shape(self) -> str:
        return f"JSON Lines, {self.table.shape}"

    def state(self) -> dict[str, Any]:
        return {"format": "jsonl"} | self.table.state()

    def parse(self, data: bytes, last: bool = True) -> Parsed:
        if not data.isascii():
            data.decode()
        even = even_json.read(data, self.table.roles.is_spelled)
        if even is None:
            return self._parse_each_line(data)
        columns = {name: even[name].combine_chunks() for name in self._read(even.column_names)}
        parsed = self.table.parse(TableRows(columns, len(even)))
        lengths = (len(line) + 1 for line in data.split(b"\n")) if parsed.bad else ()
        starts = [0, *accumulate(lengths)]
        return parsed._replace(bad=[(starts[row], why) for row, why in parsed.bad], used=len(data))

    def _read(self, names: list[str]) -> Iterator[str]:
        if names and not self._checked:
            self.table.roles.wanted(names)
            self._checked = True
        return filter(self.table.roles.reads, names)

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
        for name in self._read([keys[0] for keys in spellings.values()]):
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
    for key, text, listed in _leaves(
        value, even_json.WHOLE_LINE * isinstance(value, list), 1, False
    ):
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
