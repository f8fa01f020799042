"""One suite over every method: its promise at each commit, however the stream is split."""

import os
import random
from fractions import Fraction

import literal
import oracle
import pytest
from streams import answer, bursty, monitor_row, snapshots, splits

import miner

SEEDS = range(int(os.environ.get("MINER_TEST_SEEDS", 4)))
LENGTH = 400
VIEWS = ("frequent_itemsets", "fcp_records", "fcp_rqueue", "ats_records", "borders")


def windowed(rng, windows=(4, 30, 100, 101, 250), blocks=(None, 8, 25, 64, 130)):
    support = rng.choice([Fraction(1, 20), Fraction(1, 10), Fraction(3, 10), Fraction(1, 2)])
    return {
        "window": rng.choice(windows),
        "min_support": support,
        "error": support / rng.choice([1, 2, 2, 3]),
        "block": rng.choice(blocks),
        "max_size": rng.choice([None, None, 2]),
    }


def published(rng):
    return windowed(rng, blocks=(20, 25, 64, 130))


def shortest_window(rng):
    return {
        "min_window": rng.choice([1, 2, 5, 20, 70]),
        "min_support": rng.choice([0.1, 0.25, 0.5, 0.8, 1]),
        "max_size": rng.choice([None, None, 2]),
    }


def watched(rng):
    return {"watch": ["a", "b,c", "c,d,e", "never"], "min_window": rng.choice([None, None, 3, 70])}


def rows_of(store):
    return {tuple(row["items"]): row for row in store.sql("from frequent_itemsets")}


def window_of(stream, options):
    return stream if options["window"] == "all" else stream[-options["window"] :]


def is_exact(store, stream, options):
    window = window_of(stream, options)
    assert answer(store) == oracle.frequent(window, options["min_support"], 1, options["max_size"])


