"""What the methods that answer with bounds share."""

from typing import Any

from miner.core import arrow
from miner.kernels.eclat import Mined
from miner.kernels.segments import NEVER
from miner.monitors.admission import BlockMonitor, R
from miner.monitors.base import FROM_RECORDS, FROM_WINDOW, Outcome


class Bounded(BlockMonitor[R]):
    """Answers from its records where they vouch. Elsewhere the window must have been kept."""

    exact = False

    def advance(self, end: int) -> None:
        if self.blocks.worthwhile:
            super().advance(end)
        else:
            self.restart(end)

    def can_vouch(self) -> bool:
        return bool(self.vouches(self.t, self.settings.threshold(self.window.size(self.t))))

    def answer_from_records(self, query: str, **parameters: Any) -> Outcome:
        cut, n = self.cut_size(self.t), int(self.window.size(self.t))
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
        incoming, n = arrow.table(items=names, count=mined.counts), int(self.window.size(self.t))
        self.db.run("store/answer_counted", monitor=self.id, n=n, incoming=incoming)
        return Outcome(FROM_WINDOW, mined.complete_to_size)
