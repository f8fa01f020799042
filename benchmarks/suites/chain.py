"""A chain's nightly exports in a 28-day window, beside mining the window's files again."""

import statistics
import sys
from pathlib import Path

import duckdb

from benchmarks.harness import MINER, Bench, Run, elsewhere, run_once

ROLES = ("--basket", "receipt", "--item", "product", "--time", "sold")
WINDOW, LONGER, NIGHTS = 28, 84, 5


def write_corrected(path: Path, out: Path) -> None:
    """The same export, where one receipt in twenty has other products."""
    duckdb.execute("SET enable_progress_bar = false")
    duckdb.execute(
        f"""COPY (
            SELECT DISTINCT * REPLACE (product + (receipt % 20 = 0)::INT AS product)
            FROM '{path}' ORDER BY sold, receipt
        ) TO '{out}'"""
    )


def differences(ours: Path, theirs: Path) -> int:
    rows = "SELECT list_sort(items), count FROM read_parquet('{}')"
    left, right = rows.format(ours), rows.format(theirs)
    return len(duckdb.sql(f"({left} EXCEPT {right}) UNION ALL ({right} EXCEPT {left})"))


def middle(runs: list[Run]) -> Run:
    """The median time, and the highest peak."""
    seconds = statistics.median(run.seconds for run in runs)
    return Run(seconds, max(run.peak_mb for run in runs), "")


class Chain:
    def __init__(self, bench: Bench, files: list[Path], support: str) -> None:
        self.bench, self.files, self.support = bench, files, support
        self.db = bench.store()
        self.ours, self.theirs = bench.scratch / "ours.parquet", bench.scratch / "peer.parquet"

    def ingest(self, *arguments: object) -> Run:
        return run_once(*MINER, "ingest", self.db, *arguments)

    def first_load(self, days: int, window: int) -> Run:
        self.bench.store()
        options = "--attribute", "shop", "--window", f"{window}d", "--min-support", self.support
        return self.ingest(*self.files[:days], *ROLES, *options)

    def nights(self, first: int) -> list[Run]:
        return [self.ingest(path) for path in self.files[first : first + NIGHTS]]

    def peer(self, window: list[Path]) -> Run:
        """Its answer must be the store's."""
        command = sys.executable, "-m", "benchmarks.remine_tables", self.support, self.theirs
        run = run_once(*command, *window)
        run_once(*MINER, "top", self.db, "--all", "-o", self.ours)
        self.check()
        return run

    def check(self) -> None:
        if wrong := elsewhere(differences, self.ours, self.theirs):
            raise AssertionError(f"the answers differ in {wrong} rows")

    def race(self) -> None:
        bench, files, end = self.bench, self.files, 2 * WINDOW + NIGHTS
        first, nights = self.first_load(2 * WINDOW, WINDOW), self.nights(2 * WINDOW)
        window = files[end - WINDOW : end]
        peers = [self.peer(window)]
        answer = "--min-support", self.support, "--all", "-o", self.ours
        mine = bench.time(*MINER, "mine", *window, *ROLES, *answer)
        self.check()
        changes = bench.time(*MINER, "changes", self.db)
        late = []
        for day in (end, end + 2, end + 4):
            nights.append(self.ingest(files[day + 1]))
            late.append(self.ingest(files[day]))
        window, replaced = files[end + 6 - WINDOW : end + 6], []
        for age in (2, 9, 20):
            corrected = bench.scratch / f"corrected-{age}.parquet"
            elsewhere(write_corrected, window[-age], corrected)
            window[-age] = corrected
            replaced.append(self.ingest(corrected, "--replace"))
        peers.append(self.peer(window))
        cases = {
            "The peer": (peer := middle(peers)),
            "A night's file": middle(nights),
            "The slowest night": max(nights),
            "A late file": middle(late),
            "A corrected file": middle(replaced),
            "`mine`": mine,
            "`changes`": changes,
            "The first load": first,
        }
        itemsets = elsewhere(rows_in, self.theirs)
        for job, run in cases.items():
            bench.row(
                support=self.support,
                itemsets=itemsets,
                job=job,
                seconds=run.seconds,
                peak_MB=run.peak_mb,
                times_as_fast=peer.seconds / run.seconds,
            )
        item = "(SELECT arg_max(items[1], count) FROM frequent_itemsets)"
        item = run_once(*MINER, "sql", self.db, f"SELECT {item}", "--csv").out.split()[-1]
        query = f"SELECT count(*) FROM basket_items WHERE item = '{item}'"
        counted = bench.time(*MINER, "sql", self.db, query)
        bench.row(one_item_in_basket_items_s=counted.seconds, peak_MB=counted.peak_mb)

    def longer_window(self) -> None:
        """Both stores hold two windows, and take the same nights."""
        for window in (WINDOW, LONGER):
            self.first_load(2 * LONGER, window)
            night = middle(self.nights(2 * LONGER))
            self.bench.row(
                support=self.support,
                window_days=window,
                night_s=night.seconds,
                peak_MB=night.peak_mb,
            )


def rows_in(path: Path) -> int:
    return len(duckdb.read_parquet(str(path)))


def run(bench: Bench) -> None:
    folder = bench.exports or bench.scratch / "grocer"
    if not folder.exists():
        run_once(sys.executable, "-m", "benchmarks.grocer", folder, 2 * LONGER + NIGHTS)
    files = sorted(folder.resolve().glob("*.parquet"))
    for support in ("0.001", "0.0002"):
        if bench.wants(f"race {support}"):
            Chain(bench, files, support).race()
        if bench.wants(f"longer {support}") and len(files) >= 2 * LONGER + NIGHTS:
            Chain(bench, files, support).longer_window()
