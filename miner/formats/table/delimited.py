"""A table as text: a header, then rows whose cells stand between separators."""

from typing import Any

import pyarrow as pa

from miner.formats import parser
from miner.formats.parser import Parsed
from miner.formats.table.roles import TableRows
from miner.formats.table.table import Table
from miner.kernels import cells

_FAULTS = {cells.OPEN_QUOTE: parser.OPEN_QUOTE, cells.TEXT_AFTER_QUOTE: parser.TEXT_AFTER_QUOTE}


class Delimited:
    def __init__(self, table: Table, separator: str, names: list[str], start: int) -> None:
        self.table, self.start = table, start
        self._separator, self._names = separator, names
        self._wanted = table.roles.wanted(names)

    @property
    def shape(self) -> str:
        return f"{self.table.shape} {parser.separated_by(self._separator)}"

    def state(self) -> dict[str, Any]:
        return {"format": "csv", "separator": self._separator} | self.table.state()

    def parse(self, data: bytes, last: bool = True) -> Parsed:
        if not data.isascii():
            data.decode()
        found = cells.split(data, self._separator, len(self._names), self._wanted, last=last)
        count, columns = len(found.starts), {}
        for place, ends, text in zip(self._wanted, found.ends, found.text, strict=True):
            buffers = [None, pa.py_buffer(ends), pa.py_buffer(text)]
            columns[self._names[place]] = pa.Array.from_buffers(pa.string(), count, buffers)
        parsed = self.table.parse(TableRows(columns, count), headers=self.start > 3)
        bad = [(at, self._cause(fault)) for at, fault in found.bad.tolist()]
        bad += [(int(found.starts[row]), cause) for row, cause in parsed.bad]
        used = min(found.used, len(data))
        return parsed._replace(bad=sorted(bad), rows=count + len(found.bad), used=used)

    def _cause(self, fault: int) -> str:
        return _FAULTS.get(fault) or f"the wrong number of cells: {fault}, not {len(self._names)}"
