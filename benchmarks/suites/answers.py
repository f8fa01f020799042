"""How long questions take, whole process: of a store, of a file, and beside a peer."""

import json
import sys
from pathlib import Path

from benchmarks.harness import MINER, Bench, run_once

# The command, and the limit in seconds that it has on a window of 1,000,000 baskets.
QUESTIONS = {
    "top": 1,
    "top --closed --sort lift": 1,
    "rules": 1,
    "top --at {earlier}": 3,
    "top --for shop=7": 3,
    "top --by shop": 3,
    "top --min-support 0.005 --maximal": 3,
    "rules --with {item}": 3,
    "changes": 3,
    "explain {item}": 3,
    "report -o {page}": 10,
}
PYTHON = {
    "store.top()": 1,
    "store.rules()": 1,
    "store.count('{item}')": 3,
    "store.top(by='shop')": 3,
    "store.changes()": 3,
}


def run(bench: Bench) -> None:
    for window in (20_000, 1_000_000):
        if bench.wants(f"window {window}"):
            _questions(bench, window)
    for data_set in ("generated", "retail", "kosarak"):
        if bench.has(data_set) and bench.wants(f"mine {data_set}"):
            for baskets in (20_000, 1_000_000):
                _mine(bench, data_set, baskets)
    if bench.has("mushroom") and bench.wants("condensed"):
        for target in ("closed", "maximal"):
            for support in (10, 1):
                _condensed(bench, target, support)


def _questions(bench: Bench, window: int) -> None:
    """Two windows of a stream that drifts between them, in 100 shops."""
    store, stream = bench.store("answers"), bench.stream("generated", 2 * window)
    run_once(sys.executable, "-m", "benchmarks.shops", stream, window, store)
    item = json.loads(run_once(*MINER, "top", store, "--json").out)[-1]["items"][0]
    blanks = {"earlier": window * 3 // 2, "item": item, "page": bench.scratch / "report.html"}
    for question, limit in QUESTIONS.items():
        command, *options = (word.format(**blanks) for word in question.split())
        _row(bench, window, question, limit, *MINER, command, store, *options)
    for call, limit in PYTHON.items():
        script = f"import miner; store = miner.open({str(store)!r}, read_only=True); {call}"
        _row(bench, window, call, limit, sys.executable, "-c", script.replace("{item}", item))


def _row(bench: Bench, window: int, question: str, limit: int, *command: object) -> None:
    took = bench.time(*command)
    bench.row(
        window=window,
        question=f"`{question.replace('{', '').replace('}', '')}`",
        seconds=took.seconds,
        limit=limit,
        peak_mb=took.peak_mb,
    )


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
