"""`miner mine` beside a peer, whole process, from file to JSON, with the answers compared."""

import json
import sys
from pathlib import Path

from benchmarks.harness import MINER, Bench


def run(bench: Bench) -> None:
    for data_set in ("generated", "retail", "kosarak"):
        if bench.has(data_set) and bench.wants(data_set):
            for baskets in (20_000, 1_000_000):
                _mine(bench, data_set, baskets)
    if bench.has("mushroom") and bench.wants("mushroom"):
        for target in ("closed", "maximal"):
            for support in (10, 1):
                _condensed(bench, target, support)


def _counts(out: str) -> dict[frozenset[str], int]:
    return {frozenset(row["items"]): row["count"] for row in json.loads(out)}


def _beside(
    bench: Bench, peer: str, file: Path, support: int, target: str, **cells: object
) -> None:
    options = [f"--{target}"] if target != "all" else []
    ours = bench.time(
        *MINER, "mine", file, "--min-support", f"{support}%", "--all", "--json", *options
    )
    task = file, support, target, file.read_bytes().count(b"\n")
    theirs = bench.time(sys.executable, "-m", "benchmarks.mine_once", peer, *task)
    bench.row(
        **cells,
        itemsets=len(_counts(ours.out)),
        mine_seconds=ours.seconds,
        **{f"{peer}_seconds": theirs.seconds},
        times_as_fast=theirs.seconds / ours.seconds,
        same_answer=_counts(ours.out) == _counts(theirs.out),
    )


def _mine(bench: Bench, data_set: str, baskets: int) -> None:
    file = bench.stream(data_set, baskets)
    _beside(bench, "rusket", file, 1, "all", data=data_set, baskets=baskets)


def _condensed(bench: Bench, target: str, support: int) -> None:
    assert bench.data
    file = bench.data.resolve() / "mushroom.dat"
    _beside(bench, "pyfim", file, support, target, mushroom=f"{target} at {support}%")
