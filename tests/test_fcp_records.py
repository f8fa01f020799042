"""The answer comes from the records, and each pruning query earns its place."""

import random

import oracle
import pytest
import sqlalchemy
from streams import answer, bursty, monitor_row, snapshots
from test_fcp_exact import check_records

import miner
from miner.monitors import admission
from miner.monitors.fcp import paths
from miner.store import statements


def run_and_check(db):
    stream = bursty(random.Random(3), 900)
    with miner.open(db, window=200, min_support=0.2, block=40) as store:
        for t in range(45, len(stream) + 1, 45):
            store.ingest(stream[t - 45 : t])
            assert answer(store) == oracle.frequent(stream[max(t - 200, 0) : t], 0.2)
            check_records(store, stream[:t])
        assert store.status()["kept_baskets"] == 400 + 45  # deletion lags by a load


def test_the_stream_passes_with_every_query_on(db):
    run_and_check(db)


@pytest.mark.parametrize(
    "name",
    [
        "fcp/prune_records",
        "fcp/prune_rqueue",
        "fcp/adjust_start",
        "fcp/update_records",
        "store/drop_baskets",
    ],
)
def test_switching_off_a_query_is_noticed(db, monkeypatch, name):
    real, nothing = statements.statement, sqlalchemy.text("SELECT 1 id, 1, 1, 1 WHERE false")
    monkeypatch.setattr(statements, "statement", lambda n: nothing if n == name else real(n))
    with pytest.raises((AssertionError, ValueError)):
        run_and_check(db)


def test_a_full_window_is_never_mined_again(db, monkeypatch):
    stream = list(miner.generate("T4.I3.D90K.N200.L100", drift=2))
    with miner.open(db, window=20_000, min_support=0.01, snapshot_every=5000) as store:
        store.ingest(stream[:20_000])
        monkeypatch.delattr(admission.BlockMonitor, "mine_window")
        for start, end in [(20_000, 20_001), (20_001, 31_234), (31_234, 90_000)]:
            store.ingest(stream[start:end])
            assert monitor_row(store)["way"] == "records"
        assert answer(store) == oracle.frequent(stream[-20_000:], 0.01)
        assert snapshots(store)[40_000] == oracle.frequent(stream[20_000:40_000], 0.01)


def test_records_take_over_again_after_a_bulk_load_that_mined(db, monkeypatch):
    monkeypatch.setattr(paths, "MANY_RECORDS", 1)
    stream = bursty(random.Random(5), 1000)
    ways = []
    with miner.open(db, window=200, min_support=0.2, block=40) as store:
        for start, end in [(0, 150), (150, 700), (700, 713), (713, 800)]:
            store.ingest(stream[start:end])
            assert answer(store) == oracle.frequent(stream[max(end - 200, 0) : end], 0.2)
            check_records(store, stream[:end])
            ways.append(monitor_row(store)["way"])
    assert ways == ["records", "mined window", "records", "records"]


def test_a_pattern_that_fades_loses_its_record(db):
    with miner.open(db, window=100, min_support=0.2, block=20) as store:
        store.ingest([["a", "b"]] * 100)
        for _ in range(15):
            store.ingest([["a", "b"]] + [["a"]] * 49)  # in every window, but far below the error
        assert [row["items"] for row in store.sql("from fcp_records")] == [["a"]]


def test_a_huge_basket_cuts_the_answer_until_it_leaves(db):
    ordinary, huge = [["a", "b"], ["a"]] * 150, [f"i{n}" for n in range(60)]
    with miner.open(db, window=300, min_support=0.1, max_itemsets=5000) as store:
        store.ingest(ordinary + [huge] * 100)
        assert monitor_row(store)["complete_to_size"] == 2
        assert len(answer(store)) == 3 + 60 + 60 * 59 // 2
        store.ingest(ordinary[:271])
        assert monitor_row(store)["complete_to_size"] is None
        assert set(answer(store)) == {("a",), ("b",), ("a", "b")}


def test_unused_items_are_collected_and_their_ids_used_again(db, monkeypatch):
    monkeypatch.setattr("miner.engine.engine._SPARE_ITEMS", 50)
    stream = [["always", f"new{t}", f"lately{t // 30}"] for t in range(1500)]
    for start in range(0, len(stream), 300):
        with miner.open(db, window=40, min_support=0.2, snapshot_every=100) as store:
            for end in range(start + 60, start + 301, 60):
                store.ingest(stream[end - 60 : end])
                assert answer(store) == oracle.frequent(stream[end - 40 : end], 0.2)
    with miner.open(db, read_only=True) as store:
        assert store.sql("select max(id) id from _items")[0]["id"] < 400
        assert snapshots(store)[100] == oracle.frequent(stream[60:100], 0.2)
        kept = [row["items"] for row in store.sql("from baskets order by t")]
        assert kept == [sorted(basket) for basket in stream[-80 - 60 :]]
