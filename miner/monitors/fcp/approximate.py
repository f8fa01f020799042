"""`fcp --approximate`: no window is kept, nothing frequent is missed, and the bounds are true.

The answer does not depend on where the stream was split into commits: whatever a commit does
within a block, the block's end would have done too, or it is undone.
"""

from typing import Any

from miner.core.periods import Duration
from miner.kernels import lookup
from miner.monitors.admission import NO_CUTS
from miner.monitors.base import Outcome
from miner.monitors.bounded import Bounded
from miner.monitors.fcp.base import Fcp, FcpRecords
from miner.store.baskets import Retention


class ApproximateFcp(Bounded[FcpRecords], Fcp):
    keeps_window = False

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self.window.reach_back = self.blocks.length

    def load(self) -> None:
        super().load()
        self._drop_borrowed()

    def retention(self) -> Retention:
        """The open block; and two more while the window may be too small to vouch for."""
        window, blocks = self.window, self.blocks
        after, before = blocks.start(window.end), int(window.before(window.end))
        if not blocks.worthwhile:
            after = before
        elif isinstance(self.settings.window, Duration) or window.end - before <= 2 * blocks.length:
            after = min(after, max(after - 2 * blocks.length, before))
        return window.retain_after(max(after, self.state["start"]) if blocks.worthwhile else after)

    def advance(self, end: int) -> None:
        self.plan_cuts(end)
        super().advance(end)

    def write(self) -> Outcome:
        self.state["borrowed_from"] = self.state["next_id"]
        before = int(self.window.before(self.t))
        if self.can_vouch():
            self.write_records(horizon=0)  # records end only where a block does
            return self.answer_from_records("fcp/answer_bounds", before=before)
        # The answer's itemsets that lack a record borrow one until the next commit.
        mined = self.mine_window(self.t)
        lacking = mined.itemsets.take(lookup.find(mined.itemsets, self.records.itemsets) < 0)
        borrowed = self.kind.new(lacking, self.take_ids(len(lacking)), before)
        self.count(borrowed, self.t, NO_CUTS)
        self.records += borrowed
        self.write_records(horizon=0)
        self._drop_borrowed()
        return self.answer_by_mining(mined)

    def _drop_borrowed(self) -> None:
        self.records = self.records.take(self.records.id < self.state["borrowed_from"])
