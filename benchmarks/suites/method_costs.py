"""What the methods cost besides their rate: small commits, snapshots, a shared store, and state."""

import json
import time
from itertools import islice

import miner
from benchmarks.harness import MINER, Bench, run_once
from benchmarks.suites.methods import BASKETS, METHODS, options_of
from miner.options.monitor import as_flags


def run(bench: Bench) -> None:
    for name in METHODS:
        if bench.wants(f"python {name}"):
            _small_steps(bench, name)
    if bench.wants("together"):
        _together(bench)
    if bench.wants("state"):
        _state(bench)


def _small_steps(bench: Bench, name: str) -> None:
    """From Python, on a full window: commits of 100 baskets, and a snapshot every 1,000."""
    source = bench.stream("generated", BASKETS)
    with source.open() as lines:
        baskets = [line.split() for line in islice(lines, 72_000)]
    options, seconds = options_of(name, source), []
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
    alone = sum(
        bench.ingest(source, *as_flags(options_of(n, source)).split()).seconds for n in names
    )

    def prepare() -> None:
        path = bench.store()
        for number, name in enumerate(names):
            flags = as_flags(options_of(name, source)).split()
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
