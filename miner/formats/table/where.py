"""`--where`: a user's SQL condition over columns of text.

A column is read as a number, a time or a truth value wherever the condition uses it as one. That
depends on the condition alone, so every chunk of every file is judged alike.
"""

import json
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import lru_cache
from typing import Any, NamedTuple

import duckdb
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from miner.core import arrow
from miner.core.sets import Array
from miner.errors import UsageError
from miner.formats.table import sandbox, spellings
from miner.formats.table.columns import Column
from miner.formats.table.times import NO_TIME, Clock

TEXT, NUMBER, TIME, FLAG = "text", "a number", "a time", "true or false"
_FUNCTIONS = {
    NUMBER: "+ - * / // % ** ^ abs round floor ceil ceiling sign sqrt ln log pow power",
    TIME: "year quarter month week day hour minute second dayofweek isodow weekday dayname "
    "monthname date_part date_trunc date_diff datediff strftime",
}
_TYPES = {NUMBER: "int|dec|num|double|float|real", TIME: "date|time", FLAG: "bool"}

Node = dict[str, Any]


class Use(NamedTuple):
    column: str
    kind: str


class Condition(NamedTuple):
    typed: str
    #: In which `c0` stands for the first of `uses`, and so on.
    sql: str
    uses: tuple[Use, ...]

    def test(
        self, column: Callable[[str], Column], rows: int, clock: Clock
    ) -> tuple[Array, Iterator[tuple[int, str]]]:
        """Which rows pass, and those left undecided by a value that is not of the right kind."""
        columns = [column(use.column) for use in self.uses]
        read = [_read(c.values, use.kind, clock) for c, use in zip(columns, self.uses, strict=True)]
        passed, undecided = self._run(columns, [each.values for each in read], rows)
        torn = np.zeros(rows, bool)
        if any(each.otherwise is not each.values for each in read):
            torn = passed != self._run(columns, [each.otherwise for each in read], rows)[0]

        def faults() -> Iterator[tuple[int, str]]:
            for use, cells, each in zip(self.uses, columns, read, strict=True):
                if each.wrong.any():
                    for row in np.flatnonzero(undecided & each.wrong[cells.codes]).tolist():
                        yield (
                            row,
                            f"--where needs {use.kind} in {use.column}: {cells.text(row)!r:.60}",
                        )
                if each.otherwise is not each.values:
                    differs = pc.not_equal(each.values, each.otherwise).fill_null(False)
                    for row in np.flatnonzero(torn & arrow.to_numpy(differs)[cells.codes]).tolist():
                        yield (
                            row,
                            f"{use.column} could hold thousands or decimals: {cells.text(row)}",
                        )

        return passed, faults()

    def _run(self, columns: list[Column], values: list[pa.Array], rows: int) -> tuple[Array, Array]:
        if len(columns) == 1:  # once a value, not once a row
            table, spread = {"c0": values[0]}, columns[0].codes
        else:
            table = {f"c{i}": values[i].take(arrow.array(c.codes)) for i, c in enumerate(columns)}
            table, spread = table | {"row": pa.nulls(rows)}, np.arange(rows)
        with _explained(self.typed), sandbox.cursor(rows=pa.table(table)) as db:
            query = f"SELECT coalesce(({self.sql})::BOOLEAN::TINYINT, -1) FROM rows"
            verdicts = arrow.to_numpy(db.sql(query).to_arrow_table()[0])
        if len(verdicts) != len(next(iter(table.values()))):
            raise UsageError(f"--where {self.typed}: give a condition on one row")
        return (verdicts > 0)[spread], (verdicts < 0)[spread]


@contextmanager
def _explained(typed: str) -> Iterator[None]:
    try:
        yield
    except duckdb.Error as error:
        raise UsageError(f"--where {typed}: {sandbox.reason(error)}") from None


@lru_cache(16)
def parse(typed: str, times: tuple[str, ...] = ()) -> Condition:
    """`times` names the columns that are known to hold times."""
    with _explained(typed), sandbox.cursor() as db:
        ((text,),) = db.execute("SELECT json_serialize_sql(?)", [f"SELECT {typed}"]).fetchall()
        tree = json.loads(text)
        if tree["error"]:
            raise UsageError(f"--where {typed}: {tree['error_message']}")
        select = tree["statements"][0]["node"]
        if (
            len(tree["statements"]) > 1
            or len(select.get("select_list", ())) != 1
            or select["from_table"]["type"] != "EMPTY"
            or any(select[part] for part in ("where_clause", "modifiers", "group_expressions"))
            or select["select_list"][0]["alias"]
            or re.search(r'"class":"(SUBQUERY|WINDOW|STAR|PARAMETER)"', text)
        ):
            raise UsageError(f"--where {typed}: give one condition on a row, like 'Quantity > 0'")
        uses = _Uses({name.casefold() for name in times})
        uses.visit(select["select_list"][0], FLAG)
        ((sql,),) = db.execute("SELECT json_deserialize_sql(?)", [json.dumps(tree)]).fetchall()
    return Condition(typed, sql.removeprefix("SELECT "), tuple(uses.found))


