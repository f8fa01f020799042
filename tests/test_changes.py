"""What `changes` finds, what it does not, and its statistics."""

import random

import answers_oracle
import oracle
import pytest
from answers_oracle import words
from streams import bursty, write_lines

import miner

PLANTED = ["101", "202", "303"]


def generated(seed, count):
    return list(miner.generate(f"T8.I3.D{count}.N400.L300", seed=seed))


@pytest.mark.parametrize(("seed", "point"), [(1, 20_000), (2, 24_000), (3, 17_000)])
def test_a_combination_that_triples_is_found_and_dated(db, seed, point):
    rng, stream = random.Random(seed), generated(seed, 40_000)
    for t, basket in enumerate(stream):
        if rng.random() < (0.03 if t >= point else 0.01):
            basket += PLANTED
    with miner.open(db, window=20_000) as store:
        store.ingest(stream)
        (row,) = (row for row in store.changes() if row["items"] == PLANTED)
    assert row["change"] == "rose" and abs(row["since"] - point) <= 1000
    held = oracle.occurrences(stream, PLANTED)
    assert row["count_before"] == sum(t <= 20_000 for t in held) == len(held) - row["count"]


def test_streams_without_drift_show_no_change(db):
    quiet = 0
    with miner.open(db, window=4000) as store:
        for seed in range(20):
            store.ingest(generated(seed, 8000))
            quiet += not store.changes()
    assert quiet >= 18


@pytest.mark.parametrize("seed", range(6))
def test_q_values_equal_their_definition(db, seed):
    stream = [
        [*basket, "A"] if "a" in basket else basket
        for basket in bursty(random.Random(seed), 500, "abcd")
    ]
    against = [200, 300][seed % 2]
    before, now = stream[-200 - against : -200], stream[-200:]
    tested = answers_oracle.closed(oracle.frequent(before + now, 0, 10))
    counts_before, counts_now = oracle.counts(before), oracle.counts(now)
    p = {
        itemset: answers_oracle.fisher(counts_now[itemset], counts_before[itemset], 200, against)
        if counts_now[itemset] >= 10 or counts_before[itemset] >= against // 20
        else 1.0
        for itemset in tested
    }
    wanted = {key: q for key, q in answers_oracle.benjamini_hochberg(p).items() if q <= 0.05}
    with miner.open(db, window=200, min_support=0.05, keep="all") as store:
        store.ingest(stream)
        rows = list(store.changes(None, against=against))
        assert list(store.changes(2, against=against)) == rows[:2]
    assert wanted and {tuple(row["items"]): row["q_value"] for row in rows} == pytest.approx(
        wanted, rel=1e-6, abs=0
    )
    assert [row["q_value"] for row in rows] == sorted(row["q_value"] for row in rows)


def test_a_large_new_basket_is_one_row_even_past_the_budget(cli, db, tmp_path):
    kit = [f"part{number:02}" for number in range(40)]
    stream = words(*["old", "x"] * 100) + [kit, ["x"]] * 100
    file = write_lines(tmp_path / "b.dat", stream)
    cli("ingest", db, file, "--window", 200, "--max-itemsets", 1000)
    rows = cli("changes", db, "--json").json
    assert [(r["items"], r["change"], r["count"], r["count_before"]) for r in rows] == [
        (["old"], "fell", 0, 100),
        (kit, "rose", 100, 0),
    ]
    assert all(abs(row["since"] - 200) <= 3 for row in rows)
    assert cli("changes", db, "--all").code == 3
    assert [row["items"] for row in cli("changes", db, "--with", "old", "--json").json] == [["old"]]


def test_a_first_window_has_nothing_to_compare_with(db):
    with miner.open(db) as store:
        store.ingest(words(*["a"] * 50, *["b"] * 50))
        rows = store.changes()
        assert not rows and "--last" in rows.notes[0]
        assert rows.table.schema == store.changes(last=50).table.schema
        assert {row["items"][0]: row["since"] for row in store.changes(last=50)} == {
            "a": 51,
            "b": 51,
        }
