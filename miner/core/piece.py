"""Baskets that have their place in the stream, as monitors count them."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from miner.core.sets import Array, Sets


class Piece(NamedTuple):
    """Some baskets in order of position. Each array is int64, with an entry a basket.

    A correction is two entries at one position: the basket's old *form*, and its new one.
    """

    baskets: Sets
    t: Array
    #: The stream's position when this form came: `t - 1`, unless it is a corrected form.
    arrived_after: Array
    #: Microseconds since 1970; 0 for a basket without a time.
    instants: Array
    #: 1 for a form that counts, and -1 for one that is retracted.
    signs: Array

    @staticmethod
    def of(baskets: Sets, after: int = 0, instants: Array | None = None) -> Piece:
        """Baskets that arrived one after another, from position `after + 1` on."""
        before = np.arange(after, after + len(baskets))
        instants = np.zeros_like(before) if instants is None else instants
        return Piece(baskets, before + 1, before, instants, np.ones_like(before))

    @staticmethod
    def concat(parts: Sequence[Piece]) -> Piece:
        parts = [part for part in parts if len(part.t)] or [Piece.of(Sets.of())]
        if len(parts) == 1:
            return parts[0]
        baskets, *columns = zip(*parts, strict=True)
        return Piece(Sets.concat(baskets), *map(np.concatenate, columns))

    def slice(self, start: int, stop: int) -> Piece:
        return Piece(self.baskets.slice(start, stop), *(column[start:stop] for column in self[1:]))

    def take(self, rows: Array) -> Piece:
        """The baskets at these indices, or where this mask is true."""
        if rows.dtype == bool and rows.all():
            return self
        return Piece(self.baskets.take(rows), *(column[rows] for column in self[1:]))

    def sorted(self) -> Piece:
        """In order of position, and otherwise as they stand."""
        in_order = (self.t[1:] >= self.t[:-1]).all()
        return self if in_order else self.take(np.argsort(self.t, kind="stable"))
