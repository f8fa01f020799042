"""Basket lines: a line a basket, its items between separators."""

import re
from collections import Counter
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import pyarrow as pa

from miner.core.batch import Batch
from miner.formats import parser
from miner.formats.parser import LARGEST_BASKET, Parsed
from miner.kernels import tokens

_FAULTS = {
    tokens.OPEN_QUOTE: parser.OPEN_QUOTE,
    tokens.TEXT_AFTER_QUOTE: parser.TEXT_AFTER_QUOTE,
    tokens.NUL_BYTE: parser.NUL_BYTE,
}
#: Of two that are about as common the earlier wins: names hold commas more often than tabs.
MARKS = "\t;,|"
_SAMPLE_BYTES = 1 << 15


def find_separator(data: bytes, name: str = "") -> str | None:
    """Judged from the first lines that hold more than one word. None if there are none."""
    first = re.search(rb"[^ \t\r\n][ \t]+[^ \t\r\n]|[;,|]", data)
    if not first:
        return None
    start = data.rfind(b"\n", 0, first.start()) + 1
    text = data[start : first.end() + _SAMPLE_BYTES].decode(errors="replace")
    text = re.sub(r'"[^"\n]*"', "q", text) if '"' in text else text
    lines = [line for line in map(str.strip, text.splitlines()) if line]
    used = {mark: sum(mark in line for line in lines) if mark in text else 0 for mark in MARKS}
    spaced, most = sum(" " in line for line in lines), max(used.values())
    mark = next(mark for mark in MARKS if 2 * used[mark] >= most)
    if most and 10 * most >= spaced:
        return mark
    # In a CSV file, lines that recur more than their words do are names with spaces in them.
    words = set(text.split())
    whole = len(set(lines)) < len(words) and any(len(w) > 1 and w.isalpha() for w in words)
    if whole and (suffix := re.search(r"\.([ct])sv\b", name.lower())):
        return mark if most else {"c": ",", "t": "\t"}[suffix[1]]
    return " "


@dataclass
class Lines:
    #: None until a line shows one.
    separator: str | None = None
    start: int = 0
    #: In SPMF's format, what each number stands for; None in any other.
    spmf: dict[str, str] | None = None

    @property
    def shape(self) -> str:
        if self.spmf is not None:
            return "SPMF basket lines"
        return "basket lines" + (
            f" {parser.separated_by(self.separator)}" if self.separator else ""
        )

    def state(self) -> dict[str, Any]:
        spmf = {} if self.spmf is None else {"spmf": dict(self.spmf)}
        return {"format": "lines", "separator": self.separator} | spmf

    def parse(self, data: bytes, last: bool = True) -> Parsed:
        if self.spmf is not None:
            data = re.sub(rb"(?m)^[@#%][^\r\n]*", self._declare, data)
        self.separator = self.separator or find_separator(data)
        found = tokens.tokenize(data, self.separator or " ")
        buffers = [None, pa.py_buffer(found.name_offsets), pa.py_buffer(found.text)]
        names = pa.Array.from_buffers(pa.large_string(), len(found.name_offsets) - 1, buffers)
        batch = Batch(found.baskets, names.to_pylist())
        bad = [(offset, _FAULTS[fault]) for offset, fault in found.bad.tolist()]
        if self.spmf or _has_blanks(found.text.tobytes()):
            from miner.formats.lists import from_codes

            batch = from_codes(batch.baskets, [(self.spmf or {}).get(n, n) for n in batch.names])
            batch = batch.take(batch.baskets.sizes > 0)
        if len(batch.names) > LARGEST_BASKET and batch.baskets.sizes.max() > LARGEST_BASKET:
            batch = batch.take(batch.baskets.sizes <= LARGEST_BASKET)
            bad = sorted(bad + [(at, parser.TOO_MANY_ITEMS) for at in self._large_lines(data)])
        return Parsed(batch, bad, len(batch) + len(bad), Counter(), len(data))

    def _declare(self, line: re.Match[bytes]) -> bytes:
        """Notes an `@ITEM=1=name`. Blanks stand in for the line, so that offsets hold."""
        assert self.spmf is not None
        if item := re.fullmatch(r"@ITEM=(\d+)=(.*\S.*)", line[0].decode()):
            self.spmf[item[1]] = item[2]
        return b" " * len(line[0])

    def _large_lines(self, data: bytes) -> list[int]:
        starts = [0, *(end.end() for end in re.finditer(rb"[\r\n]", data)), len(data)]
        return [
            start
            for start, stop in pairwise(starts)
            if stop - start > LARGEST_BASKET
            and len(tokens.tokenize(data[start:stop], self.separator or " ").baskets.flat)
            > LARGEST_BASKET
        ]


def _has_blanks(names: bytes) -> bool:
    """Whether there may be blanks that the tokenizer does not know, such as no-break spaces."""
    return not names.isascii() and re.search("[^\\S ]|\ufeff", names.decode()) is not None
