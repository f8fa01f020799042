"""A column of a table as text. Whatever is worked out from it is worked out once a value."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from miner.core import arrow
from miner.core.sets import Array

_BLANKS = " \t\r\n\v\f\xa0\u2007\u202f\u3000\ufeff"


class Column(NamedTuple):
    """Row `i` holds `values[codes[i]]`. Values are distinct and trimmed; a missing one is empty."""

    codes: Array
    values: pa.Array

    @staticmethod
    def of(cells: pa.Array) -> Column:
        """From any type that has a spelling. The float 17850.0 is spelled 17850."""
        if pa.types.is_null(cells.type) or not len(cells):
            return Column(np.zeros(len(cells), np.int32), arrow.strings([""]))
        if pa.types.is_string_view(cells.type):
            cells = cells.cast(pa.large_string())
        if pa.types.is_dictionary(cells.type):
            named = Column.of(
                pa.concat_arrays([cells.dictionary, pa.nulls(1, cells.type.value_type)])
            )
            indices = cells.indices.cast(pa.int64()).fill_null(len(cells.dictionary))
            return named.take(arrow.to_numpy(indices))
        codes, raw = _encode(cells)
        text = _spelled(raw)
        values = text if pa.types.is_primitive(raw.type) else pc.utf8_trim(text, _BLANKS)
        if raw.null_count or values.null_count or not values.equals(text):
            merged, values = _encode(values.fill_null(""))
            codes = merged[codes]
        return Column(codes, values)

    @staticmethod
    def joined(columns: Sequence[Column], mark: str) -> Column:
        whole = columns[0]
        for column in columns[1:]:
            count = len(column.values)
            codes, pairs = _encode(arrow.array(whole.codes.astype(np.int64) * count + column.codes))
            left, right = map(arrow.array, np.divmod(arrow.to_numpy(pairs), count))
            sides = whole.values.take(left), column.values.take(right)
            whole = Column(codes, pc.binary_join_element_wise(*sides, arrow.strings([mark])[0]))
        return whole

    def take(self, rows: Array) -> Column:
        return Column(self.codes[rows], self.values)

    def replaced(self, pattern: str, replacement: str) -> Column:
        return Column(self.codes, pc.replace_substring_regex(self.values, pattern, replacement))

    def cells(self) -> pa.Array:
        return self.values.take(arrow.array(self.codes))

    def text(self, row: int) -> str:
        return self.values[int(self.codes[row])].as_py()

    @property
    def empty(self) -> Array:
        empty = arrow.to_numpy(pc.binary_length(self.values)) == 0
        return empty[self.codes] if empty.any() else np.zeros(len(self.codes), bool)


def is_list(kind: pa.DataType) -> bool:
    return isinstance(kind, pa.ListType | pa.LargeListType | pa.FixedSizeListType)


def elements(cells: pa.Array) -> tuple[Array, Column]:
    """How many values each row has, and all of them in order. Only a list has other than one."""
    if not is_list(cells.type):
        return np.ones(len(cells), np.int64), Column.of(cells)
    sizes = arrow.to_numpy(pc.list_value_length(cells).fill_null(0))
    return sizes.astype(np.int64), Column.of(cells.flatten())


def _encode(cells: pa.Array) -> tuple[Array, pa.Array]:
    """Ids and times come in runs, and comparing neighbours is far cheaper than hashing."""
    probe = cells[:200]
    if len(cells) > 2000 and not cells.null_count and cells.type != pa.bool_():  # noqa: SIM102
        if arrow.to_numpy(pc.equal(probe[1:], probe[:-1])).mean() > 0.6:
            heads = np.append(True, arrow.to_numpy(pc.not_equal(cells[1:], cells[:-1])))
            firsts = cells.filter(arrow.array(heads))
            runs = np.diff(np.flatnonzero(heads), append=len(cells))
            if arrow.to_numpy(pc.less(firsts[:-1], firsts[1:])).all():  # so they are distinct
                return np.repeat(np.arange(len(firsts), dtype=np.int32), runs), firsts
            encoded = firsts.dictionary_encode()
            return np.repeat(arrow.to_numpy(encoded.indices), runs), encoded.dictionary
    encoded = cells.dictionary_encode(null_encoding="encode")
    return arrow.to_numpy(encoded.indices), encoded.dictionary


def _spelled(values: pa.Array) -> pa.Array:
    text = values.cast(pa.large_string())
    if not pa.types.is_floating(values.type):
        return text
    # Arrow would spell a barcode that became a float as 4.006381333931e+12.
    whole = pc.and_(pc.equal(pc.floor(values), values), pc.less(pc.abs(values), 2.0**63))
    digits = pc.if_else(whole, values, None).cast(pa.int64(), safe=False).cast(pa.large_string())
    return pc.if_else(pc.is_nan(values), None, pc.coalesce(digits, text))
