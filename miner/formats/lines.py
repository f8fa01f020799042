"""Basket lines: a line a basket, its items between separators."""

from __future__ import annotations

import re
from dataclasses import dataclass
from typing import NamedTuple

import pyarrow as pa

from miner.batch import Batch
from miner.kernels import tokens

_FAULTS = {
    tokens.OPEN_QUOTE: "a quote is never closed",
    tokens.TEXT_AFTER_QUOTE: "text follows a closing quote",
    tokens.NUL_BYTE: "a NUL byte, so this is not UTF-8 text (see --encoding)",
}


class Parsed(NamedTuple):
    batch: Batch
    #: For each line that was left out, the offset of its first byte and the cause.
    bad: list[tuple[int, str]]


@dataclass(frozen=True)
class Lines:
    separator: str

    @staticmethod
    def recognise(head: bytes, separator: str | None) -> Lines:
        """From the first bytes of a source."""
        if separator is None:
            lines = re.sub(rb'"[^"\n]*"', b"", head).splitlines()
            used = {mark: sum(mark.encode() in line for line in lines) for mark in "\t;,"}
            separator = max(used, key=used.__getitem__) if any(used.values()) else " "
        return Lines(separator)

    @property
    def shape(self) -> str:
        return f"basket lines separated by {self.separator!r}"

    def parse(self, data: bytes | memoryview) -> Parsed:
        """Whole lines of UTF-8. Raises `UnicodeDecodeError` for any other bytes."""
        found = tokens.tokenize(data, self.separator)
        buffers = [None, pa.py_buffer(found.name_offsets), pa.py_buffer(found.text)]
        names = pa.Array.from_buffers(pa.large_string(), len(found.name_offsets) - 1, buffers)
        bad = [(offset, _FAULTS[fault]) for offset, fault in found.bad.tolist()]
        return Parsed(Batch(found.baskets, names.to_pylist()), bad)
