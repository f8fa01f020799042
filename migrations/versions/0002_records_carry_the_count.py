"""The FCP records carry an exact monitor's count, and time windows go by order of arrival."""

import json
from bisect import bisect_left
from fractions import Fraction
from math import ceil
from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"

_NO_PERIOD = -(2**62)


def _run(sql: str, **parameters: Any) -> Any:
    return op.get_bind().execute(sa.text(sql), parameters)


def upgrade() -> None:
    """DuckDB alters no table whose rows the transaction has changed, so these two are made anew."""
    op.add_column("_monitors", sa.Column("path", sa.String))
    op.add_column("_monitors", sa.Column("recounted", sa.BigInteger))
    _run("CREATE TEMP TABLE periods (monitor INT, number BIGINT, after BIGINT, last BIGINT)")
    _run("CREATE TEMP TABLE gaps (monitor INT, after BIGINT, skipped BIGINT)")
    _run("INSERT INTO gaps SELECT id, -1, 0 FROM _monitors")
    timed = "SELECT id, state, settings, exact FROM _monitors WHERE json_exists(settings, 'period')"
    for monitor, state, settings, exact in _run(timed).all():
        _upgrade_time_window(monitor, json.loads(state), json.loads(settings), exact)
    _run(
        """CREATE TEMP MACRO t_of(own, position) AS position + (
            SELECT max(skipped) FROM gaps WHERE gaps.monitor = own AND after < position
        )"""
    )
    _run(
        """CREATE TEMP MACRO period_of(own, position) AS (
            SELECT coalesce(max(number), 0) FROM periods
            WHERE periods.monitor = own AND after < position AND position <= periods.last
        )"""
    )
    _replace(
        "_fcp_records",
        """SELECT
            monitor, record.id, items, item_ids, t_of(monitor, t_s) AS t_s, f,
            t_of(monitor, t_e) AS t_e, c_d, t_of(monitor, tail_start) AS tail_start,
            t_of(monitor, since) AS since, in_block, credit, t_of(monitor, capped_at) AS capped_at,
            missed, period_of(monitor, t_e) AS tail_period,
            CASE WHEN exact THEN f - in_window ELSE 0 END AS gone, CAST(0 AS BIGINT) AS pinned
        FROM _fcp_records AS record JOIN _monitors ON _monitors.id = monitor""",
    )
    _replace(
        "_fcp_rqueue",
        """SELECT
            monitor, record, t_of(monitor, start) AS start, t_of(monitor, queue.last) AS last,
            t_of(monitor, ct) AS ct, ac, cause, period_of(monitor, queue.last) AS period
        FROM _fcp_rqueue AS queue""",
    )
    _run("DELETE FROM _answers WHERE monitor IN (FROM (SELECT id FROM _monitors "
         "WHERE exact AND method = 'fcp'))")  # fmt: skip
    for kind, name in (
        ("MACRO", "t_of"),
        ("MACRO", "period_of"),
        ("TABLE", "periods"),
        ("TABLE", "gaps"),
    ):
        _run(f"DROP {kind} {name}")


def _replace(table: str, query: str) -> None:
    _run(f"CREATE TABLE upgraded AS {query}")
    op.drop_table(table)
    op.rename_table("upgraded", table)


def _block_length(settings: dict[str, Any]) -> int:
    """That of a time window in format 0001."""
    error = Fraction(str(settings.get("error", 0))) or Fraction(str(settings["min_support"])) / 2
    return settings.get("block") or (max(ceil(25 / error), 4096) if error else 4096)


def _upgrade_time_window(
    monitor: int, saved: dict[str, Any], settings: dict[str, Any], exact: bool
) -> None:
    """A position was a basket's place in order of time, and left out the late ones that an
    approximate monitor could not take in. Now it is the basket's `t`.
    """
    old, method, length = saved["lane"], saved["method"], _block_length(settings)
    gaps, skipped, ends, end = old["gaps"], old["skipped"], old["ends"], old["end"]

    def t_of(position: int) -> int:
        return position + skipped[max(bisect_left(gaps, position) - 1, 0)]

    held = [
        (number, after, last)
        for number, after, last in zip(old["numbers"], [ends[0] - 1, *ends], ends, strict=False)
        if number > _NO_PERIOD
    ]
    rows = json.dumps({"periods": held, "gaps": list(zip(gaps, skipped, strict=True))})
    for table, columns in (("periods", "row[1], row[2], row[3]"), ("gaps", "row[1], row[2]")):
        listed = f"unnest(CAST(json_extract(:rows, '{table}') AS BIGINT[][]))"
        _run(f"INSERT INTO {table} SELECT :id, {columns} FROM (SELECT {listed} AS row)",
             id=monitor, rows=rows)  # fmt: skip
    block_ends = range(ends[0] - ends[0] % length, end + 1, length)
    stream_t = _run("SELECT t FROM _stream").all()[0][0]
    saved["lane"] = {
        "end": stream_t,
        "numbers": [number for number, _, _ in held],
        "sizes": [last - after for _, after, last in held],
        "befores": [t_of(after + 1) - 1 for _, after, _ in held],
        "lasts": [t_of(last) for _, _, last in held],
        "block_ends": list(map(t_of, block_ends)),
        "filled": end % length,
        "known_since": old["known_since"],
    }
    method["start"] = t_of(method["start"])
    if method["cut"]:
        method["cut"][1] = t_of(method["cut"][1])
    if old["arranged_to"] > ends[0]:
        _upgrade_rearranged(saved, old["arranged_to"], exact)
    state = json.dumps(saved)
    _run(
        "UPDATE _monitors SET state = :state, t = :t WHERE id = :id",
        state=state,
        t=stream_t,
        id=monitor,
    )


def _upgrade_rearranged(saved: dict[str, Any], arranged_to: int, exact: bool) -> None:
    """Up to `arranged_to`, baskets had positions that were not their `t`."""
    window = saved["lane"]
    oldest = _run("SELECT coalesce(min(t), 1) - 1 FROM _baskets").all()[0][0]
    window["befores"] = [min(t, oldest) if t < arranged_to else t for t in window["befores"]]
    window["started_at"] = arranged_to
    if exact:  # its answer stands, and its next commit builds the records anew
        saved["method"]["start"] = window["end"] + 1
    elif arranged_to > window["block_ends"][-1]:  # the open block cannot be read again, so it ends
        window["block_ends"], window["filled"] = [*window["block_ends"], window["end"]], 0