def is_bounded(store, stream, options):
    window, rows = window_of(stream, options), rows_of(store)
    counts = oracle.counts(window, options["max_size"])
    threshold = oracle.threshold(len(window), options["min_support"])
    assert {itemset for itemset, count in counts.items() if count >= threshold} <= set(rows)
    for itemset, row in rows.items():
        assert row["count_low"] <= counts[itemset] <= row["count_high"]
        assert row["count_low"] <= row["count"] <= row["count_high"]
        assert row["count_high"] >= threshold
        # ε a basket over the blocks that the window touches, and one segment.
        reach = len(window) + 2 * (options["block"] or len(window) // 2)
        assert row["count_high"] - row["count_low"] <= options["error"] * reach + 8


def has_literal_answer(store, stream, options):
    kind = literal.Ats if options["method"] == "ats" else literal.Fcp
    paper = kind(**{name: value for name, value in options.items() if name != "method"})
    for basket in stream:
        paper.add(basket)
    rows = rows_of(store)
    assert {p: row["support"] for p, row in rows.items()} == {
        p: float(estimate) for p, estimate in paper.answer().items()
    }
    assert all(row["count_low"] is row["count_high"] is None for row in rows.values())
    return paper


def is_literal(store, stream, options):
    paper = has_literal_answer(store, stream, options)
    records = ats_records(store) if options["method"] == "ats" else fcp_records(store)
    assert records == {p: paper.records[p] for p in records}
    if len(stream) % options["block"] == 0:
        assert records == paper.records


def ats_records(store):
    return {tuple(r["items"]): [r["t_s"], r["f"], r["sum"]] for r in store.sql("from ats_records")}


def fcp_records(store):
    records = {
        tuple(row["items"]): [row["t_s"], row["f"], row["t_e"], row["c_d"], []]
        for row in store.sql("from fcp_records")
    }
    for row in store.sql("from fcp_rqueue order by ct"):
        records[tuple(row["items"])][-1].append((row["ct"], row["ac"]))
    return records


def holds(stream, itemset):
    return [set(itemset) <= set(basket) for basket in stream]


def best_windows(store):
    rows = rows_of(store).items()
    return {p: (row["count"], row["support"], row["window_start"]) for p, row in rows}


def true_best_windows(stream, itemsets, shortest, bar):
    best = {p: literal.best_window(holds(stream, p), shortest) for p in itemsets}
    return {
        p: (found[0], found[0] / found[1], found[2])
        for p, found in best.items()
        if found and Fraction(*found[:2]) >= Fraction(str(bar))
    }


def is_every_max_frequency(store, stream, options):
    itemsets = oracle.counts(stream, options["max_size"])
    expected = true_best_windows(stream, itemsets, options["min_window"], options["min_support"])
    assert best_windows(store) == expected


def is_watched(store, stream, options):
    itemsets, shortest = [tuple(w.split(",")) for w in options["watch"]], options["min_window"]
    assert best_windows(store) == true_best_windows(stream, itemsets, shortest or 1, 0)
    borders = list(store.sql("from borders order by p"))
    for itemset, row in rows_of(store).items():
        present = holds(stream, itemset)
        absent = [not held for held in present]
        x, y, _ = literal.best_window(absent, shortest or 1)
        assert row["min_frequency"] == (y - x) / y
        for kind, held in () if shortest else (("present", present), ("absent", absent)):
            own = [b for b in borders if (tuple(b["items"]), b["kind"]) == (itemset, kind)]
            assert [(b["p"], b["x"], b["y"]) for b in own] == literal.summary(held)


APPROXIMATE = {"method": "fcp", "approximate": True}
#: The fixed options, a maker of random ones, and the promise.
METHODS = {
    "fcp": ({"method": "fcp"}, windowed, is_exact),
    "landmark": ({"method": "fcp", "window": "all"}, windowed, is_exact),
    "approximate": (APPROXIMATE, windowed, is_bounded),
    "lossy counting": (APPROXIMATE | {"window": "all"}, published, is_bounded),
    "sw": ({"method": "sw"}, windowed, is_bounded),
    "fcp-published": ({"method": "fcp-published"}, published, is_literal),
    "ats": ({"method": "ats"}, published, is_literal),
    "maxfreq": ({"method": "maxfreq"}, shortest_window, is_every_max_frequency),
    "watch": ({"method": "maxfreq"}, watched, is_watched),
}


def case(method, seed):
    rng = random.Random(f"{method} {seed}")
    fixed, draw, promise = METHODS[method]
    return rng, draw(rng) | fixed, bursty(rng, LENGTH, "abcdef"), promise


def contents(store, views):
    return {view: list(store.sql(f"from {view} order by all")) for view in views}


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("method", METHODS)
def test_keeps_its_promise_however_the_stream_is_split_or_restarted(tmp_path, method, seed):
    rng, options, stream, promise = case(method, seed)
    block = options.get("block") or LENGTH
    ends = sorted({*splits(rng, LENGTH, 6), rng.randrange(block, LENGTH + 1, block)})
    store, done = miner.open(tmp_path / "split.duckdb", **options), 0
    for t in ends:
        store.ingest(stream[done:t])
        done = t
        if rng.random() < 0.4:
            store.close()
            store = miner.open(tmp_path / "split.duckdb")
        promise(store, stream[:t], options)
    # Between pruning points, and where counts are settled, the records depend on the commits.
    views = VIEWS[:1] if promise in (is_exact, is_literal) else VIEWS
    with store, miner.open(tmp_path / "whole.duckdb", **options) as whole:
        whole.ingest(stream)
        assert contents(store, views) == contents(whole, views)


def sharing_a_store(db, **changes):
    """A store with a monitor of each method, and the stream."""
    store = miner.open(db, window=100, min_support=0.1)
    common = {"window": 100, "min_support": 0.1, "block": 50}
    for method in ("fcp-published", "ats", "sw"):
        store.add_monitor(method, method=method, **common | changes)
    store.add_monitor("approximate", approximate=True, **common | changes)
    store.add_monitor("maxfreq", method="maxfreq", min_window=30, min_support=0.2, **changes)
    return store, ["fcp-published", "ats", "sw", "approximate", "maxfreq"]


def test_a_snapshot_is_the_answer_that_a_commit_there_gives(tmp_path):
    stream = bursty(random.Random(1), 280)
    store, names = sharing_a_store(tmp_path / "snapshots.duckdb", snapshot_every=70)
    stepped, _ = sharing_a_store(tmp_path / "stepped.duckdb")
    with store, stepped:
        store.ingest(stream)
        for t in range(70, 281, 70):
            stepped.ingest(stream[t - 70 : t])
            for name in names:
                assert snapshots(store, name)[t] == answer(stepped, name) != {}


def test_a_burst_past_the_budget_is_cut_to_whole_sizes_until_it_has_left(tmp_path):
    calm = [["a", "b"], ["a"], ["b", "c"], ["a", "b", "c"]]
    burst = [[f"x{i}" for i in range(60)]] * 50
    store, names = sharing_a_store(tmp_path / "budget.duckdb", max_itemsets=2000)
    store.drop_monitor("main", force=True)
    with store:
        store.ingest(calm * 50 + burst + calm)
        for name in names:
            found = answer(store, name)
            assert monitor_row(store, name)["complete_to_size"] == 2, name
            assert max(map(len, found)) == 2
            assert sum(itemset[0].startswith("x") for itemset in found) == 60 + 60 * 59 // 2
        store.ingest(calm * 150)
        for name in names:
            assert monitor_row(store, name)["complete_to_size"] is None, name
            assert set(answer(store, name)) == set(oracle.counts(calm))


def test_records_keep_their_names_when_unused_items_are_collected(db, monkeypatch):
    monkeypatch.setattr("miner.engine.engine._SPARE_ITEMS", 0)
    store, names = sharing_a_store(db)
    with store:
        store.add_monitor("watch", method="maxfreq", watch="late")
        for start in range(0, 1200, 300):
            store.ingest([["a", f"once{t}"] for t in range(start, start + 300)])
        assert store.sql("select count(*) n from _items")[0]["n"] < 1000
        assert all(set(answer(store, name)) == {("a",)} for name in names)
        store.ingest([["late"]])
        assert answer(store, "watch") == {("late",): 1}


@pytest.mark.parametrize("method", ["approximate", "fcp-published", "ats"])
def test_keeps_only_the_open_block(db, method):
    with miner.open(db, window=200, min_support=0.1, block=50, **METHODS[method][0]) as store:
        store.ingest(bursty(random.Random(1), 420))
        assert [row["t"] for row in store.sql("from baskets order by t")] == list(range(401, 421))


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("method", ["approximate", "sw", "fcp-published", "ats", "maxfreq"])
def test_under_a_budget_the_promise_holds_up_to_the_stated_size(db, monkeypatch, method, seed):
    rng, options, stream, promise = case(method, seed)
    budget, done = rng.choice([9, 25, 45]), 0
    if promise is is_literal:  # the paper's records outlive the window, and so does a cut's effect
        options, promise = options | {"window": LENGTH}, has_literal_answer
    monkeypatch.setattr("miner.monitors.maxfreq._LEAST_BUDGET", 1)
    monkeypatch.setattr("miner.monitors.maxfreq._PATIENCE", rng.choice([0, 1000]))
    with miner.open(db, max_itemsets=budget, **options) as store:
        for t in splits(rng, LENGTH, 5):
            store.ingest(stream[done:t])
            done, size = t, monitor_row(store)["complete_to_size"]
            assert len(answer(store)) <= budget
            if size == 0:
                assert not answer(store)
            else:
                sizes = {"max_size": size or options["max_size"]}
                promise(store, stream[:t], options | sizes)


@pytest.mark.parametrize("method", ["approximate", "sw", "fcp-published", "ats", "watch"])
def test_keeps_its_promise_over_several_tiles_of_bits(db, method):
    fixed, _, promise = METHODS[method]
    options = {"window": 3000, "min_support": 0.1, "error": 0.05, "block": 17_000, "max_size": None}
    options = fixed | (
        {"watch": ["a", "a,b"], "min_window": None} if method == "watch" else options
    )
    stream = bursty(random.Random(2), 17_500, "ab")
    stream = [basket if basket[0] in "ab" else ["c"] for basket in stream]
    with miner.open(db, **options) as store:
        store.ingest(stream)
        promise(store, stream, options)
