"""Prints or saves rows. Data goes to stdout, notes to stderr."""

import csv
import io
import json
import math
import os
import re
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from decimal import Decimal
from functools import partial
from itertools import chain
from pathlib import Path
from typing import IO, TYPE_CHECKING, Annotated, Any

import typer

from miner.commands.groups import option
from miner.commands.terminal import say
from miner.errors import MinerError, UsageError
from miner.output import display

if TYPE_CHECKING:
    from miner.output.rows import Rows

# A spreadsheet runs a cell that starts so; it takes one that starts with `'` for text.
_FORMULA = re.compile(r"\s*[=+\-@]|[\t\r]")


def _plain(value: Any) -> Any:
    """In the types of JSON, which has no infinity: that becomes null."""
    if value is None or isinstance(value, str | int):
        return value
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if isinstance(value, Decimal):
        return int(value) if value == int(value) else float(value)
    if isinstance(value, list) and value and type(value[0]) is tuple:  # a MAP
        return {str(key): _plain(entry) for key, entry in value}
    if isinstance(value, list):
        return [_plain(entry) for entry in value]
    if isinstance(value, dict):
        return {key: _plain(entry) for key, entry in value.items()}
    return value.isoformat() if hasattr(value, "isoformat") else str(value)


def to_json(value: Any, indent: int | None = None) -> str:
    return json.dumps(_plain(value), indent=indent)


def _write_json(rows: "Rows", out: IO[str]) -> None:
    out.write("[")
    out.writelines(("," if index else "") + "\n" + to_json(row) for index, row in enumerate(rows))
    out.write("\n]\n" if len(rows) else "]\n")


def _write_json_lines(rows: "Rows", out: IO[str]) -> None:
    out.writelines(to_json(row) + "\n" for row in rows)


def _csv_cell(value: Any) -> Any:
    if isinstance(value, list | dict):
        return json.dumps(_plain(value), ensure_ascii=False)
    return "'" + value if isinstance(value, str) and _FORMULA.match(value) else value


def _write_csv(rows: "Rows", out: IO[str], delimiter: str = ",") -> None:
    """A list is a JSON array in one cell."""
    writer = csv.writer(out, delimiter=delimiter, lineterminator="\r\n")
    shown = display.printable if out.isatty() else str
    for row in chain([rows.table.column_names], (row.values() for row in rows)):
        cells = map(_csv_cell, row)
        writer.writerow(shown(cell) if isinstance(cell, str) else cell for cell in cells)


def _write_text(rows: "Rows", out: IO[str]) -> None:
    if rows.table.column_names == ["explain_key", "explain_value"]:  # a drawing, from EXPLAIN
        lines = (line for row in rows for line in str(row["explain_value"]).splitlines())
        out.writelines(display.printable(line) + "\n" for line in lines)
    elif len(rows):
        print(display.as_text(rows.shown_columns(), list(rows), rows.labels), file=out)


_WRITERS: dict[str, Callable[["Rows", IO[str]], None]] = {
    ".csv": _write_csv,
    ".tsv": partial(_write_csv, delimiter="\t"),
    ".json": _write_json,
    ".jsonl": _write_json_lines,
    ".txt": _write_text,
}


@contextmanager
def replacing(path: Path) -> Iterator[IO[bytes]]:
    """A file that takes the place of `path` once it is whole. It never replaces a store."""
    if path.exists() and not path.is_file():  # such as /dev/stdout
        with path.open("wb") as file:
            yield file
        return
    path = path.resolve()
    if path.exists():
        with path.open("rb") as file:
            if file.read(12)[8:] == b"DUCK":
                raise UsageError(f"{path} is a database; give -o another name")
    if not path.parent.is_dir():
        raise MinerError(f"there is no folder {path.parent}; create it first")
    unfinished = path.with_name(f".{path.name}.{os.getpid()}")
    try:
        with unfinished.open("wb") as file:
            if path.exists():
                unfinished.chmod(path.stat().st_mode)
            yield file
        unfinished.replace(path)
    finally:
        unfinished.unlink(missing_ok=True)


@dataclass
class Output:
    json: Annotated[bool, option("Print one JSON array of objects.", None, "--json")] = False
    csv: Annotated[bool, option("Print CSV.", None, "--csv")] = False
    output: Annotated[
        Path | None,
        option("Save as .csv, .tsv, .json, .jsonl, .parquet or .txt.", "FILE", "-o", "--output"),
    ] = None

    def __post_init__(self) -> None:
        if self.json and self.csv:
            raise UsageError("give --json or --csv, not both")
        asked = ".json" if self.json else ".csv" if self.csv else None
        named = self.output.suffix.lower() if self.output else None
        if named not in (None, ".parquet", *_WRITERS):
            if not asked:
                raise UsageError(f"-o takes a name that ends in .parquet, {', '.join(_WRITERS)}")
        elif asked and named and asked != named:
            raise UsageError(f"--{asked[1:]} does not go with a {named} file; leave one out")
        self._kind = asked or named or ".txt"

    @property
    def is_table(self) -> bool:
        """Whether the rows are for a person to read."""
        return self._kind == ".txt"

    def show(self, rows: "Rows") -> None:
        if self.output is None:
            if not self.is_table and isinstance(sys.stdout, io.TextIOWrapper):
                sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")  # as with -o
            _WRITERS[self._kind](rows, sys.stdout)
        else:
            with replacing(self.output) as file:
                self._save(rows, file)
        for note in rows.notes:
            say(note)

    def _save(self, rows: "Rows", file: IO[bytes]) -> None:
        if self._kind == ".parquet":
            import pyarrow.parquet

            pyarrow.parquet.write_table(rows.table, file)
        else:
            with io.TextIOWrapper(file, "utf-8", newline="") as text:
                _WRITERS[self._kind](rows, text)


@dataclass
class Limit:
    limit: Annotated[str | None, option("The most rows to show (default 20).", "N")] = None
    all: Annotated[bool, option("Show every row.", None, "--all")] = False

    @property
    def rows(self) -> str | None:
        if self.all and self.limit is not None:
            raise UsageError("give --limit or --all, not both")
        return None if self.all else self.limit or "20"

    def show(self, rows: "Rows", output: Output) -> None:
        output.show(rows)
        if self.all and not rows.complete:
            raise typer.Exit(3)
