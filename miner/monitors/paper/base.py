"""What Koh and Shin's two algorithms share: the estimate of equations 1 and 2, and pruning by it.

The paper gives a record to every subset of every transaction. Only those can last past the next
pruning point, or be in the answer, whose count in the open block makes up what equation 1's
compensation leaves of the threshold. So the block is mined for them, and their occurrences in it
are replayed. The records at each pruning point and the answer at each commit are the paper's.
"""

from abc import abstractmethod
from dataclasses import replace
from fractions import Fraction
from math import ceil, floor
from typing import Any

import numpy as np
import pyarrow as pa

from miner.core import arrow
from miner.core.sets import Array
from miner.monitors import tables
from miner.monitors.admission import BlockMonitor, R
from miner.monitors.base import FROM_RECORDS, Outcome
from miner.monitors.blocks import Blocks
from miner.monitors.windows.base import Extent
from miner.store.baskets import Retention


class Published(BlockMonitor[R]):
    exact = False

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        assert isinstance(self.settings.window, int)
        self.width = self.settings.window
        self.error = self.settings.error or self.settings.min_support / 2

    def plan_blocks(self) -> Blocks:
        return Blocks.plan(replace(self.settings, approximate=True))

    @abstractmethod
    def lives(self) -> tuple[Array, Array, Array]:
        """Each record's `t_s` and `f`, and the last start of the window that it survives."""

    @abstractmethod
    def store_records(self) -> None: ...

    def first(self) -> int:
        """Where the window starts. As in the paper, that is before 1 while it fills."""
        return self.t - self.width + 1

    def retention(self) -> Retention:
        return Retention(after=self.block_start(self.window.end))

    def advance(self, target: Extent) -> None:
        """A whole block admits what can pass ε at its end; the open one, what can pass `s` now."""
        end, pruning_point = target.t, target.t - target.t % self.blocks.length
        steps = (
            (pruning_point, self.blocks.length, self.error),
            (end, end - pruning_point, self.settings.min_support),
        )
        for stop, arrived, support in steps:
            compensation = max(floor((self.width - arrived - 1) * self.error), 0)
            least = max(ceil(support * self.width) - compensation, 1)
            self.blocks = replace(self.blocks, allowance=least - 1)
            if stop > self.t:
                super().advance(self.window.at(stop))
        self.extent = target

    def has_claim(self) -> Array:
        """Credit plays no part here."""
        return np.ones(len(self.records), bool)

    def close_block(self) -> None:
        survivors = arrow.to_numpy(self.estimates(self.error)["id"])
        self.records = self.records.take(np.isin(self.records.id, survivors))

    def write(self) -> Outcome:
        self.store_records()
        cut = self.cut_size()
        self.db.run(
            "published/answer",
            monitor=self.id,
            min_count=self.settings.min_count,
            largest=cut,
            estimates=self.estimates(self.settings.min_support),
            names=tables.names(self.records, self.vocabulary),
        )
        return Outcome(FROM_RECORDS, cut)

    def estimates(self, support: Fraction) -> pa.Table:
        """The `id`, `count` and `support` of each record whose estimate reaches `support`."""
        t_s, f, expires = self.lives()
        return self.db.arrow(
            "published/estimates",
            incoming=arrow.table(id=self.records.id, t_s=t_s, f=f, expires=expires),
            t=self.t,
            first=self.first(),
            w=self.width,
            m=self.blocks.length,
            **tables.as_ratio(self.error, "error"),
            **tables.as_ratio(support),
        )
