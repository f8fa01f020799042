"""A sequence of sets of item ids in two flat arrays: the shape of baskets and of itemsets."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np
from numpy.typing import NDArray

Array = NDArray


@dataclass(frozen=True, slots=True)
class Sets:
    """Set `i` is `items[offsets[i]:offsets[i + 1]]`, without repeats.

    `offsets` is int64 and need not start at 0; `items` is int32. Both are writable and
    contiguous, so that each kernel is compiled once. An itemset's ids are sorted; a basket's
    need not be.
    """

    offsets: Array
    items: Array

    @staticmethod
    def from_sizes(sizes: Array, items: Array) -> Sets:
        offsets = np.zeros(len(sizes) + 1, np.int64)
        np.cumsum(sizes, out=offsets[1:])
        return Sets(offsets, np.require(items, np.int32, ["C", "W"]))

    @staticmethod
    def of(sets: Iterable[Sequence[int]] = ()) -> Sets:
        sets = list(sets)
        sizes = np.fromiter(map(len, sets), np.int64, len(sets))
        return Sets.from_sizes(sizes, np.fromiter(chain.from_iterable(sets), np.int32))

    @staticmethod
    def concat(parts: Sequence[Sets]) -> Sets:
        parts = [part for part in parts if len(part)]
        if len(parts) < 2:
            return parts[0] if parts else Sets.of()
        sizes = np.concatenate([part.sizes for part in parts])
        return Sets.from_sizes(sizes, np.concatenate([part.flat for part in parts]))

    def __len__(self) -> int:
        return len(self.offsets) - 1

    @property
    def sizes(self) -> Array:
        return self.offsets[1:] - self.offsets[:-1]

    @property
    def flat(self) -> Array:
        """Every item of every set, in order."""
        return self.items[self.offsets[0] : self.offsets[-1]]

    def slice(self, start: int, stop: int) -> Sets:
        """Sets `start` up to `stop`, sharing this one's memory."""
        return Sets(self.offsets[start : stop + 1], self.items)

    def take(self, rows: Array) -> Sets:
        """The sets at these indices, or where this mask is true."""
        starts = self.offsets[:-1][rows]
        sizes = self.offsets[1:][rows] - starts
        shifts = np.repeat(starts - (np.cumsum(sizes) - sizes), sizes)
        return Sets.from_sizes(sizes, self.items[shifts + np.arange(len(shifts))])

    def keep_items(self, keep: Array) -> Sets:
        """The same number of sets, with only the entries of `flat` where `keep` is true."""
        before = np.concatenate(([0], np.cumsum(keep)))
        return Sets(before[self.offsets - self.offsets[0]], self.flat[keep])

    def renumbered(self, new_ids: Array, *, in_place: bool = False) -> Sets:
        """Each item `i` replaced with `new_ids[i]`."""
        flat = self.flat
        items = flat if in_place else np.empty(len(flat), np.int32)
        for start in range(0, len(flat), 1 << 15):  # `take` widens its indices; keep that in cache
            part = slice(start, start + (1 << 15))
            new_ids.astype(np.int32, copy=False).take(flat[part], out=items[part], mode="wrap")
        return Sets(self.offsets - self.offsets[0], items)

    @property
    def owners(self) -> Array:
        """For each entry of `flat`, the index of its set."""
        return np.repeat(np.arange(len(self)), self.sizes)

    def by_name(self, names: Sequence[str]) -> tuple[list[str], Sets]:
        """The names in use, sorted, and the sets numbered and sorted in that order."""
        used = sorted(np.flatnonzero(np.bincount(self.flat)).tolist(), key=names.__getitem__)
        ranks = np.zeros(max(used, default=0) + 1, np.int32)
        ranks[used] = np.arange(len(used))
        # One sort of a single key is several times as fast as a sort by owner and then by id.
        keys = np.sort(self.owners << 32 | ranks[self.flat])
        return [names[item] for item in used], Sets.from_sizes(self.sizes, keys.astype(np.int32))

    def to_lists(self) -> list[list[int]]:
        flat, ends = self.flat.tolist(), (self.offsets - self.offsets[0]).tolist()
        return [flat[ends[i] : ends[i + 1]] for i in range(len(self))]
