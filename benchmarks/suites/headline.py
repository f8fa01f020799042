"""The main job at 1% support on 3M baskets, beside the peers."""

from benchmarks.harness import Bench
from benchmarks.race import Race


def run(bench: Bench) -> None:
    for window, every in ((20_000, 5000), (20_000, 500), (200_000, 5000)):
        for data_set in ("retail", "kosarak", "T10I4D100K", "generated"):
            Race(bench, data_set, 3_000_000, "0.01", window, every).run()
