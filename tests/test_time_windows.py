"""Time windows against brute force: calendars, late baskets, retention and snapshots."""

import os
import random
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import oracle
import pytest
from streams import answer, bursty, monitor_row, snapshots, splits

import miner

SEEDS = range(int(os.environ.get("MINER_TEST_SEEDS", 12)))
START = datetime(2024, 1, 1)


def timed(rng, length):
    """Baskets in order of time, on quiet days, busy days and none."""
    time, stream = START, []
    for basket in bursty(rng, length):
        if rng.random() < 0.03:
            time += timedelta(days=rng.choice([1, 1, 1, 2, 9]))
        time += timedelta(minutes=rng.randrange(20))
        stream.append((time, basket))
    return stream


def window(stream, days, last=None):
    last = last or max(time for time, _ in stream).date()
    return [basket for time, basket in stream if 0 <= (last - time.date()).days < days]


def add_all(store, stream):
    for time, basket in stream:
        store.add(basket, time)
    store.commit()


def random_options(rng):
    return {
        "window": f"{rng.choice([1, 2, 5])}d",
        "period": "1d",
        "min_support": rng.choice([0.1, 0.25, 0.4]),
        "block": rng.choice([None, 16, 40, 100]),
    }


@pytest.mark.parametrize("seed", SEEDS)
def test_exact_in_any_order(db, seed):
    rng = random.Random(seed)
    options, stream = random_options(rng), timed(rng, 500)
    for _ in range(rng.choice([0, 2, 6])):  # some runs of baskets arrive late
        start = rng.randrange(len(stream))
        run, stream[start : start + 25] = stream[start : start + 25], []
        later = rng.randrange(start, len(stream) + 2)
        stream[later:later] = run
    store, done = miner.open(db, **options), 0
    for t in splits(rng, len(stream), 9):
        add_all(store, stream[done:t])
        store.ingest(trust_dates=True)  # a run that is days early would wait for its time
        done = t
        if rng.random() < 0.3:
            store.close()
            store = miner.open(db)
        baskets = window(stream[:t], int(options["window"][0]))
        assert answer(store) == oracle.frequent(baskets, options["min_support"])
        assert monitor_row(store)["window_size"] == len(baskets)
    store.close()


@pytest.mark.parametrize("seed", SEEDS)
def test_a_snapshot_for_each_day_that_is_over(db, seed):
    rng = random.Random(seed)
    options, stream = random_options(rng), timed(rng, 500)
    with miner.open(db, snapshot_every="1d", **options) as store:
        ends = splits(rng, len(stream), rng.choice([1, 8]))
        for start, end in zip([0, *ends], ends, strict=False):
            add_all(store, stream[start:end])
        taken = {period.date(): rows for period, rows in snapshots(store, by="period").items()}
    days = sorted({time.date() for time, _ in stream})[:-1]
    windows = {day: window(stream, int(options["window"][0]), day) for day in days}
    expected = {day: oracle.frequent(b, options["min_support"]) for day, b in windows.items()}
    assert taken == {day: rows for day, rows in expected.items() if rows}


@pytest.mark.parametrize("seed", SEEDS)
def test_approximate_misses_nothing_and_counts_the_late(tmp_path, seed):
    rng = random.Random(seed)
    options, in_order = random_options(rng), timed(rng, 500)
    days, stream, late = int(options["window"][0]), [], 0
    for time, basket in in_order:
        stream.append((time, basket))
        if days > 1 and rng.random() < 0.05:
            stream.append((time - timedelta(days=1), ["late"]))
            late += 1
    answers = []
    for commits in (1, 12):
        path, done = tmp_path / f"{commits}.duckdb", 0
        for t in splits(rng, len(stream), commits):
            with miner.open(path, approximate=True, **options) as store:
                add_all(store, stream[done:t])
                rows = {tuple(row["items"]): row for row in store.sql("from frequent_itemsets")}
                unapplied, done = monitor_row(store)["unapplied"], t
            baskets = window([entry for entry in stream[:t] if entry[1] != ["late"]], days)
            assert set(oracle.frequent(baskets, options["min_support"])) <= set(rows)
            counts = oracle.counts(baskets)
            assert all(r["count_low"] <= counts[k] <= r["count_high"] for k, r in rows.items())
        assert unapplied == late
        answers.append(rows)
    assert answers[0] == answers[1]


