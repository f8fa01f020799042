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


def sample(data: bytes) -> list[str]:
    """The readable lines from the first that holds more than one word on, less quoted names."""
    first = re.search(rb"[^ \t\r\n][ \t]+[^ \t\r\n]|[;,|]", data)
    if not first:
        return []
    start = data.rfind(b"\n", 0, first.start()) + 1
    text = data[start : first.end() + _SAMPLE_BYTES].decode(errors="replace").rstrip("\ufffd")
    text = re.sub(r'"[^"\n]*"', "q", text) if '"' in text else text
    lines = map(str.strip, text.splitlines())
    return [line for line in lines if line and "\0" not in line and "\ufffd" not in line]


def find_separator(data: bytes, name: str = "") -> str | None:
    """None if no line holds more than one word."""
    lines = sample(data)
    text = "\n".join(lines)
    used = {mark: sum(mark in line for line in lines) if mark in text else 0 for mark in MARKS}
    spaced, most = sum(" " in line for line in lines), max(used.values())
    mark = next(mark for mark in MARKS if 2 * used[mark] >= most)
    if most and 10 * most >= spaced:
        return mark
    if (suffix := re.search(r"\.([ct])sv\b", name.lower())) and are_names(lines):
        return mark if most else {"c": ",", "t": "\t"}[suffix[1]]
    return " " if spaced else None


def are_names(lines: list[str]) -> bool:
    """Lines that recur more than their words do are names with spaces in them."""
    words = set(" ".join(lines).split())
    return len(set(lines)) < len(words) and any(len(w) > 1 and w.isalpha() for w in words)


def departs(line: str, separator: str, other: str) -> bool:
    """Whether a line speaks for the other separator. A space says nothing against one."""
    return other in line and (separator == " " or separator not in line)


@dataclass
class Lines:
    #: None until a line shows one.
    separator: str | None = None
    start: int = 0
    #: In SPMF's format, what each number stands for; None in any other.
    spmf: dict[str, str] | None = None
    #: Whether no option told the shape, so that more lines may show it to be another.
    is_guessed: bool = False
    #: A separator that a few lines have in place of this one, which makes them bad rows.
    foreign: str | None = None

    @property
    def shape(self) -> str:
        if self.spmf is not None:
            return "SPMF basket lines"
        return "basket lines" + (
            f" {parser.separated_by(self.separator)}" if self.separator else ""
        )

    def state(self) -> dict[str, Any]:
        spmf = {} if self.spmf is None else {"spmf": dict(self.spmf)}
        guessed = {"guessed": True} if self.is_guessed else {}
        return {"format": "lines", "separator": self.separator} | spmf | guessed

    def parse(self, data: bytes, last: bool = True) -> Parsed:
        if self.spmf is not None:
            data = re.sub(rb"(?m)^[@#%][^\r\n\0]*+(?!\0)", self._declare, data)
        data, foreign = self._without_foreign(data)
        self.separator = self.separator or find_separator(data)
        found = tokens.tokenize(data, self.separator or " ")
        buffers = [None, pa.py_buffer(found.name_offsets), pa.py_buffer(found.text)]
        names = pa.Array.from_buffers(pa.large_string(), len(found.name_offsets) - 1, buffers)
        batch = Batch(found.baskets, names.to_pylist())
        bad = sorted(foreign + [(at, _FAULTS[fault]) for at, fault in found.bad.tolist()])
        if self.spmf or _has_blanks(found.text.tobytes()):
            from miner.formats.lists import from_codes

            batch = from_codes(batch.baskets, [(self.spmf or {}).get(n, n) for n in batch.names])
            batch = batch.take(batch.baskets.sizes > 0)
        if len(batch.names) > LARGEST_BASKET and batch.baskets.sizes.max() > LARGEST_BASKET:
            batch = batch.take(batch.baskets.sizes <= LARGEST_BASKET)
            bad = sorted(bad + [(at, parser.TOO_MANY_ITEMS) for at in self._large_lines(data)])
        return Parsed(batch, bad, len(batch) + len(bad), Counter(), len(data))

    def _without_foreign(self, data: bytes) -> tuple[bytes, list[tuple[int, str]]]:
        """Blanks stand in for the lines that have the foreign separator."""
        if not (self.foreign and self.separator):
            return data, []
        cause = f"a line that is {parser.separated_by(self.foreign)} (see --separator)"
        lines, bad, at = data.splitlines(keepends=True), [], 0
        for index, line in enumerate(lines):
            if any(departs(text, self.separator, self.foreign) for text in sample(line)):
                lines[index] = b"\n".rjust(len(line))
                bad.append((at, cause))
            at += len(line)
        return b"".join(lines), bad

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
