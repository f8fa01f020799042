"""The default monitor against brute force, at every commit."""

import os
import random

import oracle
import pytest
from streams import answer, bursty, monitor_row, snapshots, splits

import miner

SEEDS = range(int(os.environ.get("MINER_TEST_SEEDS", 30)))


def random_options(rng):
    return {
        "window": rng.choice([1, 7, 30, 100, 101, 250, 2000, "all"]),
        "min_support": rng.choice([0.05, 0.1, 0.25, 0.33, 0.5, 1]),
        "block": rng.choice([None, None, 1, 8, 25, 64, 130, 1000]),
        "min_count": rng.choice([1, 1, 1, 12]),
        "max_size": rng.choice([None, None, None, 2]),
        "max_itemsets": rng.choice([1000, 1000, 30, 9]),
        "snapshot_every": rng.choice([None, 3, 50, 64]),
    }


def truth(stream, t, options):
    window = t if options["window"] == "all" else options["window"]
    whole = oracle.frequent(
        stream[max(t - window, 0) : t],
        options["min_support"],
        options.get("min_count", 1),
        options.get("max_size"),
    )
    return oracle.within_budget(whole, options.get("max_itemsets", 250_000))


def check_records(store, stream):
    """Every record is true, and nothing that should have been pruned is left."""
    first = len(stream) - monitor_row(store)["window_size"] + 1
    queues = {}
    for row in store.sql("from fcp_rqueue order by ct"):
        queues.setdefault(tuple(row["items"]), []).append(row)
    records = list(store.sql("from fcp_records"))
    for record in records:
        times = oracle.occurrences(stream, record["items"])
        times = times[times.index(record["t_s"]) :]
        assert (record["f"], record["t_e"]) == (len(times), times[-1])
        assert record["t_e"] >= first
        queue = queues.get(tuple(record["items"]), [])
        assert record["c_d"] == sum(row["ac"] for row in queue)
        for row in queue:
            segment, times = times[: row["ac"]], times[row["ac"] :]
            assert (row["start"], row["last"], row["ct"]) == (segment[0], segment[-1], times[0])
            assert row["last"] >= first
    assert len({tuple(record["items"]) for record in records}) == len(records)
    assert store.sql("select count(*) n from _fcp_rqueue")[0]["n"] == sum(map(len, queues.values()))
    frequent = {tuple(record["items"]) for record in records if record["state"] == "frequent"}
    assert frequent == set(answer(store))


@pytest.mark.parametrize("seed", SEEDS)
def test_answer_and_records_are_true_at_every_commit(db, seed):
    rng = random.Random(seed)
    options, stream = random_options(rng), bursty(rng, 600)
    store, done = miner.open(db, **options), 0
    for t in splits(rng, len(stream), rng.choice([2, 6, 14])):
        store.ingest(stream[done:t])
        done = t
        if rng.random() < 0.3:
            store.close()
            store = miner.open(db)
        assert (answer(store), monitor_row(store)["complete_to_size"]) == truth(stream, t, options)
        check_records(store, stream[:t])
    if every := options["snapshot_every"]:
        expected = {t: truth(stream, t, options)[0] for t in range(every, 601, every)}
        assert snapshots(store) == {t: rows for t, rows in expected.items() if rows}
    store.close()
