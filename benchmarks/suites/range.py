"""The main job on longer streams, other supports and windows, and dense data, beside the peers."""

from benchmarks.harness import Bench
from benchmarks.race import Race

SPARSE = ("retail", "kosarak", "T10I4D100K", "generated")
CASES = [
    *((data_set, 10_000_000, "0.01", 20_000, 5000) for data_set in SPARSE),
    *((data_set, 10_000_000, "0.01", 1_000_000, 5000) for data_set in SPARSE),
    *((data_set, 3_000_000, "0.002", 20_000, 5000) for data_set in SPARSE),
    ("retail", 3_000_000, "0.0005", 20_000, 5000),
    ("retail", 3_000_000, "0.0005", 200_000, 50_000),
    ("T10I4D100K", 3_000_000, "0.0005", 200_000, 50_000),
    ("retail", 3_000_000, "0.01", 1000, 1000),
    ("retail", 3_000_000, "0.01", 20_000, 1_000_000),
    ("retail", 3_000_000, "0.002", 20_000, 100_000),
    ("retail", 3_000_000, "0.01", 1_000_000, 1_000_000),
    ("retail", 30_000_000, "0.01", 10_000_000, 1_000_000),
    ("bms", 3_000_000, "0.002", 20_000, 5000),
    ("mushroom", 3_000_000, "0.3", 20_000, 5000),
    ("retail", 100_000, "0.01", 20_000, 5000),
]


def run(bench: Bench) -> None:
    for case in CASES:
        Race(bench, *case).run()
