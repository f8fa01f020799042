"""Koh and Shin's `AppendNew_FCP`: each occurrence updates its record, in transaction order.

A record's occurrences are cut into segments. The newest, its tail, is still open; each earlier
one is a row of its Rqueue. An occurrence that is late or retracted, and does not belong to the
tail, comes out as an *adjustment* to the row of its own period and position.
"""

from typing import NamedTuple

import numpy as np

from miner.core.piece import Piece
from miner.core.sets import Array
from miner.kernels import in_place, inlined, kernel, occurrences
from miner.kernels.intrinsics import popcount, trailing_zeros

#: Why a segment was cut; `sql/views/fcp_rqueue.sql` names them. `LATE` marks an adjustment.
CHANGE, SIZE, BLOCK, PERIOD, LATE = range(5)
#: The columns of a closed segment, and of an adjustment, whose `ac` may be negative.
COLUMNS = ("record", "period", "start", "last", "ct", "ac", "cause")
_RECORD, _PERIOD, _START, _LAST, _CT, _AC, _CAUSE = range(7)
NEVER = 1 << 58


class Cutting(NamedTuple):
    """When a tail is closed. That happens at the occurrence after it, which is the row's `ct`.

    An occurrence in a later period closes any tail.
    """

    #: Occurrences more than this far apart make a frequency changing point.
    gap: int
    #: A changing point or a block's end closes only a tail that holds this many.
    least: int
    #: A tail that holds this many is closed in any case.
    most: int
    #: Blocks end at the multiples of this.
    block: int


class Fields(NamedTuple):
    """Columns of the records, changed in place. `FcpRecords` describes them."""

    id: Array
    since: Array
    in_block: Array
    t_s: Array
    f: Array
    t_e: Array
    c_d: Array
    tail_start: Array
    tail_period: Array


def append(
    fields: Fields, tile: occurrences.Tile, piece: Piece, periods: Array, cutting: Cutting
) -> Array:
    """Counts a tile of the piece. Returns the closed segments and the adjustments, a row each."""
    # Only the pages that are written to take memory.
    rows = np.empty((_occurrences(tile.bits) + 1, len(COLUMNS)), np.int64)
    places = piece.t, piece.arrived_after, periods, piece.signs
    return rows[: _append(rows, *fields, *tile[:-1], *places, *cutting)].copy()


@kernel
def _occurrences(bits: Array) -> int:
    total = 0
    for word in bits:
        total += popcount(word)
    return total


@inlined
def _write(
    rows: Array, size: int, record: int, period: int, start: int, last: int, ct: int, ac: int,
    cause: int,
) -> None:  # fmt: skip
    rows[size, _RECORD], rows[size, _PERIOD], rows[size, _START] = record, period, start
    rows[size, _LAST], rows[size, _CT], rows[size, _AC], rows[size, _CAUSE] = last, ct, ac, cause


@inlined
def _adjust(
    rows: Array, size: int, record: int, period: int, t: int, sign: int, is_newest: bool
) -> int:
    """Notes an adjustment and returns how many rows there are.

    It joins the one before if both fall to one segment: they are at one position, or this basket
    `is_newest`, past every segment of its period. So an unchanged occurrence comes to nothing.
    """
    prior = size - 1
    joins = size > 0 and rows[prior, _CAUSE] == LATE and rows[prior, _RECORD] == record
    if joins and rows[prior, _PERIOD] == period and (
        rows[prior, _START] == t or (is_newest and rows[prior, _CT])
    ):  # fmt: skip
        rows[prior, _LAST] = t
        rows[prior, _AC] += sign
        size -= rows[prior, _AC] == 0
    else:
        _write(rows, size, record, period, t, t, is_newest, sign, LATE)
        size += 1
    return size


@in_place
def _append(
    rows: Array,
    ids: Array, since: Array, in_block: Array, t_s: Array, f: Array, t_e: Array, c_d: Array,
    tail_start: Array, tail_period: Array,
    itemsets: Array, bits: Array, words_from: Array, holders: Array, holders_from: Array,
    positions: Array, arrived_after: Array, periods: Array, signs: Array,
    gap: int, least: int, most: int, block: int,
) -> int:  # fmt: skip
    size = 0
    for row in range(len(itemsets)):
        own = itemsets[row]
        first, total, last, began, period = (
            t_s[own],
            f[own],
            t_e[own],
            tail_start[own],
            tail_period[own],
        )
        held, arrived, block_end = total - c_d[own], 0, (last + block - 1) // block * block
        for word in range(words_from[row], words_from[row + 1]):
            pending, origin = bits[word], holders_from[row] + ((word - words_from[row]) << 6)
            while pending:
                basket = np.uint32(holders[np.uint64(origin + trailing_zeros(pending))])
                pending &= pending - np.uint64(1)
                t, its_period, sign = positions[basket], periods[basket], signs[basket]
                if sign < 0 and arrived_after[basket] < since[own]:
                    continue  # the record never counted this form
                if sign > 0 and (total == 0 or t < first):
                    first = t
                total, arrived = total + sign, arrived + (sign > 0)
                if sign > 0 and t > last and (its_period >= period or last == 0):
                    cause = -1
                    if its_period > period:
                        cause = PERIOD
                    elif held >= least:
                        cause = CHANGE if t - last > gap else SIZE if held >= most else -1
                        cause = BLOCK if cause < 0 and t > block_end else cause
                    if t > block_end:
                        block_end = (t + block - 1) // block * block
                    if cause >= 0 and held:
                        _write(rows, size, ids[own], period, began, last, t, held, cause)
                        size, held = size + 1, 0
                    if held == 0:
                        began = t
                    last, held, period = t, held + 1, its_period
                elif held and its_period == period and t >= began:
                    held += sign
                else:
                    is_newest = sign > 0 and arrived_after[basket] < t
                    size = _adjust(rows, size, ids[own], its_period, t, sign, is_newest)
        t_s[own], f[own], t_e[own], c_d[own] = first, total, last, total - held
        tail_start[own], tail_period[own] = began, period
        in_block[own] += arrived
    return size
