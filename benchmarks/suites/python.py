"""The Python API, in a process that has already loaded its kernels."""

import time
from collections.abc import Callable

import miner
from benchmarks.harness import Bench
from benchmarks.suites.loads import DB, ROWS

BASKETS = 2_000_000
ROLES = {"basket": "receipt", "item": "code", "time": "time"}


def run(bench: Bench) -> None:
    for data_set in filter(bench.has, ("generated", "kosarak")):
        with bench.stream(data_set, BASKETS).open() as lines:
            texts = [line.split() for line in lines]
        _row(bench, f"add, {data_set}", _add, texts)
        _row(bench, f"lists of text, {data_set}", miner.Store.ingest, texts)
        _row(bench, f"an iterator, {data_set}", lambda store, part: store.ingest(iter(part)), texts)
        texts[:] = (list(map(int, basket)) for basket in texts)
        _row(bench, f"lists of numbers, {data_set}", miner.Store.ingest, texts)
    texts = list(miner.generate(f"T5.I4.D{BASKETS}"))
    _row(bench, "lists of text, T5.I4", miner.Store.ingest, texts)
    rows = DB.sql(ROWS, params={"rows": 5_000_000, "first": 0, "days": 365}).to_arrow_table()
    for name, frame in (("Arrow", rows), ("pandas", rows.to_pandas())):
        _row(bench, f"long table, {name}", lambda store, part: store.ingest(part, **ROLES), frame)


def _add(store: miner.Store, baskets: list) -> None:
    for basket in baskets:
        store.add(basket)
    store.commit()


def _row(bench: Bench, case: str, load: Callable, source: list) -> None:
    if not bench.wants(case):
        return
    for part in (source[:50_000], source):
        with miner.open(bench.store()) as store:
            start = time.perf_counter()
            load(store, part)
            seconds = time.perf_counter() - start
    bench.row(source=case, rows=len(source), rows_a_second=len(source) / seconds)
