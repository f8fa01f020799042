"""Years of daily files with a snapshot a day, in one process and on a local cluster."""

import duckdb

from benchmarks.harness import Bench
from benchmarks.suites.loads import LONG, WINDOW, export

DAYS = 1095
DIGEST = " UNION ALL ".join(
    f"SELECT count(*), sum(hash({columns})) FROM {view}"
    for view, columns in (
        ("itemset_snapshots", "t, period, items, count"),
        ("frequent_itemsets", "items, count"),
    )
)


def run(bench: Bench) -> None:
    for rows, support in ((20_000, "1%"), (20_000, "0.05%")):
        (folder := bench.scratch / f"years-{rows}").mkdir(exist_ok=True)
        for day in range(DAYS):
            export(folder / f"{day}.csv", rows, first=day, days=1)
        options = (*LONG, *WINDOW, "--snapshot-every", "1d", "--min-support", support)
        seconds, digests = [], []
        for cluster in ((), ("--scheduler", "local")):
            seconds.append(bench.ingest(folder, *options, *cluster).seconds)
            with duckdb.connect(bench.scratch / "bench.duckdb", read_only=True) as db:
                digests.append(db.sql(DIGEST).fetchall())
        assert digests[0] == digests[1], "the cluster's snapshots or answer differ"
        bench.row(
            files=DAYS,
            rows=DAYS * rows,
            support=support,
            one_process_s=seconds[0],
            cluster_s=seconds[1],
            times_as_fast=seconds[0] / seconds[1],
        )
