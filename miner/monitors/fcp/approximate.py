"""`fcp --approximate`: no window is kept, nothing frequent is missed, and the bounds are true.

The answer does not depend on where the stream was split into commits: whatever a commit does
within a block, the block's end would have done too, or it is undone.
"""

from miner.core.sets import Array
from miner.kernels import lookup
from miner.monitors.base import Outcome
from miner.monitors.bounded import Bounded
from miner.monitors.fcp.base import Fcp, FcpRecords
from miner.monitors.windows.base import Extent
from miner.store.baskets import Retention


class ApproximateFcp(Bounded[FcpRecords], Fcp):
    def load(self) -> None:
        super().load()
        self._drop_borrowed()

    def retention(self) -> Retention:
        """The open block; and two more while the window may be too small to vouch for."""
        window, now = self.window, self.window.now
        if not self.blocks.worthwhile:
            return Retention(after=now.before)
        ended = window.blocks_ended(now.t)
        after = window.block_end(ended)
        if self.settings.period or now.t - now.before <= 2 * self.blocks.length:
            after = min(after, max(window.block_end(ended - 2), now.before))
        return Retention(after=max(after, self.state["start"]))

    def advance(self, target: Extent) -> None:
        self.plan_cuts(target)
        super().advance(target)

    def in_reach(self) -> Array:
        return self.records.t_e > self.extent.before

    def write(self) -> Outcome:
        self.state["borrowed_from"] = self.state["next_id"]
        self.adjust_start()
        if self.vouches():
            self.write_records(horizon=0)  # records end only where a block does
            return self.answer_from_records("fcp/answer_bounds", left=self.extent.left)
        # The answer's itemsets that lack a record borrow one until the next commit.
        mined, extent = self.mine_window(), self.extent
        lacking = mined.itemsets.take(lookup.find(mined.itemsets, self.records.itemsets) < 0)
        borrowed = self.new_records(lacking, extent.before)
        for piece in self.window.contents(extent):
            self.count(borrowed, self.window.remaining(piece, extent))
        self.records += borrowed
        self.write_records(horizon=0)
        self._drop_borrowed()
        return self.answer_by_mining(mined)

    def _drop_borrowed(self) -> None:
        self.records = self.records.take(self.records.id < self.state["borrowed_from"])