@pytest.mark.parametrize(
    ("zone", "span", "period", "newest", "hours"),
    [
        ("Europe/London", "1d", "1d", "2024-03-31 23:30", 23),
        ("Europe/London", "1d", "1d", "2024-10-27 23:30", 25),
        ("America/Sao_Paulo", "1d", "1d", "2018-11-04 23:30", 23),  # this day had no midnight
        ("Europe/London", "3h", "1h", "2024-10-27 02:30", 3),
        ("Europe/London", "6h", "6h", "2024-10-27 05:30", 7),
        ("Asia/Kolkata", "2h", "1h", "2024-05-01 10:30", 2),
        ("UTC", "1w", "1w", "2024-05-01 23:30", 72),  # a Wednesday
        ("Europe/London", "1mo", "1mo", "2024-03-02 23:30", 48),
    ],
)
def test_periods_follow_the_local_clock(db, zone, span, period, newest, hours):
    last = datetime.fromisoformat(newest).replace(tzinfo=ZoneInfo(zone)).astimezone(UTC)
    with miner.open(db, window=span, period=period) as store:
        store.ingest([], timezone=zone)
        add_all(store, [(last - timedelta(minutes=30 * i), ["a"]) for i in range(200)][::-1])
        assert answer(store) == {("a",): 2 * hours}
        assert str(store.sql("select max(time) t from baskets")[0]["t"])[:16] == newest


def daily(days):
    return [(START + timedelta(days=day), [f"day{day}"]) for day in days]


@pytest.mark.parametrize(("keep", "kept"), [(None, 6), ("10d", 10), ("all", 20), (15, 15)])
def test_two_windows_are_kept_or_what_keep_asks(db, keep, kept):
    with miner.open(db, window="3d", keep=keep) as store:
        add_all(store, daily(range(12)))
        add_all(store, daily(range(12, 20)))
        assert store.status()["kept_baskets"] == kept


def test_baskets_older_than_what_is_kept_are_counted_as_too_old(db):
    with miner.open(db, window="3d") as store:
        add_all(store, daily(range(10, 20)))
        add_all(store, daily([13, 14]))
        status = store.status()
    assert status["transactions"] == 11
    assert status["last_loads"][0]["dropped"] == {"baskets too old": 1}


def test_a_shorter_keep_asks_first(db, cli):
    with miner.open(db, window="3d", keep="all") as store:
        add_all(store, daily(range(20)))
    with pytest.raises(miner.ConfirmationError, match="delete 12 kept baskets"):
        miner.open(db, keep="8d")
    assert cli("status", db, "--json").json["keep"] == "all"
    with miner.open(db, keep="8d", force=True) as store:
        add_all(store, daily([20]))
        assert store.status()["kept_baskets"] == 8 + 1  # deletion lags by a load


def test_status_names_the_periods_without_data(db, cli):
    with miner.open(db, window="7d") as store:
        add_all(store, daily([0, 4, 5, 8]))
    status = cli("status", db, "--json").json
    assert status["newest_event"] == "2024-01-09T00:00:00"
    assert status["newest_event_age_seconds"] > 86_400
    assert status["monitors"][0]["empty_periods"] == [
        {"start": "2024-01-03T00:00:00", "periods": 2},
        {"start": "2024-01-07T00:00:00", "periods": 2},
    ]
    assert "Periods without data: 4" in cli("status", db).out


def test_a_monitor_added_later_is_filled_from_the_kept_baskets(db):
    with miner.open(db, window="3d") as store:
        add_all(store, daily(range(20)))
        store.add_monitor("covered", window="5d")
        store.add_monitor("short", window="8d")
        assert len(answer(store, "covered")) == 5 and not monitor_row(store, "covered")["partial"]
        assert len(answer(store, "short")) == 6 and monitor_row(store, "short")["partial"]
        add_all(store, daily([20, 21]))
        assert len(answer(store, "short")) == 8 and not monitor_row(store, "short")["partial"]


def test_a_time_window_refuses_baskets_without_times(db):
    with miner.open(db, window="3d") as store:
        with pytest.raises(miner.UsageError, match="time"):
            store.ingest([["a"]])
        assert store.status()["transactions"] == 0
