"""A commit costs what changed: which path it takes, what it reads, and what carries the count."""

import random
from datetime import datetime, timedelta

import duckdb
import oracle
import pyarrow as pa
import pytest
from streams import answer, monitor_row

import miner
from miner.monitors.fcp import paths
from miner.store.database import Database

ROLES = {"basket": "id", "item": "item", "time": "time"}
WEEK = {"window": "7d", "min_support": 0.1, "block": 100}
A_DAY = 200
NIGHT = paths.Commit(
    arrived=150_000,
    n=4_000_000,
    allowance=25,
    worthwhile=True,
    replaces_window=False,
    stale=False,
    records=60_000,
    snapshots=1,
    snapshot_baskets=4_000_000,
)
BULK = {"arrived": 3_000_000, "n": 20_000, "replaces_window": True, "records": 300}


@pytest.mark.parametrize(
    ("differences", "records", "snapshots"),
    [
        ({}, "updated", "stop"),
        ({"snapshots": 0, "snapshot_baskets": 0}, "updated", "stop"),
        ({"snapshots": 150, "snapshot_baskets": 600_000_000}, "updated", "sweep"),
        ({"stale": True}, "rebuilt", "mine"),
        ({"worthwhile": False, "snapshots": 150, "snapshot_baskets": 10**9}, "skipped", "mine"),
        (BULK | {"snapshots": 600, "snapshot_baskets": 12_000_000}, "rebuilt", "sweep"),
        (BULK | {"snapshots": 3, "snapshot_baskets": 60_000}, "rebuilt", "mine"),
        (BULK | {"records": 9000, "snapshot_baskets": 12_000_000}, "skipped", "mine"),
        (BULK | {"records": 9000, "arrived": 30_000, "snapshot_baskets": 0}, "rebuilt", "mine"),
    ],
)
def test_the_path_of_a_commit(differences, records, snapshots):
    assert paths.choose(NIGHT._replace(**differences)) == (records, snapshots)


def day(number, seed=0):
    """By id, the baskets of a steady day: each itemset is far from the threshold."""
    rng, odds = random.Random(f"{number} {seed}"), {"a": 0.9, "b": 0.6, "c": 0.5}
    return {
        f"{number}-{k}": [item for item, p in odds.items() if rng.random() < p] + [f"rare{k}"]
        for k in range(A_DAY)
    }


def load(store, baskets, **options):
    rows = [
        (key, datetime(2024, 1, 1) + timedelta(days=int(key.partition("-")[0])), item)
        for key, items in baskets.items()
        for item in items
    ]
    store.ingest(
        pa.table(list(zip(*rows, strict=True)), ["id", "time", "item"]), **ROLES, **options
    )


def truth(*days):
    return oracle.frequent([basket for one in days for basket in one.values()], 0.1)


@pytest.fixture
def week(db):
    """A store of the days 0 to 9, but for day 7."""
    with miner.open(db, **WEEK) as store:
        for number in (0, 1, 2, 3, 4, 5, 6, 8, 9):
            load(store, day(number))
    return db


def test_nights_late_days_and_corrections_read_no_baskets_of_other_days(week, monkeypatch, cli):
    read, plain = [], Database.arrow

    def noting(self, statement, **parameters):
        rows = plain(self, statement, **parameters)
        if {"item_ids", "t"} <= set(rows.column_names):
            read.extend(rows["t"].to_pylist())
        return rows

    days = {number: day(number) for number in (3, 4, 5, 6, 8, 9)}
    with miner.open(week) as store:
        monkeypatch.setattr(Database, "arrow", noting)
        for number, seed, replace in ((10, 0, False), (7, 0, False), (5, 1, True), (11, 0, False)):
            days[number] = day(number, seed)
            read.clear()
            load(store, days[number], replace=replace)
            assert answer(store) == truth(*(days[n] for n in days if n > max(days) - 7))
            row = monitor_row(store)
            assert (row["way"], row["path"], row["recounted"]) == ("records", "updated", 0)
            assert set(read) <= set(range(5 * A_DAY + 1, 6 * A_DAY + 1))
            assert bool(read) == (replace or number == 11)  # the corrected forms fill a block
    assert "The last commit updated its records.\n" in cli("status", week).out


def test_status_tells_of_records_that_were_built_or_counted_anew(week, cli):
    with miner.open(week) as store:
        for number in (10, 11):  # too few for a record on the first day, and frequent on the second
            baskets = list(day(number).items())
            some = baskets[::50] if number == 10 else baskets
            load(store, dict(baskets) | {key: ["new", *items] for key, items in some})
        assert answer(store)[("new",)] == 204
        recounted = monitor_row(store)["recounted"]
    assert recounted and f"; {recounted} counted anew" in cli("status", week).out
    with miner.open(week) as store:
        load(store, {k: v for number in range(12, 22) for k, v in day(number).items()})
    assert "The last commit rebuilt its records" in cli("status", week).out


@pytest.mark.parametrize(
    "damage",
    [
        "update _fcp_records set f = f + 1 where items = ['a']",
        """delete from _fcp_rqueue where rowid = (
            select arg_min(q.rowid, start) from _fcp_rqueue q join _fcp_records r on r.id = record
            where items = ['a'])""",
    ],
)
def test_the_answer_hangs_on_f_and_the_rqueue(week, damage):
    with duckdb.connect(week) as client:
        assert client.execute(damage).fetchall() == [(1,)]
    with miner.open(week) as store:
        load(store, day(10))
        found, true = answer(store), truth(*map(day, (4, 5, 6, 8, 9, 10)))
    assert found.pop(("a",)) > true.pop(("a",))
    assert found == true


@pytest.mark.parametrize("approximate", [False, True])
def test_a_monitored_itemsets_history_comes_from_its_rqueue(db, approximate):
    with miner.open(db, **WEEK, approximate=approximate) as store:
        for number in range(10):
            load(store, day(number))
        steps = list(store.explain(["a", "b"]).history)
        rare = [] if approximate else list(store.explain(["a", "rare1"]).history)
    earlier = [] if approximate else ["baskets"] * 3
    assert [step["source"] for step in steps] == earlier + ["rqueue"] * 7
    for step in steps:
        baskets = day(step["time"].day - 1).values()
        assert (step["t"], step["n"]) == (step["time"].day * A_DAY, A_DAY)
        assert step["count"] == sum({"a", "b"} <= set(basket) for basket in baskets)
    assert [step["source"] for step in rare] == ["baskets"] * 10 * (not approximate)


def test_records_stay_in_use_where_a_block_explodes_just_under_the_threshold(db):
    """A basket of 30 items recurs, often enough to be admitted and too seldom to be frequent."""
    large, days = [f"x{number}" for number in range(30)], []
    with miner.open(db, **WEEK, max_itemsets=2000) as store:
        for number in range(10):
            days.append(day(number))
            load(store, days[-1] | {f"{number}-big{k}": large for k in range(8)})
            whole = [basket for one in days[-7:] for basket in one.values()]
            assert answer(store) == oracle.frequent(whole + [[]] * 8 * len(days[-7:]), 0.1)
            row = monitor_row(store)
            assert row["complete_to_size"] is None
            assert number < 3 or (row["way"], row["path"]) == ("records", "updated")


def test_basket_items_has_a_row_for_each_item_of_a_kept_basket(week):
    with miner.open(week) as store:
        rows = store.sql("select id, item from basket_items")
    days = [day(number) for number in (0, 1, 2, 3, 4, 5, 6, 8, 9)]
    expected = [(key, item) for one in days for key, items in one.items() for item in items]
    assert sorted((row["id"], row["item"]) for row in rows) == sorted(expected)
