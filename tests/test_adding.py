"""`Store.add`: a basket that it accepts is committed once, and one that it refuses never."""

import random
from contextlib import suppress
from datetime import UTC, datetime, timedelta

import pytest
from processes import stored_baskets, transactions
from streams import answer

import miner
from miner.engine import buffer as adding
from miner.engine.engine import Engine

DAY = datetime(2024, 3, 1, 12)


def test_baskets_are_committed_by_commit_by_a_read_and_on_close(db):
    with miner.open(db) as store:
        store.add(["a"])
        assert transactions(db) == 0
        store.commit()
        assert transactions(db) == 1
        store.add(["a"])
        assert answer(store) == {("a",): 2}
        store.add(["a"])
    assert transactions(db) == 3
    store.close()
    with pytest.raises(miner.UsageError, match="closed"):
        store.add(["a"])


def test_a_second_of_adding_commits(db, monkeypatch):
    clock = [0.0]
    monkeypatch.setattr(adding, "monotonic", lambda: clock[0])
    with miner.open(db) as store:
        for clock[0] in (0, 0.5, 1.1):
            store.add(["a"])
        assert transactions(db) == 3


def test_a_basket_is_copied_and_tidied(db):
    with miner.open(db) as store:
        basket = ["b", " a ", "a", 7, None, "", "x\0y", "é"]
        store.add(basket)
        basket.clear()
        store.add([])
        store.add(iter(["c"]), time=DAY)
        store.add({"d"})
        assert stored_baskets(store) == [["7", "a", "b", "x\0y", "é"], ["c"], ["d"]]


@pytest.mark.parametrize(
    ("basket", "time"),
    [
        ("milk", DAY),
        (["\ud800"], DAY),
        ([["nested"]], DAY),
        (["a"], None),
        (["a"], "yesterday"),
        (["a"], datetime.now(UTC) + timedelta(days=3)),
    ],
)
def test_a_refused_basket_spoils_no_other(db, basket, time):
    with miner.open(db, window="7d") as store:
        store.add(["before"], time=DAY)
        with pytest.raises(miner.MinerError):
            store.add(basket, time=time)
        store.add(["after"], time=DAY)
        assert stored_baskets(store) == [["before"], ["after"]]


@pytest.mark.parametrize("zone", [None, "Pacific/Auckland", "America/Los_Angeles"])
@pytest.mark.parametrize("time", [datetime.min, datetime(1, 1, 3), datetime(1900, 1, 1)])
def test_no_time_is_accepted_that_cannot_be_committed(db, zone, time):
    with miner.open(db, window="1mo") as store:
        store.ingest([], timezone=zone)
        with suppress(miner.InputError):
            store.add(["old"], time=time)
        store.commit()
        store.add(["new"], time=DAY)
        assert answer(store) == {("new",): 1}


def test_an_interrupt_just_after_a_commit_repeats_nothing(db, monkeypatch):
    commit = Engine.commit

    def interrupted(engine, delivery):
        commit(engine, delivery)
        raise KeyboardInterrupt

    with miner.open(db) as store:
        for name in "ab":
            store.add([name])
            with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
                patch.setattr(Engine, "commit", interrupted)
                store.commit()
        store.add(["c"])
        assert stored_baskets(store) == [["a"], ["b"], ["c"]]


@pytest.mark.parametrize("seed", range(12))
def test_any_python_item_stays_as_it_is(db, seed):
    rng = random.Random(seed)
    odd = ['"', 'a"b', '"q"', "x\ny", "x\ry", "x\0y", "x\x1fy", "\x01", "\x012", "a, [b]", " é "]
    pool = rng.choice([["a", "b"], [1, 20, 0], [1, -2], ["a", 7, "7"], ["a", rng.choice(odd)], odd])
    baskets = [rng.choices(pool, k=rng.randrange(4)) for _ in range(30)]
    expected = [sorted({str(item).strip() for item in basket}) for basket in baskets if basket]
    with miner.open(db) as store:
        store.ingest(baskets)
        for basket in baskets:
            store.add(basket)
        assert [row["items"] for row in store.sql("from baskets order by t")] == 2 * expected
