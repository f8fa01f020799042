"""Start-up, memory and file size over long streams, and answers that pass the budget."""

import json

from benchmarks.harness import DATA_SETS, MINER, Bench, run_once


def run(bench: Bench) -> None:
    for data_set in ("retail", "generated"):
        for baskets in (3_000_000, 30_000_000):
            if bench.has(data_set) and bench.wants(f"flat {data_set}"):
                _load(bench, f"{data_set}, {baskets:,}", bench.stream(data_set, baskets), 20_000)
    if bench.has("mushroom") and bench.wants("budget"):
        _load(bench, "mushroom", bench.data.resolve() / DATA_SETS["mushroom"], 100_000)
    if bench.wants("budget"):
        lines = bench.stream("generated", 100_000).read_text().splitlines(keepends=True)
        lines[90_000:90_000] = [" ".join(f"x{item}" for item in range(60)) + "\n"] * 3000
        (path := bench.scratch / "copies.dat").write_text("".join(lines))
        for window in (20_000, 100_000):
            _load(bench, "3,000 copies of a 60-item basket", path, window)
    if bench.wants("start-up"):
        _start_up(bench)


def _load(bench: Bench, name: str, path: object, window: int) -> None:
    timed = bench.ingest(path, "--window", window)
    store = bench.scratch / "bench.duckdb"
    (monitor,) = json.loads(run_once(*MINER, "status", store, "--json").out)["monitors"]
    bench.row(
        input=name,
        window=window,
        seconds=timed.seconds,
        peak_MB=timed.peak_mb,
        file_MB=store.stat().st_size / 2**20,
        complete_to_size=monitor["complete_to_size"] or "all",
    )


def _start_up(bench: Bench) -> None:
    small = bench.stream("generated", 1000)
    bench.row(command="ingest, 1,000 baskets, new store", seconds=bench.ingest(small).seconds)
    bench.ingest(bench.stream("generated", 100_000), "--window", 20_000)
    store = bench.scratch / "bench.duckdb"
    for name, *arguments in (
        ("--help",),
        ("top", store),
        ("status", store),
        ("sql", store, "from fcp_records"),
        ("generate", "T5.I4.D1000K", "-o", bench.scratch / "made.dat"),
    ):
        bench.row(command=name, seconds=bench.time(*MINER, name, *arguments).seconds)
