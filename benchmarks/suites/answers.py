"""How long a store takes to answer, whole process, from the command line and from Python."""

import json
import sys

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
VIEWS = (
    "frequent_itemsets", "association_rules", "itemset_snapshots", "fcp_records", "fcp_rqueue",
    "baskets",
)  # fmt: skip


def run(bench: Bench) -> None:
    for window in (20_000, 1_000_000):
        if bench.wants(f"window {window}"):
            _questions(bench, window)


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
    for view in VIEWS:
        query = f"select count(*), max(columns(*)) from {view}"  # reads every cell
        _row(bench, window, f"all of {view}", "", *MINER, "sql", store, query)


def _row(bench: Bench, window: int, question: str, limit: object, *command: object) -> None:
    took = bench.time(*command)
    bench.row(
        window=window,
        question=f"`{question.replace('{', '').replace('}', '')}`",
        seconds=took.seconds,
        limit=limit,
        peak_MB=took.peak_mb,
    )
