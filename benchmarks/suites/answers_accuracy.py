"""What `changes` finds in generated streams, and whether answers agree with pyfim and mlxtend."""

import random
import statistics
from collections.abc import Iterable
from math import isclose
from typing import Any

import miner
from benchmarks.harness import Bench

WINDOW, STREAMS = 20_000, 20
PLANTED = ["101", "202", "303"]
MEASURES = ("support", "confidence", "lift", "leverage", "conviction")


def run(bench: Bench) -> None:
    if bench.wants("changes"):
        _changes(bench)
    if bench.data and (bench.data / "groceries_baskets.csv").exists() and bench.wants("groceries"):
        _groceries(bench)


def _changes(bench: Bench) -> None:
    """Each stream as it is, and then with a combination that triples from 1% near its middle."""
    quiet, errors = 0, []
    with miner.open(bench.store("changes"), window=WINDOW) as store:
        for seed in range(STREAMS):
            stream, rng = (
                list(miner.generate(f"T10.I4.D{2 * WINDOW}", seed=seed)),
                random.Random(seed),
            )
            store.ingest(stream)
            quiet += not store.changes()
            point, start = rng.randint(15_000, 25_000), store.status()["transactions"]
            for t, basket in enumerate(stream):
                basket += PLANTED * (rng.random() < (0.03 if t >= point else 0.01))
            store.ingest(stream)
            found = (row for row in store.changes(None) if row["items"] == PLANTED)
            errors += [abs(row["since"] - start - point - 1) for row in found]
    bench.row(
        streams=STREAMS,
        silent_without_drift=quiet,
        planted_found=len(errors),
        dated_within_1000=sum(error <= 1000 for error in errors),
        median_error=statistics.median_low(errors),
        worst_error=max(errors),
    )


def _groceries(bench: Bench) -> None:
    import fim
    import pandas as pd
    from mlxtend.frequent_patterns import association_rules, fpgrowth
    from mlxtend.preprocessing import TransactionEncoder

    assert bench.data
    file = bench.data / "groceries_baskets.csv"
    baskets = [[i.strip() for i in line.split(",")] for line in file.read_text().splitlines()]
    with miner.open(bench.store("groceries"), min_support=0, min_count=10) as store:
        store.ingest(file)
        for kind in ("closed", "maximal"):
            ours = {
                frozenset(row["items"]): row["count"] for row in store.top(None, **{kind: True})
            }
            theirs = {frozenset(s): n for s, n in fim.eclat(baskets, target=kind[0], supp=-10)}
            bench.row(groceries=f"{kind} sets", peer="pyfim", rows=len(ours), same=ours == theirs)
        ours = _rules(store.rules(None, redundant=True).to_mlxtend().to_dict("records"))
    encoder = TransactionEncoder().fit(baskets)
    frame = pd.DataFrame(encoder.transform(baskets), columns=encoder.columns_)
    itemsets = fpgrowth(frame, 9.5 / len(baskets), use_colnames=True)
    theirs = _rules(association_rules(itemsets, min_threshold=0).to_dict("records"))
    same = ours.keys() == theirs.keys() and all(
        isclose(value, theirs[key], abs_tol=1e-12) for key, value in ours.items()
    )
    bench.row(groceries="rules", peer="mlxtend", rows=len(ours) // len(MEASURES), same=same)


def _rules(rows: Iterable[dict[str, Any]]) -> dict[Any, float]:
    return {
        (row["antecedents"], row["consequents"], measure): row[measure]
        for row in rows
        if len(row["consequents"]) == 1
        for measure in MEASURES
    }
