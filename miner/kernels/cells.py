"""Delimited text to columns. Unlike a CSV library's reader, it says where each row began."""

from typing import Any, NamedTuple

import numpy as np
from numba import types
from numba.extending import intrinsic

from miner.core.sets import Array
from miner.kernels import inlined, kernel
from miner.kernels.intrinsics import load_word, trailing_zeros

#: Why a row was left out. Any other reason is the number of its cells, which is wrong.
OPEN_QUOTE, TEXT_AFTER_QUOTE, NUL_BYTE = -1, -2, -3
_TAB, _LF, _CR, _SPACE, _QUOTE = 9, 10, 13, 32, 34
_PADDING = b"\n" + bytes(16)  # lets the kernel take a word at a time
_ONES, _HIGHS = np.uint64(0x0101010101010101), np.uint64(0x8080808080808080)


class Cells(NamedTuple):
    #: The offset of each good row's first byte.
    starts: Array
    #: Wanted column `c` of row `r` is `text[c, ends[c, r]:ends[c, r + 1]]`.
    ends: Array
    text: Array
    #: For each bad row, the offset of its first byte and the reason.
    bad: Array
    #: Where reading stopped.
    used: int


def count_lines(data: bytes) -> int:
    """How many line ends there are: LF, or CR in text that has no LF."""
    return _count(np.frombuffer(data, np.uint8), _LF if b"\n" in data else _CR)


def split(
    data: bytes, separator: str, width: int, wanted: list[int], *, last: bool = True
) -> Cells:
    """The wanted columns of rows that have `width` cells, not counting empty ones after those.

    Rows with only empty cells are passed over. A cell in double quotes may hold anything but a NUL
    byte. Unless `last`, reading stops before a row whose quote is still open at the end.
    """
    size = len(data) + (not data.endswith((b"\n", b"\r")))
    padded = np.frombuffer(data + _PADDING, np.uint8)
    slots = np.full(width + 1, -1, np.int64)
    slots[wanted] = np.arange(len(wanted))
    # Only the pages that are written to take memory.
    room = len(data) // max(width, 2) + 2
    starts, ends = np.empty(room, np.int64), np.empty((len(wanted), room + 1), np.int32)
    text = np.empty((len(wanted), len(padded)), np.uint8)
    bad = np.empty((len(data) // 2 + 1, 2), np.int64)
    ends[:, 0] = 0
    nul = at if (at := data.find(0)) >= 0 else size
    rows, faults, used = _split(
        padded, size, nul, ord(separator), slots, last, starts, ends, text, bad
    )
    return Cells(starts[:rows], ends[:, : rows + 1], text, bad[:faults], used)


def _store(context: Any, data: Any, index: Any, word: Any) -> Any:
    """Writes the eight bytes of `data` from `index` on. The caller keeps them within the array."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        array = context.make_array(signature.args[0])(context, builder, arguments[0])
        address = builder.gep(array.data, [arguments[1]])
        pointer = builder.bitcast(address, arguments[2].type.as_pointer())
        builder.store(arguments[2], pointer, align=1)

    return types.void(data, types.int64, types.uint64), build


_store_word: Any = intrinsic(_store)


@kernel
def _count(data: Array, byte: int) -> int:
    count = 0
    for at in range(len(data)):
        count += data[at] == byte
    return count


@inlined
def _skip_blanks(data: Array, at: int, separator: int) -> int:
    while (data[at] == _SPACE or data[at] == _TAB) and data[at] != separator:
        at += 1
    return at


@inlined
def _cell_end(data: Array, at: int, separator: int) -> int:
    separators, lowest = _ONES * np.uint64(separator), _ONES * np.uint64(_CR + 1)
    while True:
        word = load_word(data, at)
        other = word ^ separators
        stops = ((other - _ONES) & ~other | (word - lowest) & ~word) & _HIGHS
        at += int(np.int64(trailing_zeros(stops) >> 3))
        if stops:
            byte = data[np.uint64(at)]
            if (byte == separator) | (byte == _LF) | (byte == _CR):
                break
            at += 1
    return at


@inlined
def _closing_quote(data: Array, at: int, size: int) -> int:
    """The offset of the quote that closes a cell, or `size` if there is none."""
    while at < size and (data[at] != _QUOTE or data[at + 1] == _QUOTE):
        at += 1 + (data[at] == _QUOTE)
    return at


@inlined
def _copy(data: Array, at: int, stop: int, quoted: bool, text: Array, slot: int, to: int) -> int:
    """Appends a cell to its column, with each doubled quote once. Returns the column's length."""
    length: Any = np.int64(to)
    if not quoted:
        for word in range(0, stop - at, 8):
            _store_word(text, slot * text.shape[1] + length + word, load_word(data, at + word))
        length, at = length + stop - at, stop
    while at < stop:
        byte = data[np.uint64(at)]
        text[np.uint64(slot), np.uint64(length)] = byte
        length += 1
        at += 1 + (byte == _QUOTE)
    return length


@kernel
def _split(
    data: Array, size: int, nul: int, separator: int, slots: Array, last: bool,
    starts: Array, ends: Array, text: Array, bad: Array,
) -> tuple[int, int, int]:  # fmt: skip
    """`nul` is the offset of the first NUL byte, or `size` if there is none."""
    width, rows, faults, at = len(slots) - 1, 0, 0, 0
    while at < size:
        row, cells, filled, fault, more = at, 0, 0, 0, True
        while more and not fault:
            start = at
            if data[np.uint64(at)] <= _SPACE:
                start = _skip_blanks(data, at, separator)
            quoted = data[np.uint64(start)] == _QUOTE
            if quoted:
                start += 1
                stop = _closing_quote(data, start, size)
                if stop == size:
                    if not last:
                        return rows, faults, row
                    fault = OPEN_QUOTE
                    break
                at = _skip_blanks(data, stop + 1, separator)
                end = _cell_end(data, at, separator)
                fault = TEXT_AFTER_QUOTE * (end > at)
            else:
                at = stop = _cell_end(data, start, separator)
            slot = slots[min(cells, width)]
            if slot >= 0:
                ends[slot, rows + 1] = _copy(
                    data, start, stop, quoted, text, slot, ends[slot, rows]
                )
            cells += 1
            filled = cells if stop > start else filled
            more = data[at] == separator
            at += 1
        if not fault and filled and not filled <= width <= cells:
            fault = cells
        if fault:  # any quote was a slip, so the next line is a row of its own
            at = _cell_end(data, row, _LF) + 1
        if nul < min(at, size):
            fault, nul = NUL_BYTE, at
            while nul < size and data[nul]:
                nul += 1
        if fault:
            bad[faults, 0], bad[faults, 1] = row, fault
            faults += 1
        elif filled:
            starts[rows] = row
            rows += 1
    return rows, faults, at
