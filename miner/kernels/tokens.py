"""Basket lines, as bytes, to baskets of item codes and the names that the codes stand for."""

from typing import NamedTuple

import numpy as np

from miner.core.sets import Array, Sets
from miner.kernels import in_place, inlined, kernel
from miner.kernels.intrinsics import load_word, trailing_zeros

#: Why a line was left out.
OPEN_QUOTE, TEXT_AFTER_QUOTE, NUL_BYTE = 1, 2, 3
_TAB, _LF, _CR, _SPACE, _QUOTE = 9, 10, 13, 32, 34
_PIECE = 1 << 16  # bytes that are scanned at a time, in a copy that stays in the cache
_PADDING = 24  # lets the kernel read a word past any line's end
_AT, _LINE = 4, 5  # cells of the scan's state
_ONES, _HIGHS = np.uint64(0x0101010101010101), np.uint64(0x8080808080808080)
_MIX = np.uint64(0x9E3779B97F4A7C15)
_LONG, _LOW_HALF = np.uint64(1 << 63), np.uint64(0xFFFFFFFF)


class Tokens(NamedTuple):
    #: One for each line that names an item and is not bad. Repeats within a line are dropped.
    baskets: Sets
    #: Name `i` is `text[name_offsets[i]:name_offsets[i + 1]]`.
    name_offsets: Array
    text: Array
    #: For each bad line, the offset of its first byte and the reason.
    bad: Array


def tokenize(data: bytes, separator: str) -> Tokens:
    """Splits lines, which end in LF, CR or both, at a one-byte separator.

    Blanks around a name do not count, and where the separator is a space, a tab is one too.
    A name in double quotes may hold separators and doubled quotes.
    """
    # Only the pages that are written to take memory.
    room = len(data) // 2 + 2
    offsets, codes = np.empty(room, np.int64), np.empty(room, np.int32)
    name_offsets, bad = np.empty(room + 1, np.int64), np.empty((room, 2), np.int64)
    text, state = np.empty(len(data) + _PADDING, np.uint8), np.zeros(6, np.int64)
    offsets[0] = name_offsets[0] = 0
    source = np.frombuffer(data, np.uint8)
    _scan_pieces(source, ord(separator), state, offsets, codes, name_offsets, text, bad)
    baskets, items, names, bad_lines = state[:_AT].tolist()
    return Tokens(
        Sets(offsets[: baskets + 1], codes[:items]),
        name_offsets[: names + 1],
        text[: name_offsets[names]],
        bad[:bad_lines],
    )


@inlined
def _first_slot(key: int, slots: Array) -> np.uint64:
    return ((key * _MIX) >> np.uint64(32)) & np.uint64(len(slots) - 1)


@inlined
def _grown(slots: Array) -> Array:
    larger = np.zeros((4 * len(slots), 2), np.uint64)
    for old in range(len(slots)):
        if slots[old, 0]:
            slot = _first_slot(slots[old, 0], larger)
            while larger[slot, 0]:
                slot = (slot + np.uint64(1)) & np.uint64(len(larger) - 1)
            larger[slot, 0], larger[slot, 1] = slots[old, 0], slots[old, 1]
    return larger


@inlined
def _plain_length(word: np.uint64, separators: np.uint64, lowest: np.uint64) -> int:
    """How many of a word's bytes come before a separator or a byte below `lowest`."""
    other = word ^ separators
    stops = ((other - _ONES) & ~other | (word - lowest) & ~word) & _HIGHS
    return trailing_zeros(stops) >> 3


@inlined
def _low_bytes(word: np.uint64, count: int) -> np.uint64:
    return word & np.uint64((1 << (count << 3)) - 1)


@inlined
def _is_blank(byte: int, separator: int) -> bool:
    return (byte == _SPACE or byte == _TAB) and (byte != separator or separator == _SPACE)


@inlined
def _ends_name(byte: int, separator: int) -> bool:
    return byte == separator or byte == _LF or byte == _CR or (byte == _TAB and separator == _SPACE)


@inlined
def _read_name(data: Array, at: int, separator: int) -> tuple[int, int, int, int]:
    """The start and stop of the next name, where reading goes on, and a fault or 0.

    A quoted name is unquoted in place.
    """
    while _is_blank(data[at], separator):
        at += 1
    start, fault = at, 0
    if data[at] == _QUOTE:
        stop, at = at, at + 1
        while data[at] != _QUOTE or data[at + 1] == _QUOTE:
            if data[at] == _LF or data[at] == _CR or data[at] == 0:
                fault = NUL_BYTE if data[at] == 0 else OPEN_QUOTE
                break
            data[stop] = data[at]
            stop, at = stop + 1, at + 1 + (data[at] == _QUOTE)
        at += not fault
        while _is_blank(data[at], separator) and separator != _SPACE:
            at += 1
        if not fault and not _ends_name(data[at], separator):
            fault = TEXT_AFTER_QUOTE
        while start < stop and data[start] == _SPACE:
            start += 1
    else:
        while True:
            length = _plain_length(
                load_word(data, at), _ONES * np.uint64(separator), _ONES * np.uint64(_CR + 1)
            )
            at += length
            if length < 8:
                if _ends_name(data[at], separator):
                    break
                fault = NUL_BYTE if data[at] == 0 else fault
                at += 1
        stop = at
    while stop > start and (data[stop - 1] == _SPACE or data[stop - 1] == _TAB):
        stop -= 1
    return start, stop, at, fault


