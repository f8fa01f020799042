"""`ats`: Koh and Shin's average time stamps as printed, with their arithmetic corrected.

It can miss a frequent itemset, and its estimates have no bounds.
"""

from __future__ import annotations

from miner.core import arrow
from miner.core.sets import Array
from miner.kernels import stamps
from miner.kernels.bitmaps import Tile
from miner.kernels.stamps import Stamps
from miner.monitors import tables
from miner.monitors.paper.base import Published
from miner.monitors.records import Records
from miner.store import schema

#: In memory the stamps take the columns that `Records` has for segments and for a kept window.
_HELD_IN = {
    "t_s": "tail_start",
    "f": "tail_count",
    "mean": "since",
    "rest": "in_window",
    "expires": "t_e",
}


def _stamps(records: Records) -> Stamps:
    return Stamps(**{name: getattr(records, column) for name, column in _HELD_IN.items()})


class Ats(Published):
    def load(self) -> None:
        self.records = tables.read_records(self, schema.ats_records, _HELD_IN)

    def occurred(self, records: Records, tile: Tile) -> None:
        stamps.append(_stamps(records), tile, records.seen, self.width)

    def lives(self) -> tuple[Array, Array, Array]:
        held = _stamps(self.records)
        return held.t_s, held.f, held.expires

    def store_records(self) -> None:
        records = self.records
        rows = arrow.table(id=records.id, item_ids=records.itemsets, **_stamps(records)._asdict())
        self.db.run("ats/merge_records", monitor=self.id, incoming=rows)
