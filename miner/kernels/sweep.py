"""Mines many overlapping windows of one run of baskets, reading each basket about once.

Each block is mined for what passes the allowance, which gives the candidates of the windows that
touch it. A candidate's count in a window is the difference of two running counts.
"""

from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

import numpy as np

from miner.core import parallel
from miner.core.sets import Array, Sets
from miner.kernels import eclat, occurrences
from miner.kernels.partitioned import Excess

_RUN = 250_000  # baskets whose windows share their candidates, or else this many windows' worth:
_RUN_WINDOWS = 4
_MOST_CELLS = 400_000  # candidates times windows, counted in one step
_PIECE = 65_536
_AHEAD = 2


class Windows(NamedTuple):
    """Window `i` is the baskets `(befores[i], ends[i]]`. Neither of those falls."""

    befores: Array
    ends: Array
    thresholds: Array

    def take(self, rows: Array) -> "Windows":
        return Windows(*(column[rows] for column in self))


class Counted(NamedTuple):
    #: The indices of some windows, and a count for each itemset in each of those.
    windows: Array
    itemsets: Sets
    counts: Array


class Sweep(NamedTuple):
    #: Gives the baskets `(after, end]`.
    read: Callable[[int, int], Sets]
    block: int
    allowance: int
    max_size: int | None
    budget: int

    def counted(self, windows: Windows) -> Iterator[Counted]:
        """All frequent itemsets, among others, of the windows for which the blocks can vouch.

        The others are left out: they are too short for the allowance, or pass the budget.
        """
        first, last = windows.befores // self.block, -(-windows.ends // self.block)
        slack = windows.thresholds - self.allowance * (last - first)
        left, mined = np.flatnonzero(slack > 0), dict[int, eclat.Mined]()
        while len(left):
            start, width = windows.ends[left[0]], (windows.ends - windows.befores)[left[0]]
            run, left = np.split(
                left, [windows.ends[left].searchsorted(start + max(_RUN, _RUN_WINDOWS * width))]
            )
            touched = np.zeros(last[run[-1]] - first[run[0]] + 1, np.int64)
            np.add.at(touched, first[run] - first[run[0]], 1)
            np.add.at(touched, last[run] - first[run[0]], -1)
            blocks = first[run[0]] + np.flatnonzero(np.cumsum(touched))
            mined = self._mined(blocks.tolist(), mined, windows)
            cuts = [one.complete_to_size for one in mined.values()]
            cut = min((size for size in cuts if size is not None), default=None)
            itemsets, excess = Excess.total(
                [Excess(one.itemsets, one.counts - self.allowance) for one in mined.values()]
            )
            wanted = (excess >= slack[run].min()) & (cut is None or itemsets.sizes <= cut)
            yield from self._count(itemsets.take(wanted), cut, windows, run)

    def _mined(
        self, blocks: list[int], known: dict[int, eclat.Mined], windows: Windows
    ) -> dict[int, eclat.Mined]:
        def task(block: int) -> Callable[[], eclat.Mined]:
            after = max(block * self.block, windows.befores[0])
            baskets = self.read(after, min((block + 1) * self.block, windows.ends[-1]))
            return partial(eclat.mine, baskets, self.allowance + 1, self.max_size, self.budget)

        new = [block for block in blocks if block not in known]
        known = known | dict(zip(new, parallel.in_order(map(task, new), _AHEAD), strict=True))
        return {block: known[block] for block in blocks}

    def _count(
        self, itemsets: Sets, cut: int | None, windows: Windows, run: Array
    ) -> Iterator[Counted]:
        for rows in np.array_split(run, min(1 + len(run) * len(itemsets) // _MOST_CELLS, len(run))):
            befores, ends, thresholds = windows.take(rows)
            cuts = np.unique(np.concatenate((befores, ends)))
            running = self._running_counts(itemsets, cuts)
            counts = running[:, cuts.searchsorted(ends)] - running[:, cuts.searchsorted(befores)]
            frequent = counts >= thresholds
            whole = frequent.sum(axis=0) <= self.budget
            if cut is not None:  # larger itemsets can be frequent only if some of that size are
                whole &= ~frequent[itemsets.sizes == cut].any(axis=0) & (cut > 0)
            yield Counted(rows[whole], itemsets, counts[:, whole])

    def _running_counts(self, itemsets: Sets, cuts: Array) -> Array:
        """Each itemset's count from the first cut up to each cut."""
        starts = np.arange(cuts[0], cuts[-1], _PIECE).tolist()
        edges = cuts.searchsorted([*starts, cuts[-1]], "right").tolist()
        stops = [*starts[1:], int(cuts[-1])]

        def task(index: int) -> Callable[[], Array]:
            own = np.append(cuts[edges[index] : edges[index + 1]], stops[index]) - starts[index]
            baskets = self.read(starts[index], stops[index])
            return partial(occurrences.count_up_to, itemsets, baskets, own)

        running = np.zeros((len(itemsets), len(cuts)), np.int64)
        total = np.zeros((len(itemsets), 1), np.int64)
        for index, counts in enumerate(parallel.in_order(map(task, range(len(starts))), _AHEAD)):
            counts += total
            running[:, edges[index] : edges[index + 1]], total = counts[:, :-1], counts[:, -1:]
        return running
