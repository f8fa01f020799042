"""Every method on 1M baskets, start-up aside, beside the rate that it must reach."""

import json
import time
from itertools import islice
from pathlib import Path

import miner
from benchmarks.harness import MINER, Bench, run_once
from miner.settings import as_flags

BASKETS, WINDOW = 1_000_000, {"window": 20_000}
FAST, SLOW = 1_000_000, 150_000  # a second; the lower is twice the fastest other stream miner
METHODS = {
    "fcp --approximate": ({"approximate": True} | WINDOW, FAST),
    "1,000 watched items": ({"method": "maxfreq"}, FAST),
    "fcp-published": ({"method": "fcp-published"} | WINDOW, SLOW),
    "ats": ({"method": "ats"} | WINDOW, SLOW),
    "sw": ({"method": "sw"} | WINDOW, SLOW),
    "maxfreq": ({"method": "maxfreq", "min_window": 20_000}, SLOW),
    "maxfreq, 200 at 20%": ({"method": "maxfreq", "min_window": 200, "min_support": 0.2}, SLOW),
    "landmark": ({"window": "all"}, SLOW),
    "Lossy Counting": ({"window": "all", "approximate": True}, SLOW),
}


def run(bench: Bench) -> None:
    for data_set in filter(bench.has, ("generated", "retail")):
        for name in METHODS:
            if bench.wants(f"rate {data_set} {name}"):
                _rate(bench, data_set, name)
    for name in METHODS:
        if bench.wants(f"python {name}"):
            _small_steps(bench, name)
    if bench.wants("together"):
        _together(bench)
    if bench.wants("state"):
        _state(bench)


def _options(name: str, source: Path) -> dict:
    """What is watched is the first thousand items of the stream."""
    options = METHODS[name][0]
    if "watched" not in name:
        return options
    with source.open() as lines:
        items = dict.fromkeys(item for line in islice(lines, 100_000) for item in line.split())
    return options | {"watch": list(items)[:1000]}


def _rate(bench: Bench, data_set: str, name: str) -> None:
    """Start-up is the same command on ten baskets."""
    source, tiny = bench.stream(data_set, BASKETS), bench.stream(data_set, 10)
    flags = as_flags(_options(name, source)).split()
    start_up, whole = bench.ingest(tiny, *flags), bench.ingest(source, *flags)
    bench.row(
        method=name,
        data=data_set,
        seconds=whole.seconds,
        start_up=start_up.seconds,
        baskets_a_second=BASKETS / (whole.seconds - start_up.seconds),
        must_reach=METHODS[name][1],
        peak_MB=whole.peak_mb,
        store_MB=(bench.scratch / "bench.duckdb").stat().st_size / 1e6,
    )


def _small_steps(bench: Bench, name: str) -> None:
    """From Python, on a full window: commits of 100 baskets, and a snapshot every 1,000."""
    source = bench.stream("generated", BASKETS)
    with source.open() as lines:
        baskets = [line.split() for line in islice(lines, 72_000)]
    options, seconds = _options(name, source), []
    for every in (None, 1000):
        with miner.open(bench.store(), snapshot_every=every, **options) as store:
            store.ingest(baskets[:50_000])
            start = time.perf_counter()
            if every:
                store.ingest(baskets[50_000:70_000])
            for at in () if every else range(70_000, 72_000, 100):
                store.ingest(baskets[at : at + 100])
            seconds.append((time.perf_counter() - start) / 20)
    bench.row(method=name, ms_a_commit=1000 * seconds[0], ms_a_snapshot=1000 * seconds[1])


def _together(bench: Bench) -> None:
    source, names = bench.stream("generated", BASKETS), list(METHODS)[:5]
    alone = sum(bench.ingest(source, *as_flags(_options(n, source)).split()).seconds for n in names)

    def prepare() -> None:
        path = bench.store()
        for number, name in enumerate(names):
            flags = as_flags(_options(name, source)).split()
            run_once(*MINER, "monitor", "add", path, f"m{number}", *flags)

    shared = bench.time(*MINER, "ingest", bench.store(), source, before=prepare)
    bench.row(monitors=len(names), in_one_store=shared.seconds, in_a_store_each=alone)


def _state(bench: Bench) -> None:
    source = bench.scratch / "T5.I4.D15M.dat"
    if not source.exists():
        run_once(*MINER, "generate", "T5.I4.D15M", "-o", source)
    flags = "--method fcp-approximate --window 1000000 --window 10000000 --at 15000000 --json"
    ran = run_once(*MINER, "evaluate", source, *flags.split())
    small, large = (row["state_bytes"] / 1e6 for row in json.loads(ran.out))
    bench.row(
        state_MB_at_1M=small,
        at_10M=large,
        ratio=large / small,
        at_most=2,
        evaluate_seconds=ran.seconds,
    )
