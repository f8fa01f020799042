"""Each basket counts once: ids outlive their baskets, and sessions end with a pause."""

import json
import random
from datetime import datetime, timedelta

import numpy as np
import oracle
import pytest
import shop
from processes import eventually, following, transactions
from shop import READING, Row, day, export
from streams import answer, as_counts, monitor_row, splits

import miner
from miner.engine import dropping
from miner.kernels import lookup
from miner.store import loads

UNTIMED = {"basket": "id", "item": "item"}
START, MINUTE = datetime(2024, 3, 1), timedelta(minutes=1)


def days(numbers, baskets=30):
    return [row for number in numbers for row in day(random.Random(number), number, baskets)]


def test_the_hash_of_an_id_never_changes():
    """Stores hold it."""
    text = np.frombuffer(b"536365C", np.uint8).copy()
    assert lookup.hashes(np.array([0, 6, 7]), text).tolist() == [
        10333695551254476843,
        14577415126949035370,
    ]


@pytest.mark.parametrize("reading", [READING, UNTIMED], ids=["timed", "untimed"])
@pytest.mark.parametrize("how", [{}, {"again": True, "replace": True}])
def test_an_overlap_that_is_no_longer_kept_is_not_counted_again(
    db, tmp_path, monkeypatch, reading, how
):
    monkeypatch.setattr(dropping, "_AT_A_TIME", 7)
    with miner.open(db, window=20, min_support=0.3) as store:
        store.ingest(export(tmp_path / "a.csv", days(range(5))), **reading)
        (load,) = store.ingest(export(tmp_path / "b.csv", days(range(1, 6))), **how)
        assert load.dropped == {"baskets too old": 80, "baskets already loaded": 40}
        assert monitor_row(store)["t"] == 180
        newest = [items for _, items in shop.baskets_of([(days([5]), False)]).values()]
        assert answer(store) == oracle.frequent(newest[-20:], 0.3)
        store.ingest(export(tmp_path / "c.csv", days([6])))  # drops baskets that were stored
        assert store.ingest(export(tmp_path / "d.csv", days(range(2, 7))))[0].baskets == 0


def test_where_ids_were_forgotten_a_basket_of_that_time_is_too_old(db, tmp_path, monkeypatch):
    monkeypatch.setattr(dropping, "_MOST_TIMED_IDS", 40)
    with miner.open(db, window=20) as store:
        store.ingest(export(tmp_path / "a.csv", days(range(8))), **READING)
        assert store.sql("select count(*) n from _dropped_ids")[0]["n"] <= 50
        (load,) = store.ingest(export(tmp_path / "b.csv", days(range(1, 9))))
        assert load.baskets == 30


@pytest.mark.parametrize("reading", [READING, UNTIMED], ids=["timed", "untimed"])
def test_ids_that_start_again_are_refused_though_their_baskets_are_gone(db, tmp_path, reading):
    again = [row._replace(id=row.id.replace("1-", "0-", 1)) for row in days([1])]
    with miner.open(db, window=5) as store:
        store.ingest(export(tmp_path / "a.csv", days([0], 100)), **reading)
        with pytest.raises(miner.InputError, match="two columns"):
            store.ingest(export(tmp_path / "b.csv", again))


@pytest.mark.parametrize("together", [False, True])
@pytest.mark.parametrize(("hours", "attribute"), [(0, "shop"), (2, None)])
def test_two_shops_with_the_same_numbers_are_refused(db, tmp_path, together, hours, attribute):
    paths = []
    for seed, name in enumerate(("north", "south")):
        rows = day(random.Random(seed), 0, 30)
        lines = [
            f"{r.id},{r.time + timedelta(hours=hours * seed)},{r.item},1,{name}\n" for r in rows
        ]
        paths.append(tmp_path / f"{name}.csv")
        paths[-1].write_text("id,time,item,quantity,shop\n" + "".join(lines))
    with miner.open(db, window="7d") as store:
        store.ingest(*paths[: not together], attribute=attribute, **READING)
        with pytest.raises(miner.InputError, match=r"south\.csv.*two columns"):
            store.ingest(*paths)
        store.set(basket="id,shop")
        store.ingest(*paths)
        assert monitor_row(store)["window_size"] == 60


def test_a_span_that_lacks_baskets_that_were_too_old_is_not_given_as_whole(db, tmp_path):
    with miner.open(db, window="2d") as store:
        store.ingest(export(tmp_path / "new.csv", days(range(20, 24))), **READING)
        assert store.top(last="30d")
        (load,) = store.ingest(export(tmp_path / "old.csv", days([10])))
        assert load.dropped == {"baskets too old": 30}
        with pytest.raises(miner.UsageError, match="not kept"):
            store.top(last="30d")
        store.add_monitor("long", window="30d")
        assert monitor_row(store, "long")["partial"]
        store.unload(load)
        assert not monitor_row(store, "long")["partial"]


def test_a_partial_monitor_counts_alike_in_top_and_explain(db, tmp_path):
    with miner.open(db, window=2) as store:
        store.ingest(export(tmp_path / "a.csv", days([5], 1) + days([4], 9)[::-1]), **READING)
        store.ingest(export(tmp_path / "b.csv", days([3], 3)))
        store.add_monitor("week", window="7d")
        assert monitor_row(store, "week")["partial"]
        for row in store.top(monitor="week"):
            assert store.count(row["items"], monitor="week") == row["count"]


