"""Finds the lines that no parser can take: those that are too long, or are not UTF-8.

Each gets NUL bytes in place of its own, so offsets hold and every parser takes it for a bad row.
"""

import re

import numpy as np
import pyarrow as pa

from miner.formats.parser import LONGEST_LINE, TOO_LONG

_LINE_END = re.compile(rb"[\r\n]")


def line_start(text: bytes, at: int) -> int:
    """Where the line that goes on at `at` starts."""
    start = text.rfind(b"\n", 0, at) + 1
    return max(start, text.rfind(b"\r", start, at) + 1)


def line_end(text: bytes, at: int) -> int:
    """Where the line that goes on at `at` ends, or else the text."""
    found = _LINE_END.search(text, at)
    return found.start() if found else len(text)


def is_utf8(text: bytes) -> bool:
    if text.isascii():  # several times as fast
        return True
    buffers = [None, pa.py_buffer(np.array([0, len(text)], np.int64)), pa.py_buffer(text)]
    try:
        pa.Array.from_buffers(pa.large_string(), 1, buffers).validate(full=True)
    except pa.ArrowInvalid:
        return False
    return True


def screened(text: bytes, encoding: str | None) -> tuple[bytes, dict[int, str]]:
    """The text that a parser may see, and by a bad line's offset its cause."""
    causes, at = {}, 0
    while len(text) - at > LONGEST_LINE:  # looks at one line end in that many bytes
        if (start := line_start(text, at + LONGEST_LINE + 1)) <= at:
            start, causes[at] = line_end(text, at + LONGEST_LINE), TOO_LONG
            text = text[:at] + b"\0".ljust(start - at) + text[start:]
        at = start
    if is_utf8(text):
        return text, causes
    cause = f"a byte that is not {encoding or 'UTF-8'} (name any other encoding with --encoding)"
    lines, at = text.splitlines(keepends=True), 0
    for index, line in enumerate(lines):
        if not line.isascii():
            decoded = line.decode(errors="surrogateescape")
            mended, count = re.subn("[\udc80-\udcff]", "\0", decoded)
            if count:
                lines[index], causes[at] = mended.encode(), cause
        at += len(line)
    return b"".join(lines), causes
