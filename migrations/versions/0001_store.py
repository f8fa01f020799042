"""The stream, its loads, the monitors and their records."""

from typing import Any

import sqlalchemy as sa
from alembic import op
from duckdb_sqlalchemy.datatypes import Map

revision = "0001"
down_revision = None


def _create(table_name: str, **columns: Any) -> None:
    op.create_table(table_name, *(sa.Column(name, kind) for name, kind in columns.items()))


def upgrade() -> None:
    _create(
        "_stream",
        t=sa.BigInteger,
        set_aside=sa.BigInteger,
        kept_after=sa.BigInteger,
        kept_since=sa.BigInteger,
        newest=sa.BigInteger,
        keep=sa.String,
        inputs=sa.String,
        items_in_use=sa.BigInteger,
        committed_at=sa.DateTime,
    )
    _create("_items", id=sa.Integer, name=sa.String)
    _create("_labels", item=sa.String, label=sa.String)
    _create(
        "_baskets",
        t=sa.BigInteger,
        item_ids=sa.ARRAY(sa.Integer),
        key=sa.String,
        instant=sa.BigInteger,
        time=sa.DateTime,
        attributes=Map(sa.String, sa.String),
        load=sa.BigInteger,
        aside=sa.Boolean,
        arrived_after=sa.BigInteger,
    )
    _create(
        "_loads",
        id=sa.BigInteger,
        source=sa.String,
        shape=sa.String,
        position=sa.String,
        finished=sa.Boolean,
        rows_read=sa.BigInteger,
        baskets=sa.BigInteger,
        dropped=sa.String,
        last_t=sa.BigInteger,
        started_at=sa.DateTime,
        updated_at=sa.DateTime,
    )
    _create("_bad_rows", load=sa.BigInteger, line=sa.BigInteger, cause=sa.String, text=sa.String)
    _create(
        "_monitors",
        id=sa.Integer,
        name=sa.String,
        method=sa.String,
        window=sa.String,
        min_support=sa.Double,
        error=sa.Double,
        settings=sa.String,
        state=sa.String,
        t=sa.BigInteger,
        n=sa.BigInteger,
        threshold=sa.BigInteger,
        period=sa.DateTime,
        exact=sa.Boolean,
        complete_to_size=sa.Integer,
        way=sa.String,
        partial=sa.Boolean,
        unapplied=sa.BigInteger,
    )
    _create(
        "_answers",
        monitor=sa.Integer,
        items=sa.ARRAY(sa.String),
        count=sa.BigInteger,
        count_low=sa.BigInteger,
        count_high=sa.BigInteger,
        support=sa.Double,
        window_start=sa.BigInteger,
        min_frequency=sa.Double,
    )
    _create(
        "_snapshots",
        monitor=sa.Integer,
        id=sa.BigInteger,
        t=sa.BigInteger,
        n=sa.BigInteger,
        period=sa.DateTime,
        complete_to_size=sa.Integer,
    )
    entry = {"monitor": sa.Integer} | dict.fromkeys(("snapshot", "itemset", "count"), sa.BigInteger)
    _create("_snapshot_counts", **entry)
    _create(
        "_snapshot_estimates",
        **entry,
        count_low=sa.BigInteger,
        count_high=sa.BigInteger,
        support=sa.Double,
    )
    _create("_snapshot_itemsets", monitor=sa.Integer, id=sa.BigInteger, items=sa.ARRAY(sa.String))
    _create(
        "_fcp_records",
        monitor=sa.Integer,
        id=sa.BigInteger,
        items=sa.ARRAY(sa.String),
        item_ids=sa.ARRAY(sa.Integer),
        t_s=sa.BigInteger,
        f=sa.BigInteger,
        t_e=sa.BigInteger,
        c_d=sa.BigInteger,
        tail_start=sa.BigInteger,
        tail_count=sa.BigInteger,
        since=sa.BigInteger,
        in_window=sa.BigInteger,
        in_block=sa.BigInteger,
        credit=sa.BigInteger,
        capped_at=sa.BigInteger,
        missed=sa.BigInteger,
        ended=sa.Boolean,
    )
    _create(
        "_fcp_rqueue",
        monitor=sa.Integer,
        record=sa.BigInteger,
        start=sa.BigInteger,
        last=sa.BigInteger,
        ct=sa.BigInteger,
        ac=sa.BigInteger,
        cause=sa.SmallInteger,
    )
    _create(
        "_ats_records",
        monitor=sa.Integer,
        id=sa.BigInteger,
        item_ids=sa.ARRAY(sa.Integer),
        t_s=sa.BigInteger,
        f=sa.BigInteger,
        mean=sa.BigInteger,
        rest=sa.BigInteger,
        expires=sa.BigInteger,
    )
    _create(
        "_sw_records",
        monitor=sa.Integer,
        id=sa.BigInteger,
        item_ids=sa.ARRAY(sa.Integer),
        since=sa.BigInteger,
        in_window=sa.BigInteger,
        in_block=sa.BigInteger,
        credit=sa.BigInteger,
        capped_at=sa.BigInteger,
        missed=sa.BigInteger,
    )
    _create(
        "_targets",
        monitor=sa.Integer,
        id=sa.BigInteger,
        items=sa.ARRAY(sa.String),
        item_ids=sa.ARRAY(sa.Integer),
        absent=sa.Boolean,
        at_settled=sa.BigInteger,
        at_horizon=sa.BigInteger,
        at_t=sa.BigInteger,
    )
    _create(
        "_borders", monitor=sa.Integer, target=sa.BigInteger, p=sa.BigInteger, before=sa.BigInteger
    )
    op.execute(
        "INSERT INTO _stream (t, set_aside, kept_after, inputs, items_in_use) "
        "VALUES (0, 0, 0, '{}', 0)"
    )
