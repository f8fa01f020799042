"""Every method on 1M baskets, start-up aside, beside the rate that it must reach."""

from itertools import islice
from pathlib import Path

from benchmarks.harness import Bench
from miner.options.monitor import as_flags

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


def options_of(name: str, source: Path) -> dict:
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
    flags = as_flags(options_of(name, source)).split()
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
