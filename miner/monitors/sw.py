"""`sw`: the baseline of Koh and Shin's paper. Nothing frequent is missed, and the bounds are true.

It keeps the window, adds arriving baskets and subtracts leaving ones, and admits by lossy
counting. A count is short only by what the pattern had before its admission.
"""

from dataclasses import replace
from typing import Any

from miner.core import arrow
from miner.monitors import tables
from miner.monitors.base import Outcome
from miner.monitors.blocks import Blocks
from miner.monitors.bounded import Bounded
from miner.monitors.records import Records
from miner.store import schema
from miner.store.baskets import Retention


class SlidingWindow(Bounded[Records]):
    kind, table = Records, schema.sw_records
    keeps_window = can_rebuild = True

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self.blocks = Blocks.plan(replace(self.settings, approximate=True))

    def retention(self) -> Retention:
        return self.window.retain_windows(1) | Retention(after=self.blocks.start(self.window.end))

    def write(self) -> Outcome:
        records = self.records
        incoming = arrow.table(
            item_ids=records.itemsets,
            missed=self.missed(self.window.before(self.t), records.since),
            **records.columns(self.table),
        )
        self.db.run("sw/merge_records", monitor=self.id, incoming=incoming)
        if not self.can_vouch():
            return self.answer_by_mining(self.mine_window(self.t))
        return self.answer_from_records("sw/answer", names=tables.names(records, self.vocabulary))
