"""Moves a monitor's rows between memory and a table that has a `monitor` column."""

from fractions import Fraction

import pyarrow as pa
from sqlalchemy import Table

from miner.core import arrow
from miner.core.vocabulary import Vocabulary
from miner.monitors.base import Monitor
from miner.monitors.records import Records


def replace(monitor: Monitor, table: Table, rows: pa.Table) -> None:
    monitor.db.run(table.delete().where(table.c.monitor == monitor.id))
    monitor.db.insert(table, rows, monitor=monitor.id)


def names(records: Records, vocabulary: Vocabulary) -> pa.Table:
    """Each record's `id` and `items`."""
    return arrow.table(id=records.id, items=arrow.name_lists(records.itemsets, vocabulary.names))


def as_ratio(share: Fraction, name: str = "support") -> dict[str, int]:
    """A share as two parameters of a query, to be compared without rounding."""
    return {f"{name}_above": share.numerator, f"{name}_below": share.denominator}
