"""`fcp --approximate`: no window is kept, nothing frequent is missed, and the bounds are true.

The answer does not depend on where the stream was split into commits: whatever a commit does
within a block, the block's end would have done too, or it is undone.
"""

from __future__ import annotations

from typing import Any

from miner import arrow
from miner.kernels import lookup
from miner.monitors.admission import NO_CUTS
from miner.monitors.base import Outcome
from miner.monitors.fcp import FROM_RECORDS, FROM_WINDOW, Fcp
from miner.monitors.records import Records
from miner.periods import Duration
from miner.store.kept import Need


class ApproximateFcp(Fcp):
    exact = keeps_window = False

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self.lane.reach_back = self.blocks.length

    def load(self) -> None:
        super().load()
        self._drop_borrowed()

    def retention(self) -> Need:
        """The open block; and two more while the window may be too small to vouch for."""
        lane, blocks = self.lane, self.blocks
        after, before = blocks.start(lane.end), int(lane.before(lane.end))
        if not blocks.worthwhile:
            after = before
        elif isinstance(self.settings.window, Duration) or lane.end - before <= 2 * blocks.length:
            after = min(after, max(after - 2 * blocks.length, before))
        return lane.need_after(max(after, self.state["start"]) if blocks.worthwhile else after)

    def advance(self, end: int) -> None:
        self.plan_cuts(end)
        if self.blocks.worthwhile:
            super().advance(end)
        else:
            self.restart(end)

    def write(self) -> Outcome:
        self.state["borrowed_from"] = self.state["next_id"]
        if not self.vouches(self.t, self.settings.threshold(self.lane.size(self.t))):
            return self._write_by_mining()
        self.write_records(horizon=0)  # records end only where a block does
        cut = self.cut_size(self.t)
        parameters = self.answer_parameters(cut) | {"before": int(self.lane.before(self.t))}
        self.db.run("fcp/answer_bounds", **parameters)
        if cut and self.db.rows("store/largest_answer", monitor=self.id)[0].size < cut:
            cut = None  # nothing larger can be frequent
        return Outcome(FROM_RECORDS, cut)

    def _write_by_mining(self) -> Outcome:
        """The answer's itemsets that lack a record borrow one until the next commit."""
        itemsets, counts, complete = self.mine_window(self.t)
        lacking = itemsets.take(lookup.find(itemsets, self.records.itemsets) < 0)
        before = int(self.lane.before(self.t))
        borrowed = Records.new(lacking, self.take_ids(len(lacking)), before)
        self.count(borrowed, self.t, NO_CUTS)
        self.records += borrowed
        self.write_records(horizon=0)
        self._drop_borrowed()
        names = arrow.name_lists(itemsets, self.vocabulary.names)
        incoming = arrow.table(items=names, count=counts)
        n = int(self.lane.size(self.t))
        self.db.run("store/answer_counted", monitor=self.id, n=n, incoming=incoming)
        return Outcome(FROM_WINDOW, complete)

    def _drop_borrowed(self) -> None:
        self.records = self.records.take(self.records.id < self.state["borrowed_from"])
