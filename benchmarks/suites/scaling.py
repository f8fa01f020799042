"""Ten times the input on each path, whole process. Time may grow twelvefold, and memory not."""

from benchmarks.harness import MINER, Bench, elsewhere
from benchmarks.suites import loads, methods
from miner.options.monitor import as_flags

SMALL, LARGE = 1_000_000, 10_000_000
SNAPSHOTS = ("--window", 20_000, "--snapshot-every", 5000)
LINES = {
    "fcp": (),
    "fcp with snapshots": SNAPSHOTS,
    "fcp with snapshots, 0.2%": (*SNAPSHOTS, "--min-support", "0.2%"),
}
TABLES = {
    "long CSV, time window": ("csv", (*loads.LONG, *loads.WINDOW, "--snapshot-every", "1d")),
    "long Parquet, approximate": ("parquet", (*loads.LONG, *loads.WINDOW, "--approximate")),
    "JSON Lines": ("jsonl", ("--columns", "code,quantity")),
}


def run(bench: Bench) -> None:
    streams = [bench.stream("generated", baskets) for baskets in (SMALL, LARGE)]
    flags = {n: as_flags(methods.options_of(n, streams[0])).split() for n in methods.METHODS}
    for name, options in (LINES | flags).items():
        _row(bench, name, (bench.ingest(path, *options) for path in streams))
    piped = ("sh", "-c", 'file=$1; shift; cat "$file" | "$@"', "sh")
    ingest = (*MINER, "ingest", bench.store())
    _row(bench, "pipe", (bench.time(*piped, path, *ingest, before=bench.store) for path in streams))
    _row(bench, "mine", (bench.time(*MINER, "mine", path) for path in streams))
    for name, (suffix, options) in TABLES.items():
        paths = (
            elsewhere(loads.export, bench.scratch / f"long-{rows}.{suffix}", rows)
            for rows in (SMALL, LARGE)
        )
        _row(bench, name, (bench.ingest(path, *options) for path in paths))


def _row(bench: Bench, name: str, runs) -> None:
    if bench.wants(name):
        small, large = runs
        bench.row(
            path=name,
            seconds_for_1M=small.seconds,
            for_10M=large.seconds,
            ratio=large.seconds / small.seconds,
            peak_MB_for_1M=small.peak_mb,
            peak_for_10M=large.peak_mb,
        )
