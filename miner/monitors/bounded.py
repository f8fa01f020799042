"""What the methods that answer with bounds share."""

from typing import Any

from miner.core import arrow
from miner.kernels.eclat import Mined
from miner.kernels.segments import NEVER
from miner.monitors.admission import BlockMonitor, R
from miner.monitors.base import FROM_RECORDS, FROM_WINDOW, Outcome
from miner.monitors.windows.base import Extent


class Bounded(BlockMonitor[R]):
    """Answers from its records where they vouch. Elsewhere the window must have been kept."""

    exact = False

    def advance(self, target: Extent) -> None:
        if not self.blocks.worthwhile:
            self.extent = target
            self.reset()
        elif target.t > self.t or self.takes_changes:
            super().advance(target)
        else:
            self.extent = target

    def answer_from_records(self, query: str, **parameters: Any) -> Outcome:
        cut, n = self.cut_size(), self.extent.n
        parameters |= {
            "threshold": self.settings.threshold(n),
            "largest": NEVER if cut is None else cut,
        }
        self.db.run(query, monitor=self.id, n=n, **parameters)
        if cut and self.db.rows("store/largest_answer", monitor=self.id)[0].size < cut:
            cut = None  # nothing larger can be frequent
        return Outcome(FROM_RECORDS, cut)

    def answer_by_mining(self, mined: Mined) -> Outcome:
        names = arrow.name_lists(mined.itemsets, self.vocabulary.names)
        incoming, n = arrow.table(items=names, count=mined.counts), self.extent.n
        self.db.run("store/answer_counted", monitor=self.id, n=n, incoming=incoming)
        return Outcome(FROM_WINDOW, mined.complete_to_size)
