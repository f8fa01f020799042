"""Which patterns have a record: admission a block at a time, pruning by credit, and the budget."""

from collections.abc import Iterator
from functools import partial
from typing import Any, ClassVar, Generic, TypeVar

import numpy as np
from sqlalchemy import Table

from miner.core import parallel
from miner.core.sets import Array, Sets
from miner.kernels import bitmaps, eclat, lookup
from miner.kernels.bitmaps import Tile
from miner.monitors.base import Monitor
from miner.monitors.blocks import Blocks
from miner.monitors.records import Records

NO_CUTS = np.empty(0, np.int64)
_SHORTEST_AHEAD, _MOST_AHEAD = 2000, 1_000_000  # baskets, mined on other cores
R = TypeVar("R", bound=Records)


class BlockMonitor(Monitor, Generic[R]):
    """A pattern gets a record when its count in a block passes the allowance θ.

    Each block's end adds its count less θ to the record's credit. The record ends when the credit
    is gone: no recent run of blocks held the pattern above θ a block, which is all that is assumed
    of a pattern without a record. Credit is capped, so that old glory fades, and a record
    outlives the window's last block at which the cap took some away.
    """

    #: Whether leaving baskets can be read, and so are subtracted from `Records.in_window`.
    keeps_window: ClassVar[bool]
    #: The class of its records, and the table that holds them.
    kind: type[R]
    table: ClassVar[Table]
    records: R

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self.blocks = Blocks.plan(self.settings)

    def load(self) -> None:
        own = self.table.select().where(self.table.c.monitor == self.id).order_by("id")
        self.records = self.kind.from_table(self.db.arrow(own), self.t)

    def occurred(self, records: R, tile: Tile) -> None:
        """Told of the occurrences in a tile; those after `records.seen` are news."""

    def reset(self) -> None:
        self.records = self.kind.new(Sets.of(), 0, 0)
        self.state = {"start": self.t, "next_id": self.state.get("next_id", 0), "cut": None}

    def pinned_items(self) -> Array:
        return self.records.itemsets.flat

    def take_ids(self, count: int) -> int:
        """The first of `count` ids that no record has had."""
        self.state["next_id"] += count
        return self.state["next_id"] - count

    def block_start(self, t: int) -> int:
        """The position before the block that is open at `t`."""
        return max(self.blocks.start(t), self.state["start"])

    def mined_blocks(self, end: int) -> Iterator[tuple[int, eclat.Mined]]:
        """For each block up to `end`, the open one included: where it stops, and what passes θ."""
        length, least = self.blocks.length, self.blocks.allowance + 1
        stops = [*range(self.blocks.start(self.t) + length, end, length), end]
        starts = [self.block_start(t) for t in (self.t, *stops[:-1])]
        spans = [(start, stop, least) for start, stop in zip(starts, stops, strict=True)]
        return zip(stops, self.mine_each(spans), strict=True)

    def mined_windows(self, ends: list[int]) -> Iterator[eclat.Mined]:
        window, threshold = self.window, self.settings.threshold
        return self.mine_each([(int(window.before(t)), t, threshold(window.size(t))) for t in ends])

    def mine_window(self, t: int) -> eclat.Mined:
        return next(self.mined_windows([t]))

    def mine_each(self, spans: list[tuple[int, int, int]]) -> Iterator[eclat.Mined]:
        """Mines each `(after, end, least count)`, on other cores where that pays."""
        limits = self.settings.max_size, self.settings.max_itemsets
        longest = max((end - after for after, end, _ in spans), default=0)
        ahead = min(len(spans) - 1, _MOST_AHEAD // longest) if longest > _SHORTEST_AHEAD else 0
        tasks = (
            partial(eclat.mine, self.window.read(after, end), least, *limits)
            for after, end, least in spans
        )
        return parallel.in_order(tasks, ahead)

    def admit(self, mined: eclat.Mined) -> None:
        """Admits what has passed θ in the open block."""
        start, budget = self.block_start(self.t), self.settings.max_itemsets
        self.add_records(mined.itemsets, start)
        if len(self.records) > budget:
            passed = lookup.find(self.records.itemsets, mined.itemsets) >= 0
            self.records = self.records.take(passed | self._has_claim())
        sizes = self.records.itemsets.sizes
        fitting = eclat.sizes_that_fit(sizes, budget)
        if fitting is not None:
            self.records = self.records.take(sizes <= fitting)
        if fitting is not None or mined.complete_to_size is not None:
            cuts = (fitting, mined.complete_to_size, self.cut_size(self.t))
            block_end = self.blocks.start(self.t) + self.blocks.length
            self.state["cut"] = [min(size for size in cuts if size is not None), block_end]

    def take_in(self, stop: int, cuts: Array = NO_CUTS) -> Array:
        """Counts `(self.t, stop]`, which lies within the open block.

        Returns what each record has counted in the windows that end at `cuts`, a column a cut.
        """
        counts, arrived = self.count(self.records, stop, cuts)
        self.records.in_block += arrived
        self.t = stop
        return counts

    def advance(self, end: int) -> None:
        for stop, mined in self.mined_blocks(end) if end > self.t else ():
            self.admit(mined)
            self.take_in(stop)
            self.close_full_block()

    def add_records(self, itemsets: Sets, since: int) -> None:
        """Starts a record after `since` for each of these itemsets that has none."""
        new = lookup.find(itemsets, self.records.itemsets) < 0
        if count := int(new.sum()):
            self.records += self.kind.new(itemsets.take(new), self.take_ids(count), since)

    def count(self, records: R, end: int, cuts: Array) -> tuple[Array, Array]:
        """Brings records up to `end`. Returns their counts at `cuts`, and what arrived."""
        cuts = np.append(cuts, end)
        counts = self._tally(records, records.seen, cuts, news=True)
        arrived = counts[:, -1].copy()
        records.seen[:] = end
        if self.keeps_window:
            befores = self.window.before(cuts)
            counts += records.in_window[:, None]
            counts -= self._tally(records, records.since, befores, news=False)
            records.in_window[:] = counts[:, -1]
            np.maximum(records.since, befores[-1], out=records.since)
        return counts[:, :-1], arrived

    def _tally(self, records: R, since: Array, cuts: Array, *, news: bool) -> Array:
        totals, end = np.zeros((len(records), len(cuts)), np.int64), int(cuts[-1])
        for after, baskets in self.window.pieces(int(since.min(initial=end)), end):
            for tile in bitmaps.tiles(records.itemsets, baskets, after):
                bitmaps.add_counts(totals, tile, since, cuts)
                if news:
                    self.occurred(records, tile)
        return totals

    def close_full_block(self) -> None:
        """Call it once on reaching a position; it does nothing within a block."""
        records, blocks = self.records, self.blocks
        if self.t % blocks.length:
            return
        before = int(self.window.before(self.t))
        records.credit += records.in_block - blocks.allowance
        records.in_block[:] = 0
        if self.settings.window is not None:
            cap = max(1, blocks.allowance * blocks.touched(0, self.t - before))
            records.capped_at[records.credit > cap] = self.t
            np.minimum(records.credit, cap, out=records.credit)
        np.maximum(records.credit, 0, out=records.credit)
        alive = self._has_claim() & self.in_reach(before)
        if not alive.all():
            self.records = records.take(alive)

    def _has_claim(self) -> Array:
        return (self.records.credit > 0) | (self.records.capped_at > self.window.before(self.t))

    def in_reach(self, before: int) -> Array:
        """Which records have an occurrence after `before`."""
        return self.records.in_window > 0

    def missed(self, before: Any, since: Any) -> Any:
        """The most occurrences after `before` that a record begun at `since` can have missed."""
        return self.blocks.allowance * self.blocks.touched(before, since)

    def thresholds(self, t: Array) -> Array:
        sizes = self.window.size(t)
        if sizes[0] == sizes[-1] and (sizes == sizes[0]).all():
            return np.full(len(t), self.settings.threshold(sizes[0]))
        return np.array([self.settings.threshold(n) for n in sizes.tolist()])

    def vouches(self, t: Any, threshold: Any) -> Any:
        """Whether no pattern without a record can be frequent at `t`, the budget aside."""
        return (self.missed(self.window.before(t), t) < threshold) & self.blocks.worthwhile

    def cut_size(self, t: int) -> int | None:
        """Larger patterns may lack a record, for the budget's sake, in the window at `t`."""
        cut = self.state["cut"]
        return cut[0] if cut and cut[1] > self.window.before(t) else None
