"""Which patterns have a record: admission a block at a time, pruning by credit, and the budget."""

from abc import abstractmethod
from collections.abc import Iterator
from functools import partial
from itertools import chain, pairwise, repeat
from typing import Any, ClassVar, Generic, TypeVar

import numpy as np
from sqlalchemy import Table

from miner.core import parallel
from miner.core.piece import Piece
from miner.core.sets import Array, Sets
from miner.kernels import eclat, lookup, partitioned
from miner.kernels.eclat import Mined
from miner.monitors.base import Monitor
from miner.monitors.blocks import Blocks
from miner.monitors.records import Records
from miner.monitors.windows.base import Extent

_SHORTEST_AHEAD, _MOST_AHEAD = 2000, 750_000  # baskets, mined on other cores
R = TypeVar("R", bound=Records)


class BlockMonitor(Monitor, Generic[R]):
    """A pattern gets a record when its count in a block passes the allowance θ.

    Each block's end adds its count less θ to the record's credit. The record ends when the credit
    is gone: no recent run of blocks held the pattern above θ a block, which is all that is assumed
    of a pattern without a record. Credit is capped, so that old glory fades, and a record
    outlives the window's last block at which the cap took some away.
    """

    #: The class of its records, and the table that holds them.
    kind: type[R]
    table: ClassVar[Table]
    records: R

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self.blocks = self.plan_blocks()
        self.window.block = self.blocks.length

    def plan_blocks(self) -> Blocks:
        return Blocks.plan(self.settings)

    def load(self) -> None:
        names = [name for name in ("item_ids", *self.kind.FIELDS) if name in self.table.c]
        own = self.table.select().with_only_columns(*self.table.c[tuple(names)])
        rows = self.db.arrow(own.where(self.table.c.monitor == self.id).order_by("id"))
        self.records = self.kind.from_table(rows)

    @abstractmethod
    def count(self, records: R, piece: Piece) -> None:
        """Counts the occurrences in a piece, and adds those that arrived to `in_block`."""

    def correct(self, forms: Piece) -> None:
        self.count(self.records, forms)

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
        return max(self.window.block_end(self.window.blocks_ended(t)), self.state["start"])

    def open_block(self, stop: int, extent: Extent) -> Piece:
        """The open block up to `stop`, with the earlier baskets that were corrected during it."""
        start, window = self.block_start(self.t), self.window
        corrected = window.corrected(start, self.extent)
        return Piece.concat([corrected, window.read(start, stop, extent)])

    def advance(self, target: Extent) -> None:
        begun = self.extent  # after a restart, the windows on the way reach further back than this
        for stop, block, mined in self._mined_blocks(target):
            counted, start = int(block.t.searchsorted(self.t, "right")), self.t
            new = self.admit(mined, stop)
            if len(new):
                # After a restart, forms may have arrived since a block began and lie before it.
                past = block.slice(0, counted) if counted else self.window.corrected(start, begun)
                self.count(new, past)
                self.records += new
            self.count(self.records, block.slice(counted, len(block.t)))
            self.move_to(target if stop == target.t else self.window.at(stop))
            if stop > start and self.block_start(stop) == stop:
                self.close_block()

    def move_to(self, extent: Extent) -> None:
        self.extent = extent

    def _mined_blocks(self, target: Extent) -> Iterator[tuple[int, Piece, Mined]]:
        """For each block up to the target, the open one included: where it stops, its baskets,
        and what passes θ in it. Later blocks are mined meanwhile on other cores, where that pays.
        """
        window, least, length = self.window, self.blocks.allowance + 1, self.blocks.length
        ended = range(window.blocks_ended(self.t) + 1, window.blocks_ended(target.t - 1) + 1)
        stops = [*map(window.block_end, ended), target.t]
        limits = self.settings.max_size, self.settings.max_itemsets

        def mine(stop: int, block: Piece) -> tuple[int, Piece, Mined]:
            return stop, block, eclat.mine(block.baskets, least, *limits)

        later = (window.read(after, stop, target) for after, stop in pairwise(stops))
        blocks = chain([self.open_block(stops[0], target)], later)
        ahead = min(len(stops) - 1, _MOST_AHEAD // length) if length > _SHORTEST_AHEAD else 0
        return parallel.in_order(map(partial, repeat(mine), stops, blocks), ahead)

    def mine_window(self, extent: Extent | None = None) -> Mined:
        settings, extent = self.settings, extent or self.extent
        limits = settings.threshold(extent.n), settings.max_size, settings.max_itemsets
        return partitioned.mine(partial(self.window.baskets, extent), extent.n, *limits)

    def admit(self, mined: Mined, stop: int) -> R:
        """New records for what has passed θ in the open block. They may push larger ones out."""
        records, budget = self.records, self.settings.max_itemsets
        found = lookup.find(mined.itemsets, records.itemsets)
        new, keep = mined.itemsets.take(found < 0), np.ones(len(records), bool)
        if len(records) + len(new) > budget:
            keep = self.has_claim()
            keep[found[found >= 0]] = True
        sizes, spared = records.itemsets.sizes, self.spared()
        fitting = eclat.sizes_that_fit(np.append(sizes[keep & ~spared], new.sizes), budget)
        if fitting is not None:
            keep, new = keep & (sizes <= fitting), new.take(new.sizes <= fitting)
        if not (keep | spared).all():
            self.records = records.take(keep | spared)
        if fitting is not None or mined.complete_to_size is not None:
            cuts = (fitting, mined.complete_to_size, self.cut_size())
            is_open = self.block_start(stop) < stop or stop == self.t
            self.state["cut"] = [min(size for size in cuts if size is not None), stop + is_open]
        return self.new_records(new, self.block_start(self.t))

    def new_records(self, itemsets: Sets, since: int) -> R:
        return self.kind.new(itemsets, self.take_ids(len(itemsets)), since)

    def close_block(self) -> None:
        records, allowance, before = self.records, self.blocks.allowance, self.extent.before
        records.credit += records.in_block - allowance
        records.in_block[:] = 0
        if self.settings.window is not None:
            cap = max(1, allowance * self.window.blocks_touched(before, self.t))
            records.capped_at[records.credit > cap] = self.t
            np.minimum(records.credit, cap, out=records.credit)
        np.maximum(records.credit, 0, out=records.credit)
        alive = (self.has_claim() & self.in_reach()) | self.spared()
        if not alive.all():
            self.records = records.take(alive)

    def has_claim(self) -> Array:
        return (self.records.credit > 0) | (self.records.capped_at > self.extent.before)

    def in_reach(self) -> Array:
        """Which records may have an occurrence in the window."""
        return np.ones(len(self.records), bool)

    def spared(self) -> Array:
        """Which records stay whatever their credit and the budget say."""
        return np.zeros(len(self.records), bool)

    def missed(self, since: Any) -> Any:
        """The most occurrences in the window that a record begun at `since` can have missed."""
        return self.blocks.allowance * self.window.blocks_touched(self.extent.before, since)

    def vouches(self) -> bool:
        """Whether no pattern without a record can be frequent, the budget aside."""
        # Baskets that were corrected just now are in the block of the next position.
        reach = self.t + (self.takes_changes and self.window.corrected_at == self.t)
        threshold = self.settings.threshold(self.extent.n)
        return self.blocks.worthwhile and bool(self.missed(reach) < threshold)

    def cut_size(self) -> int | None:
        """Larger patterns may lack a record, for the budget's sake."""
        cut = self.state["cut"]
        return cut[0] if cut and cut[1] > self.extent.before else None
