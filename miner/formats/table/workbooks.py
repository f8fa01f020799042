"""A workbook as tab-separated text, with a line for each row."""

import csv
import io
import logging
from functools import partial
from typing import IO, Any

from python_calamine import CalamineError, CalamineWorkbook

from miner.errors import InputError

log = logging.getLogger("miner")
_TITLE_ROWS = 30


def to_text(file: IO[bytes], name: object) -> bytes:
    """The largest sheet, and any others that have its header."""
    try:
        book = CalamineWorkbook.from_filelike(file)
        read = partial(book.get_sheet_by_name, load_merged_cells=False)
        sheets = {title: _rows(read(title)) for title in book.sheet_names}
    except CalamineError as error:
        raise InputError(
            f"cannot read {name} as a workbook ({error}); if it is an archive, unpack it"
        ) from None
    sheets = {title: rows for title, rows in sheets.items() if any(map(any, rows))}
    if not sheets:
        return b""
    largest = max(sheets.values(), key=lambda rows: len(rows) * len(rows[0]))
    header = max(largest[:_TITLE_ROWS], key=lambda row: sum(map(bool, row)))
    out, begun = io.StringIO(), False
    for title, rows in sheets.items():
        if header in rows[:_TITLE_ROWS]:
            start = rows.index(header) + 1 if begun else 0
            csv.writer(out, delimiter="\t", lineterminator="\n").writerows(rows[start:])
            begun = True
        else:
            log.info("%s: the sheet %s has other columns and is left out.", name, title)
    return out.getvalue().encode()


def _rows(sheet: Any) -> list[list[str]]:
    return [list(map(_text, row)) for row in sheet.to_python(skip_empty_area=False)]


def _text(cell: Any) -> str:
    if isinstance(cell, str):
        return cell.replace("\r\n", " ").replace("\n", " ").replace("\r", " ")
    return str(int(cell) if isinstance(cell, float) and cell.is_integer() else cell)
