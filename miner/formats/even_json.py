"""JSON Lines whose values keep their types from line to line, which Arrow reads much faster.

Anything else, a bad row included, is left to `json_lines`.
"""

import json
from collections.abc import Callable
from typing import Any

import pyarrow as pa
import pyarrow.json

from miner.formats.parser import DEEPEST_JSON, WHOLE_LINE

_SAMPLE_LINES = 300
_TYPES = {str: pa.string(), int: pa.int64(), float: pa.float64(), bool: pa.bool_()}


def read(data: bytes, is_spelled: Callable[[str], bool]) -> pa.Table | None:
    """A row a line, with a nested key named `outer.inner`; None if the lines are not that even.

    `is_spelled` tells the columns in which a decimal number must stay as it was written.
    """
    data = data.rstrip()
    if data.startswith(b"["):
        opening = b'{"%s":' % WHOLE_LINE.encode()
        data = opening + data.replace(b"\n", b"}\n" + opening) + b"}"
    lines = data.count(b"\n") + 1
    if not data.startswith(b"{") or data.count(b"\n{") + 1 != lines:
        return None
    try:
        sample = data.split(b"\n", _SAMPLE_LINES)[:_SAMPLE_LINES]
        schema = pa.schema(_type_of([json.loads(line) for line in sample], 1))
        options = pyarrow.json.ParseOptions(schema, unexpected_field_behavior="error")
        table = pyarrow.json.read_json(pa.BufferReader(data), parse_options=options)
    except (ValueError, RecursionError, pa.ArrowException):
        return None
    while any(map(pa.types.is_struct, table.schema.types)):
        table = table.flatten()
    names = {name.casefold() for name in table.column_names}
    lossy = any(pa.types.is_floating(f.type) and is_spelled(f.name) for f in table.schema)
    return None if lossy or len(names) < table.num_columns or len(table) != lines else table


def _type_of(values: list[Any], depth: int) -> pa.DataType:
    values = [value for value in values if value is not None]
    kinds = set(map(type, values)) or {str}
    kind = float if kinds == {int, float} else kinds.pop() if len(kinds) == 1 else None
    if kind in _TYPES:
        return _TYPES[kind]
    if kind is dict and depth < DEEPEST_JSON:
        keys = dict.fromkeys(key for value in values for key in value)
        if keys and "" not in keys:
            return pa.struct({k: _type_of([v.get(k) for v in values], depth + 1) for k in keys})
    if kind is list:
        element = _type_of([part for value in values for part in value], DEEPEST_JSON)
        if not (pa.types.is_nested(element) or pa.types.is_floating(element)):
            return pa.list_(element)
    raise ValueError("uneven")
