"""`ats`: Koh and Shin's average time stamps as printed, with their arithmetic corrected.

It can miss a frequent itemset, and its estimates have no bounds.
"""

from miner.core import arrow
from miner.core.piece import Piece
from miner.core.sets import Array
from miner.kernels import occurrences, stamps
from miner.kernels.stamps import Stamps
from miner.monitors.paper.base import Published
from miner.monitors.records import Records
from miner.store import schema


class AtsRecords(Records):
    """The fields are described at `Stamps`."""

    t_s: Array
    f: Array
    mean: Array
    rest: Array
    expires: Array


class Ats(Published[AtsRecords]):
    kind, table = AtsRecords, schema.ats_records

    def count(self, records: AtsRecords, piece: Piece) -> None:
        own = Stamps(records.t_s, records.f, records.mean, records.rest, records.expires)
        for tile in occurrences.tiles(records.itemsets, piece.baskets):
            stamps.append(own, tile, piece.t, self.width)

    def lives(self) -> tuple[Array, Array, Array]:
        return self.records.t_s, self.records.f, self.records.expires

    def store_records(self) -> None:
        rows = arrow.table(item_ids=self.records.itemsets, **self.records.columns(self.table))
        self.db.run("ats/merge_records", monitor=self.id, incoming=rows)
