"""Loads can be taken back, ids outlive their baskets, and baskets can wait for their time."""

from typing import Any

import sqlalchemy as sa
from alembic import op
from duckdb_sqlalchemy.datatypes import Map

revision = "0003"
down_revision = "0002"

_NUMBER, _TEXT, _FLAG = sa.BigInteger, sa.String, sa.Boolean
_ITEMS, _ATTRIBUTES = sa.ARRAY(sa.Integer), Map(sa.String, sa.String)
_NEW_TABLES: dict[str, dict[str, Any]] = {
    "_versions": {
        "key": _TEXT, "load": _NUMBER, "step": _NUMBER, "item_ids": _ITEMS, "instant": _NUMBER,
        "attributes": _ATTRIBUTES, "replaces": _FLAG, "cancels": _FLAG,
    },
    "_dropped_ids": {
        "hash": _NUMBER, "t": _NUMBER, "instant": _NUMBER, "size": sa.SmallInteger, "load": _NUMBER,
    },
    "_waiting": {
        "step": _NUMBER, "place": _NUMBER, "due": _NUMBER, "early": _FLAG, "item_ids": _ITEMS,
        "key": _TEXT, "instant": _NUMBER, "time": sa.DateTime, "attributes": _ATTRIBUTES,
        "load": _NUMBER, "replaces": _FLAG,
    },
    "_passed_over": {"source": _TEXT, "cause": _TEXT, "noticed_at": sa.DateTime},
}  # fmt: skip
_NEW_COLUMNS: dict[str, dict[str, Any]] = {
    "_stream": {
        "newest_load": _NUMBER, "steps": _NUMBER, "waiting": _NUMBER, "clock": _TEXT,
        "recent": _TEXT, "undo": _TEXT, "dropped_ids": _NUMBER, "ids_since": _NUMBER,
        "traced_from": _NUMBER, "read_anew_after": _NUMBER,
    },
    "_loads": {
        "origin": _NUMBER, "command": _NUMBER, "options": _TEXT, "merged": _FLAG, "unloaded": _FLAG,
        "first_t": _NUMBER, "first_instant": _NUMBER, "last_instant": _NUMBER, "lost": _NUMBER,
        "lost_t": _NUMBER, "lost_instant": _NUMBER,
    },
    "_snapshots": {"load": _NUMBER, "stale_by": _NUMBER},
}  # fmt: skip


def upgrade() -> None:
    """Which load lost which basket is not known, so each that may have is taken to lack all."""
    for table, columns in _NEW_TABLES.items():
        op.create_table(table, *(sa.Column(*column) for column in columns.items()))
    for table, columns in _NEW_COLUMNS.items():
        for column in columns.items():
            op.add_column(table, sa.Column(*column))
    op.execute(
        """CREATE TABLE upgraded AS
        SELECT _loads.* REPLACE (
            CAST(json_extract(position, '$.origin') AS BIGINT) AS origin,
            _loads.id AS command,
            '{}' AS options,
            contains(dropped, 'merged with stored') AS merged,
            false AS unloaded,
            CASE WHEN baskets > coalesce(kept, 0) THEN 1 ELSE lowest END AS first_t,
            CASE WHEN baskets > coalesce(kept, 0) AND stream.newest IS NOT NULL THEN 0
                ELSE earliest END AS first_instant,
            greatest(latest, CASE WHEN baskets > coalesce(kept, 0) THEN kept_since END)
                AS last_instant,
            greatest(baskets - coalesce(kept, 0), 0) AS lost,
            CASE WHEN baskets <> coalesce(kept, 0) THEN kept_after ELSE 0 END AS lost_t,
            CASE WHEN baskets <> coalesce(kept, 0) THEN kept_since - 1 END AS lost_instant
        )
        FROM _loads CROSS JOIN _stream AS stream
        LEFT JOIN (
            SELECT
                load, count(t) AS kept, min(t) AS lowest,
                min(instant) AS earliest, max(instant) AS latest
            FROM _baskets GROUP BY load
        ) AS own ON own.load = _loads.id"""
    )
    op.drop_table("_loads")
    op.rename_table("upgraded", "_loads")
    op.execute(
        """UPDATE _stream SET
            newest_load = (SELECT coalesce(max(id), 0) FROM _loads),
            traced_from = (SELECT coalesce(max(id), 0) + 1 FROM _loads),
            steps = 0, waiting = 0, dropped_ids = 0, read_anew_after = 0,
            clock = '{}', recent = '{}', undo = '[]', ids_since = kept_since"""
    )
