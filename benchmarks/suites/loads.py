"""Loads of exports: long tables large and small, the other shapes, and a night's file."""

import shutil
import time
from functools import partial

import duckdb

from benchmarks.harness import MINER, elsewhere

DB = duckdb.connect()
DB.execute("SET enable_progress_bar = false")
LONG = ("--basket", "receipt", "--item", "code", "--time", "time")
WINDOW = ("--window", "28d")
#: Ten rows a basket, 5,000 products of unequal popularity, spread over $days from day $first.
ROWS = """
SELECT
    'R' || ($first::BIGINT * 10000000 + i // 10) AS receipt,
    timestamp '2023-01-01' + to_seconds($first * 86400 + i // 10 * $days * 864000 // $rows) AS time,
    'P' || floor(5000 * pow(hash(i, $first) % 1000000 / 1e6, 2.5))::INT AS code,
    hash(i, 1) % 20 AS quantity
FROM range($rows) AS numbers(i)
"""
SHAPES = {
    "JSON Lines": ("jsonl", "FROM rows", LONG),
    "gzip": ("csv.gz", "FROM rows", LONG),
    "unsorted": ("csv", "FROM rows ORDER BY hash(receipt, code)", LONG),
    "day first": (
        "csv",
        "SELECT * REPLACE (strftime(time, '%d/%m/%Y %H:%M') AS time) FROM rows",
        LONG,
    ),
    "--where": ("csv", "FROM rows", (*LONG, "--where", "quantity > 0")),
    "attributes": ("csv", "FROM rows", ("--columns", "code,quantity")),
    "one-hot, 20 columns": (
        "csv",
        "SELECT "
        + ", ".join(f"hash(code, {n}) % 9 = 0 AS item{n}" for n in range(20))
        + " FROM rows",
        (),
    ),
}


def export(path, rows, query="FROM rows", first=0, days=365):
    if not path.exists():
        partial_path = path.with_name(f"partial-{path.name}")
        DB.execute(
            f"COPY (WITH rows AS ({ROWS}) {query}) TO '{partial_path}'",
            {"rows": rows, "first": first, "days": days},
        )
        partial_path.rename(path)
    return path


def grouping_alone(path):
    """The peer: seconds for DuckDB to read the file and group it into sorted baskets."""
    start = time.perf_counter()
    DB.execute(
        f"CREATE OR REPLACE TEMP TABLE baskets AS SELECT receipt, min(time) AS first, list(code) "
        f"FROM '{path}' GROUP BY receipt ORDER BY first"
    )
    seconds = time.perf_counter() - start
    DB.execute("DROP TABLE baskets")
    return seconds


def parsing_alone(path):
    start = time.perf_counter()
    DB.execute(f"CREATE TEMP TABLE parsed AS FROM '{path}'")
    return time.perf_counter() - start


def long_tables(bench):
    cases = [(kind, rows) for kind in ("csv", "parquet") for rows in (2_000_000, 20_000_000)]
    paths = {case: bench.scratch / f"long-{case[1]}.{case[0]}" for case in cases}
    for (kind, rows), path in paths.items():
        if bench.wants(f"long {kind} {rows}"):
            ran = bench.ingest(elsewhere(export, path, rows), *LONG, *WINDOW)
            bench.row(
                long_table=kind,
                rows=rows,
                seconds=ran.seconds,
                million_rows_a_second=rows / ran.seconds / 1e6,
                peak_MB=ran.peak_mb,
                DuckDB_grouping_alone=elsewhere(grouping_alone, path),
            )


def shapes(bench, rows=1_000_000):
    for number, (shape, (suffix, query, options)) in enumerate(SHAPES.items()):
        if bench.wants(f"shape {shape}"):
            path = elsewhere(export, bench.scratch / f"shape-{number}.{suffix}", rows, query)
            ran = bench.ingest(path, *options)
            parsing = elsewhere(parsing_alone, path)
            bench.row(
                shape=shape,
                rows=rows,
                seconds=ran.seconds,
                peak_MB=ran.peak_mb,
                DuckDB_parsing_alone=parsing,
            )


def nightly(bench, rows=5_000):
    folder, night = bench.scratch / "year", bench.scratch / "year" / "365.csv"
    folder.mkdir(exist_ok=True)
    night.unlink(missing_ok=True)
    for day in range(365):
        export(folder / f"{day}.csv", rows, first=day, days=1)
    year = bench.ingest(folder, *LONG, *WINDOW, "--where", "quantity > 0", "--keep", "all")
    saved, store = bench.scratch / "bench.duckdb", bench.store("night")

    def on_the_year(*sources):
        return bench.time(
            *MINER, "ingest", store, *sources, before=partial(shutil.copy, saved, store)
        )

    cases = {"365 files at once": year, "the same folder again": on_the_year(folder)}
    export(night, rows, first=365, days=1)
    cases["the night's file"] = on_the_year(night)
    cases["the folder with the night's file"] = on_the_year(folder)
    late = export(
        bench.scratch / "late.csv",
        rows,
        "SELECT * REPLACE ('L' || receipt AS receipt) FROM rows",
        360,
        1,
    )
    cases["a late file"] = on_the_year(late)
    for case, ran in cases.items():
        bench.row(nightly=case, rows_a_file=rows, seconds=ran.seconds, peak_MB=ran.peak_mb)


def run(bench):
    long_tables(bench)
    shapes(bench)
    if bench.wants("nightly"):
        nightly(bench)
