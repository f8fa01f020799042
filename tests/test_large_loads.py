"""Loads of many batches: tables that need no sorting, and batches that share a commit."""

import random
from itertools import accumulate

import oracle
import pytest
from exports import TIMED, as_csv, by_id, grouped, sales, write
from streams import answer, snapshots

import miner
from miner.engine import commit
from miner.sources.files import tables
from miner.sources.staging import run, scratch, stage
from miner.store import database
from miner.store.database import Database

OPTIONS = {"window": "5d", "min_support": 0.2, "snapshot_every": "1d", "block": 20, "keep": "all"}


@pytest.fixture(autouse=True)
def small_pieces(monkeypatch):
    """Chunks cut baskets in two, a stage spills to disk, and a batch is about two days."""
    monkeypatch.setattr(tables, "_CHUNK_BYTES", 700)
    monkeypatch.setattr(run, "_HELD_BYTES", 3000)
    monkeypatch.setattr(scratch, "_FETCH_PARTS", 7)
    monkeypatch.setattr(scratch, "_BATCH_PARTS", 20)
    monkeypatch.setattr(stage, "_LARGE", 1)


def check(store, rows):
    days = {}
    for row in rows:
        days.setdefault(row[1][:10], []).append(row)
    dates = sorted(days)
    expected = {
        date: oracle.frequent(
            list(grouped([r for d in dates[max(i - 4, 0) : i + 1] for r in days[d]]).values()), 0.2
        )
        for i, date in enumerate(dates)
    }
    assert by_id(store) == grouped(rows)
    assert answer(store) == expected.pop(dates[-1])
    assert {f"{at:%F}": rows for at, rows in snapshots(store, by="period").items()} == expected


@pytest.mark.parametrize("disorder", ["none", "same times", "last row", "id again", "files"])
def test_a_table_is_sorted_only_if_it_must_be(db, tmp_path, monkeypatch, disorder):
    rows = sales(random.Random(1), 20)
    if disorder == "same times":
        rows = [[receipt, time[:10] + " 09:00:00", *rest] for receipt, time, *rest in rows]
    elif disorder == "last row":
        rows.append(["0", rows[0][1], "a", "1"])
    elif disorder == "id again":  # in order of time, and yet a part of an earlier basket
        rows.append(["229", rows[-1][1].replace(":00", ":01"), "z", "1"])
    cut = next(index for index, row in enumerate(rows) if row[0] == "100")
    halves = [rows[:cut], rows[cut:]][:: -1 if disorder == "files" else 1]
    files = [write(tmp_path / f"{n}.csv", as_csv(half)) for n, half in enumerate(halves)]
    sorters, plain = [], scratch.Sorter
    monkeypatch.setattr(scratch, "Sorter", lambda **how: sorters.append(how) or plain(**how))
    with miner.open(db, **OPTIONS) as store:
        store.ingest(*files, **TIMED)
        check(store, rows)
        order = [int(row["id"]) for row in store.sql("from baskets order by t")]
    assert order == sorted(order)
    assert len(sorters) == (disorder not in ("none", "same times"))


@pytest.mark.parametrize("failing", [1, 3, 5, 9])
def test_batches_that_share_a_commit_stand_or_fall_together(db, tmp_path, monkeypatch, failing):
    monkeypatch.setattr(commit, "_LARGEST_COMMIT", 70)
    rows = sales(random.Random(2), 20)
    path, taken, plain = write(tmp_path / "all.csv", as_csv(rows)), [], commit.Commit.take_in

    def take_in(self, delivery):
        if len(taken) == failing:
            raise miner.StoreError("the disk is full")
        taken.append(len(delivery.batch))
        return plain(self, delivery)

    with miner.open(db, **OPTIONS) as store, monkeypatch.context() as patched:
        patched.setattr(commit.Commit, "take_in", take_in)
        with pytest.raises(miner.StoreError, match="disk is full"):
            store.ingest(path, **TIMED)
    committed = 0
    for total in accumulate(taken):
        committed = total if total - committed >= 70 else committed
    with miner.open(db) as store:
        assert store.status()["transactions"] == committed
        store.ingest(path, **TIMED)
        check(store, rows)


def test_only_reads_and_writes_of_baskets_are_held_to_little_memory(db, tmp_path, monkeypatch):
    limited, plain = set(), Database._result

    def noting(self, statement, parameters):
        (limit,) = self._driver.execute("select current_setting('memory_limit')").fetchall()[0]
        limited.update([str(statement)[:24]] * (limit != usual))
        return plain(self, statement, parameters)

    with miner.open(db, **OPTIONS) as store:
        usual = store.sql("select current_setting('memory_limit') as bytes")[0]["bytes"]
        monkeypatch.setattr(Database, "_result", noting)
        store.ingest(write(tmp_path / "a.csv", as_csv(sales(random.Random(1), 20))), **TIMED)
    assert limited == {"INSERT INTO _baskets BY ", "store/baskets_by_time"}


def test_a_large_store_is_vacuumed_once_enough_of_it_is_deleted(db, monkeypatch):
    monkeypatch.setattr(database, "_LARGE_ROWS", 1000)
    sizes = []
    for _ in range(14):
        with miner.open(db, window=200_000) as store:
            sizes.append(store.sql("select sum(estimated_size) n from duckdb_tables()")[0]["n"])
            store.ingest([["a"]] * 100_000)
    assert max(sizes) < 800_000