class _Uses:
    """Walks a parsed condition, and renames each column after its use."""

    def __init__(self, times: set[str]) -> None:
        self._times = times
        self.found: list[Use] = []

    def visit(self, node: Node, kind: str) -> None:
        """`kind` is what the node's place calls for."""
        if node["class"] == "COLUMN_REF":
            name = ".".join(node["column_names"])
            if name.lower() not in ("current_date", "current_timestamp"):
                use = Use(name, TIME if kind == NUMBER and self._is_time(node) else kind)
                self.found += [use] * (use not in self.found)
                node["column_names"] = [f"c{self.found.index(use)}"]
            return
        operands = list(_children(node))
        wanted = self._wanted(node, operands, kind)
        for operand in operands:
            self.visit(operand, wanted)

    def _is_time(self, node: Node) -> bool:
        return ".".join(node.get("column_names", ())).casefold() in self._times

    def _wanted(self, node: Node, operands: list[Node], kind: str) -> str:
        if node["class"] == "CONJUNCTION" or node["type"] == "OPERATOR_NOT":
            return FLAG
        if node["type"].startswith("COMPARE"):
            ordered = bool(re.search("THAN|BETWEEN", node["type"]))
            kinds = (TIME if self._is_time(one) else _kind(one, ordered) for one in operands)
            return next(filter(None, kinds), NUMBER if ordered else TEXT)
        if node["class"] == "CAST":
            return _kind(node, False) or TEXT
        name = node.get("function_name", "")
        if node["type"] == "OPERATOR_COALESCE" or name in ("ifnull", "nullif", "greatest", "least"):
            return kind
        return next((kind for kind, names in _FUNCTIONS.items() if name in names.split()), TEXT)


def _children(value: Any) -> Iterator[Node]:
    for part in value.values() if isinstance(value, dict) else value:
        if isinstance(part, dict) and part.get("class") not in (None, "TYPE"):
            yield part
        elif isinstance(part, dict | list):
            yield from _children(part)


def _kind(node: Node, ordered: bool) -> str | None:
    """What a constant or a cast is, and so what it is compared with."""
    if node["class"] == "CAST":
        name = node["type_expr"]["type_name"].lower()
        return next((kind for kind, names in _TYPES.items() if re.search(names, name)), TEXT)
    if node["class"] != "CONSTANT":
        return None
    kind, text = node["literal"]["kind"], node["literal"].get("text", "")
    if kind != "STRING":
        return {"INTEGER": NUMBER, "NUMERIC": NUMBER, "BOOLEAN": FLAG}.get(kind)
    if re.match(r"\d{4}-\d\d-\d\d($|[ T]\d)", text):
        return TIME
    return NUMBER if ordered and re.fullmatch(r"-?\d+(\.\d+)?", text) else TEXT


class _Read(NamedTuple):
    #: Null where a value is missing or `wrong`.
    values: pa.Array
    wrong: Array
    #: The same object, unless a value such as 1,234 can be read in two ways.
    otherwise: pa.Array


def _read(texts: pa.Array, kind: str, clock: Clock) -> _Read:
    empty = arrow.to_numpy(pc.binary_length(texts)) == 0
    if kind == NUMBER:
        return _numbers(texts.to_pylist())
    if kind == TEXT:
        values = texts.take(arrow.array(np.arange(len(texts)), ~empty))
    elif kind == FLAG:
        values = pa.array([spellings.flag(t) if t else None for t in texts.to_pylist()], pa.bool_())
    else:
        instants = clock.read(texts)
        zoned = pa.timestamp("us", clock.timezone or "UTC")
        values = pc.local_timestamp(arrow.array(instants, instants != NO_TIME).view(zoned))
    return _Read(values, ~empty & arrow.to_numpy(values.is_null()), values)


def _numbers(texts: list[str]) -> _Read:
    """Values that can be read in only one way decide how the others are read."""
    readings = np.array([spellings.numbers(text) for text in texts], float).reshape(-1, 2)
    point, comma = readings[:, 0], readings[:, 1]
    point_shown = np.isnan(comma).sum() - np.isnan(point).sum()
    point, comma = np.where(np.isnan(point), comma, point), np.where(np.isnan(comma), point, comma)
    valid = ~np.isnan(point)
    values = arrow.array(comma if point_shown < 0 else point, valid)
    torn = not point_shown and (point != comma)[valid].any()
    wrong = ~valid & ~np.array([spellings.is_missing(text) for text in texts], bool)
    return _Read(values, wrong, arrow.array(comma, valid) if torn else values)