@inlined
def _key(data: Array, start: int, stop: int) -> np.uint64:
    """A name of up to seven bytes is its own key; a longer one is hashed."""
    if stop - start < 8:
        return _low_bytes(load_word(data, start), stop - start)
    key = load_word(data, stop - 8) * _MIX
    for at in range(start, stop - 8, 8):
        key = (key ^ (key >> np.uint64(29)) ^ load_word(data, at)) * _MIX
    return key ^ (key >> np.uint64(31)) | _LONG


@inlined
def _spells(text: Array, begin: int, end: int, data: Array, start: int, stop: int) -> bool:
    same = end - begin == stop - start and load_word(text, end - 8) == load_word(data, stop - 8)
    while same and start < stop - 8:
        same = load_word(text, begin) == load_word(data, start)
        begin, start = begin + 8, start + 8
    return same


@kernel
def _scan_pieces(
    source: Array, separator: int, state: Array,
    offsets: Array, codes: Array, name_offsets: Array, text: Array, bad: Array,
) -> None:  # fmt: skip
    """Each piece is whole lines, and its copy gets one more line end."""
    slots, data, start = np.zeros((1 << 14, 2), np.uint64), np.empty(0, np.uint8), 0
    while start < len(source):
        stop = min(start + _PIECE, len(source))
        while stop < len(source) and source[stop - 1] != _LF and source[stop - 1] != _CR:
            stop += 1
        piece = source[start:stop]
        if len(data) < len(piece) + _PADDING:
            data = np.zeros(2 * len(piece) + _PADDING, np.uint8)
        for index in range(len(piece)):
            data[index] = piece[index]
        data[len(piece)], state[_AT], state[_LINE] = _LF, 0, start
        while not _scan(
            data, len(piece), start, separator, state, slots,
            offsets, codes, name_offsets, text, bad,
        ):  # fmt: skip
            slots = _grown(slots)
        start = stop


@in_place
def _scan(
    data: Array, size: int, origin: int, separator: int, state: Array, slots: Array,
    offsets: Array, codes: Array, name_offsets: Array, text: Array, bad: Array,
) -> bool:  # fmt: skip
    """Goes on from `state`. Returns false if it had to stop for want of free slots.

    A slot holds a name's key, and then its code with, in the high half, the last line it was on.
    """
    baskets, items, names, bad_lines, at, line = state
    separators, lowest = _ONES * np.uint64(separator), _ONES * np.uint64(_QUOTE + 1)
    while at <= size and 4 * names < len(slots):
        word = load_word(data, at)
        length = _plain_length(word, separators, lowest)
        start, stop, fault = at, at + length, 0
        byte = data[np.uint64(stop)]
        if length < 8 and (byte == separator) | (byte == _LF) | (byte == _CR):
            key, at = _low_bytes(word, length), stop
        else:
            start, stop, at, fault = _read_name(data, at, separator)
            key, byte = _key(data, start, stop), data[at]
        if fault:
            while data[at] != _LF and data[at] != _CR:
                at += 1
            bad[bad_lines, 0], bad[bad_lines, 1] = line, fault
            bad_lines, items, byte = bad_lines + 1, offsets[baskets], data[at]
        elif stop > start:
            slot = _first_slot(key, slots)
            while slots[slot, 0] != key or key & _LONG:
                if slots[slot, 0] == 0:
                    slots[slot, 0], slots[slot, 1], begin = key, names, name_offsets[names]
                    for index in range(stop - start):
                        text[begin + index] = data[start + index]
                    names += 1
                    name_offsets[names] = begin + stop - start
                    break
                if slots[slot, 0] == key:
                    known = np.int64(slots[slot, 1] & _LOW_HALF)
                    begin, end = name_offsets[known], name_offsets[known + 1]
                    if _spells(text, begin, end, data, start, stop):
                        break
                slot = (slot + np.uint64(1)) & np.uint64(len(slots) - 1)
            entry = slots[slot, 1]
            codes[np.uint64(items)] = entry & _LOW_HALF
            slots[slot, 1] = entry & _LOW_HALF | np.uint64(line + 1 << 32)
            items += slots[slot, 1] != entry
        at += 1
        if (byte == _LF) | (byte == _CR):
            baskets += items > offsets[np.uint64(baskets)]
            offsets[np.uint64(baskets)], line = items, origin + at
    for index, value in enumerate((baskets, items, names, bad_lines, at, line)):
        state[index] = value
    return at > size
