"""A table as text: a header, then rows whose cells stand between separators."""

from typing import Any

import pyarrow as pa

from miner.formats import parser
from miner.formats.parser import Parsed
from miner.formats.table.roles import TableRows
from miner.formats.table.shapes import Header
from miner.formats.table.table import Table
from miner.kernels import cells

_FAULTS = {
    cells.OPEN_QUOTE: parser.OPEN_QUOTE,
    cells.TEXT_AFTER_QUOTE: parser.TEXT_AFTER_QUOTE,
    cells.NUL_BYTE: parser.NUL_BYTE,
}


class Delimited:
    def __init__(self, table: Table, header: Header, start: int, *, is_eager: bool) -> None:
        """A reader that `is_eager` lets no open quote keep whole rows waiting."""
        self.table, self.start, self._is_eager = table, start, is_eager
        self._separator, self._names, self._renamed = header.separator, header.names, header.renamed
        self._wanted = table.roles.wanted(header.names)

    @property
    def shape(self) -> str:
        return f"{self.table.shape} {parser.separated_by(self._separator)}"

    def state(self) -> dict[str, Any]:
        header = {"header": self._renamed} if self._renamed else {}
        return {"format": "csv", "separator": self._separator} | header | self.table.state()

    def parse(self, data: bytes, last: bool = True) -> Parsed:
        found = self._split(data, last)
        if found.used < len(data) and self._is_slip(data[found.used :]):
            found = self._split(data, True)
        count, columns = len(found.starts), {}
        for place, ends, text in zip(self._wanted, found.ends, found.text, strict=True):
            buffers = [None, pa.py_buffer(ends), pa.py_buffer(text)]
            columns[self._names[place]] = pa.Array.from_buffers(pa.string(), count, buffers)
        parsed = self.table.parse(TableRows(columns, count), headers=self.start > 3)
        bad = [(at, self._cause(fault)) for at, fault in found.bad.tolist()]
        bad += [(int(found.starts[row]), cause) for row, cause in parsed.bad]
        used = min(found.used, len(data))
        return parsed._replace(bad=sorted(bad), rows=count + len(found.bad), used=used)

    def _split(self, data: bytes, last: bool) -> cells.Cells:
        return cells.split(data, self._separator, len(self._names), self._wanted, last=last)

    def _is_slip(self, rest: bytes) -> bool:
        """Whether to wait no longer for the quote that is open in the first row of `rest`."""
        if len(rest) > parser.LONGEST_LINE:
            return True
        return self._is_eager and len(self._split(rest, True).starts) > 0

    def _cause(self, fault: int) -> str:
        return _FAULTS.get(fault) or f"the wrong number of cells: {fault}, not {len(self._names)}"
