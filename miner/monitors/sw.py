"""`sw`: the baseline of Koh and Shin's paper. Nothing frequent is missed, and the bounds are true.

It keeps the window, adds arriving baskets and subtracts leaving ones, and admits by lossy
counting. A count is short only by what the pattern had before its admission.
"""

from dataclasses import replace

import numpy as np

from miner.core import arrow
from miner.core.piece import Piece
from miner.core.sets import Array
from miner.kernels import occurrences
from miner.monitors import tables
from miner.monitors.base import Outcome
from miner.monitors.blocks import Blocks
from miner.monitors.bounded import Bounded
from miner.monitors.records import Records
from miner.monitors.windows.base import Extent
from miner.store import schema
from miner.store.baskets import Retention


class SwRecords(Records):
    #: How many of the counted occurrences are in the window.
    in_window: Array


class SlidingWindow(Bounded[SwRecords]):
    kind, table = SwRecords, schema.sw_records
    takes_changes = True

    def plan_blocks(self) -> Blocks:
        return Blocks.plan(replace(self.settings, approximate=True))

    def retention(self) -> Retention:
        open_block = self.window.block_end(self.window.blocks_ended(self.window.end))
        return self.window.retain_windows(1) | Retention(after=open_block)

    def count(self, records: SwRecords, piece: Piece) -> None:
        arrived = occurrences.count(records.itemsets, piece.take(piece.signs > 0).baskets)
        records.in_block += arrived
        records.in_window += arrived
        # A new record's block may be longer than the window.
        self._subtract(records, piece.take((piece.signs < 0) | (piece.t <= self.extent.left)))

    def move_to(self, extent: Extent) -> None:
        first = max(self.extent.left, self.state["start"])
        for piece in self.window.pieces(first, extent.left, extent):
            self._subtract(self.records, piece)
        self.extent = extent

    def _subtract(self, records: SwRecords, piece: Piece) -> None:
        forms, anywhere = piece._replace(signs=np.abs(piece.signs)), np.zeros_like(records.since)
        records.in_window -= occurrences.count_arrived(
            records.itemsets, forms, records.since, anywhere
        )

    def in_reach(self) -> Array:
        return self.records.in_window > 0

    def write(self) -> Outcome:
        records = self.records
        incoming = arrow.table(
            item_ids=records.itemsets,
            missed=self.missed(records.since),
            **records.columns(self.table),
        )
        self.db.run("sw/merge_records", monitor=self.id, incoming=incoming)
        if not self.vouches():
            return self.answer_by_mining(self.mine_window())
        return self.answer_from_records("sw/answer", names=tables.names(records, self.vocabulary))
