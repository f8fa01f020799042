"""Koh and Shin's frequency changing points: the records `(t_s, f, t_e, C_d)` and their Rqueues.

`exact` and `approximate` differ in how they reach an answer from them.
"""

from math import floor
from typing import Any

import numpy as np

from miner.core import arrow
from miner.core.sets import Array
from miner.kernels import segments
from miner.kernels.bitmaps import Tile
from miner.kernels.segments import NEVER, Cutting, Tails
from miner.monitors.admission import BlockMonitor
from miner.monitors.records import Records
from miner.store import schema

_MOST_SEGMENTS = 1_000_000  # held in memory


class FcpRecords(Records):
    """`t_s`, `f` and `C_d` are not here: SQL works them out from the Rqueue and the tail."""

    #: The last occurrence.
    t_e: Array
    #: The first occurrence in the open segment, and how many it holds.
    tail_start: Array
    tail_count: Array

    @property
    def tails(self) -> Tails:
        return Tails(self.id, self.t_e, self.tail_start, self.tail_count)


class Fcp(BlockMonitor[FcpRecords]):
    kind, table = FcpRecords, schema.fcp_records

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self._closed: list[Array] = []
        self._unwritten = 0
        self._cutting = Cutting(1, 1, 1, 1, 0, False)

    def in_reach(self, before: int) -> Array:
        return self.records.t_e > before

    def plan_cuts(self, end: int) -> None:
        """Settles how segments are cut on the way to `end`, where they will be written."""
        blocks, window = self.blocks, self.settings.window
        width = window if isinstance(window, int) else int(self.window.size(end))
        least = max(8 if self.exact else 1, floor(blocks.error * width / 100))
        if window is None:
            least = NEVER  # nothing would ever expire
        gap = min(blocks.support.denominator // blocks.support.numerator, NEVER)
        expired = int(self.window.before(end))
        self._cutting = Cutting(gap, least, 8 * least, blocks.length, expired, self.exact)

    def occurred(self, records: FcpRecords, tile: Tile) -> None:
        cutting = self._cutting
        if self.exact and (least := len(self.records) // 250) > cutting.least:
            # Exact counts do not hang on the cuts, so a great many records get fewer rows each.
            cutting = cutting._replace(least=least, most=8 * least)
        period_ends = self.window.period_ends(int(self.window.before(tile.after)), tile.end)
        closed = segments.append(records.tails, tile, records.seen, cutting, period_ends)
        if len(closed):
            self._closed.append(closed)
            self._unwritten += len(closed)
            if self._unwritten > _MOST_SEGMENTS:
                self._write_segments()

    def _write_segments(self) -> None:
        if self._closed:
            columns = dict(zip(segments.COLUMNS, np.concatenate(self._closed).T, strict=True))
            self.db.insert(schema.fcp_rqueue, arrow.table(**columns), monitor=self.id)
        self._closed, self._unwritten = [], 0

    def write_records(self, horizon: int) -> None:
        """Stores the records; SQL then prunes, expires and adjusts them.

        A record that has not occurred after `horizon` ends.
        """
        db, records, before = self.db, self.records, int(self.window.before(self.t))
        self._write_segments()
        incoming = arrow.table(
            items=arrow.name_lists(records.itemsets, self.vocabulary.names),
            item_ids=records.itemsets,
            missed=self.missed(before, records.since),
            **records.columns(self.table),
        )
        db.run("fcp/merge_records", monitor=self.id, incoming=incoming)
        pruned = db.arrow("fcp/prune_records", monitor=self.id, horizon=horizon)
        if len(pruned):
            self.records = records.take(~np.isin(records.id, arrow.to_numpy(pruned["id"])))
        db.run("fcp/prune_rqueue", monitor=self.id)
        db.run("fcp/expire_rqueue", monitor=self.id, before=before)
        db.run("fcp/adjust_start", monitor=self.id)

    def answer_parameters(self, complete_to_size: int | None) -> dict[str, int]:
        n = int(self.window.size(self.t))
        return {
            "monitor": self.id,
            "n": n,
            "threshold": self.settings.threshold(n),
            "largest": NEVER if complete_to_size is None else complete_to_size,
        }