@pytest.mark.parametrize("window", ["7d", 100])
@pytest.mark.parametrize("at_once", [False, True])
def test_a_basket_whose_corrected_rows_all_fail_the_filter_is_gone(db, tmp_path, window, at_once):
    rows = days([0])
    returned = [row._replace(quantity=0) if row.id == "0-3" else row for row in rows]
    with miner.open(db, window=window) as store:
        store.ingest(export(tmp_path / "a.csv", rows), **READING)
        path = export(tmp_path / "b.csv", returned)
        store.ingest(*[path] * (not at_once))
        (load,) = store.ingest(path, replace=True)
        assert load.dropped["stored baskets cancelled"] == 1
        assert monitor_row(store)["window_size"] == len(store.sql("from baskets")) == 29


def clicks(rng, count):
    """Some come late."""
    times = [START + MINUTE * (number - rng.choice([0] * 9 + [40])) for number in range(count)]
    return [Row(f"u{rng.randrange(12)}", time, rng.choice("abcde")) for time in times]


def sessions(rows, gap=15 * MINUTE):
    """The last time and the items of each."""
    found, last = [], {}
    for row in sorted(rows, key=lambda row: row.time):
        if row.id not in last or row.time - last[row.id][0] > gap:
            last[row.id] = [row.time, set()]
            found.append(last[row.id])
        last[row.id][0] = row.time
        last[row.id][1].add(row.item)
    return found


@pytest.mark.parametrize("seed", range(6))
def test_sessions_end_with_a_pause_however_the_events_are_split(db, tmp_path, seed):
    rng = random.Random(seed)
    rows, done, paths = clicks(rng, 400), 0, []
    reading = READING | {"session_gap": "15m"}
    with miner.open(db, window="3h", period="1h", min_support=0.2) as store:
        for end in splits(rng, len(rows), rng.choice([1, 5, 15])):
            paths.append(export(tmp_path / f"{end}.csv", rows[max(done - 5, 0) : end]))
            store.ingest(paths[-1], **reading)
            found, done = sessions(rows[:end]), end
            since = max(time for time, _ in found).replace(minute=0) - 120 * MINUTE
            assert answer(store) == oracle.frequent([s for at, s in found if at >= since], 0.2)
        store.unload(paths[-1])
        rest = sessions(rows[: int(paths[-2].stem)] if paths[1:] else [])
        kept = [(row["time"], set(row["items"])) for row in store.sql("from baskets")]
        assert all(list(one) in rest for one in kept)
    mined = miner.mine(*paths, min_support=0.2, limit=None, **reading)
    assert as_counts(mined) == oracle.frequent([items for _, items in found], 0.2)


def test_a_session_that_outlives_its_basket_is_never_a_new_one(db, tmp_path):
    def visit(minute, others):
        rows = [Row(f"{minute}-{k}", START + MINUTE * (minute + 1), "b") for k in range(others)]
        return export(tmp_path / f"{minute}.csv", [Row("u", START + MINUTE * minute, "a"), *rows])

    with miner.open(db, window=3) as store:
        store.ingest(visit(0, 10), session_gap="15m", **READING)
        counted = [store.ingest(visit(minute, 0))[0].baskets for minute in (10, 20, 50)]
    assert counted == [0, 0, 1]


@pytest.mark.parametrize("at_once", [False, True])
def test_an_id_that_returns_after_hours_is_a_bad_row_to_a_follower(db, tmp_path, at_once):
    events = [("u", 0, "a"), ("v", 470, "b"), ("u", 480, "c"), ("w", 481, "d")]
    lines = [
        json.dumps({"id": u, "time": str(START + m * MINUTE), "item": i}) + "\n"
        for u, m, i in events
    ]
    log = tmp_path / "app.jsonl"
    for count, baskets in ((2, 2), (4, 3))[at_once:]:
        log.write_text("".join(lines[:count]))
        with following(db, log, skip_bad_rows=True, time="time", **UNTIMED):
            eventually(lambda baskets=baskets: transactions(db) == baskets)
    with miner.open(db) as store:
        assert answer(store) == {("a",): 1, ("b",): 1, ("d",): 1}
        assert ["--session-gap" in row["cause"] for row in store.sql("from bad_rows")] == [True]


def test_only_the_newest_bad_rows_are_kept_and_all_are_counted(db, tmp_path, monkeypatch):
    monkeypatch.setattr(loads, "MOST_BAD_ROWS", 5)
    with miner.open(db) as store:
        for name in "ab":
            (tmp_path / name).write_text(f"id,item,time\n1,{name},2024-01-01\n" + "2,b,never\n" * 4)
            (load,) = store.ingest(tmp_path / name, skip_bad_rows=True, time="time", **UNTIMED)
        assert [row["load"] for row in store.sql("from bad_rows order by load")] == [1, 2, 2, 2, 2]
        assert load.dropped["bad rows: a time that cannot be read"] == 4
