"""No basket, host or file moves "now" far unless the stream has moved."""

import json
import random
from datetime import UTC, datetime, timedelta

import pytest
import shop
from processes import eventually, following, transactions
from shop import READING, day, export
from streams import answer, monitor_row

import miner
from miner.core import periods

PAST = datetime(2024, 3, 1, 12)
MINUTE, HOUR = timedelta(minutes=1), timedelta(hours=1)
EVENTS = {"columns": "host", "time": "ts"}


def wall():
    return datetime.now(UTC).replace(tzinfo=None, microsecond=0)


def steady(end, count=480, host="a"):
    """An event a second, up to `end`."""
    return [(end - timedelta(seconds=back), host) for back in range(count)][::-1]


def as_lines(events):
    return "".join(json.dumps({"ts": str(time), "host": host}) + "\n" for time, host in events)


class Way:
    """Brings events into a store by `add`, in files, or through a follower."""

    def __init__(self, kind, db, window="10m"):
        self.kind, self.db, self.sent, self.folder = kind, db, 0, db.parent
        miner.open(db, window=window).close()

    def send(self, events):
        self.sent += len(events)
        if self.kind == "follow":
            with (log := self.folder / "app.jsonl").open("a") as file:
                file.write(as_lines(events))
            with following(self.db, log, **EVENTS):
                eventually(lambda: sum(self.counts()[:2]) == self.sent)
            return
        with miner.open(self.db) as store:
            if self.kind == "file":
                (path := self.folder / f"{self.sent}.jsonl").write_text(as_lines(events))
                store.ingest(path, **EVENTS)
            for time, host in events if self.kind == "add" else ():
                store.add([f"host={host}"], time)

    def counts(self):
        """How many baskets were counted, wait, and are in the window."""
        with miner.open(self.db, read_only=True) as store:
            status = store.status()
        return status["transactions"], status["waiting"], status["monitors"][0]["window_size"]


@pytest.fixture(params=["add", "file", "follow"])
def way(request, db):
    return Way(request.param, db)


@pytest.mark.parametrize("alone", [False, True])
@pytest.mark.parametrize("live", [False, True])
def test_one_event_hours_ahead_waits_and_is_reported(way, live, alone, caplog):
    end = wall() if live else PAST
    events, stray = steady(end), [(end + 3 * HOUR, "wrong")]
    way.send(events[:400] + stray * (not alone))
    if alone:
        way.send(stray)
    way.send(events[400:])
    assert way.counts() == (480, 1, 480)
    assert "ahead of the stream" in caplog.text
    with miner.open(way.db) as store:
        assert [row["items"] for row in store.sql("from waiting_baskets")] == [["host=wrong"]]
        assert "1 basket ahead of the stream" in " ".join(store.top().notes)
        store.ingest(trust_dates=True)
        assert answer(store) == {("host=wrong",): 1}
        assert store.status()["kept_baskets"] == 481


def test_a_fast_hosts_events_wait_for_the_wall_clock(way):
    end = wall()
    fast = [(time + 8 * MINUTE, "fast") for time, _ in steady(end - MINUTE, 400)[::10]]
    way.send(steady(end))
    way.send(fast)
    assert way.counts()[0] - way.counts()[2] == 0 and way.counts()[1] >= 35


@pytest.mark.parametrize("size", [7, 100, 5000])
def test_in_a_replay_they_count_as_the_stream_reaches_them(db, size):
    rng, events = random.Random(1), []
    for time, host in steady(PAST, 1500):
        events += [(time, host), *[(time + 8 * MINUTE, "fast")] * (rng.random() < 0.2)]
    with miner.open(db, window="10m") as store:
        for number, (time, host) in enumerate(events):
            store.add([host], time)
            if number % size == 0 and number > 1500:
                store.commit()
        reached = [host for time, host in events if PAST - 9 * MINUTE <= time <= PAST]
        assert answer(store) == {(host,): reached.count(host) for host in ("a", "fast")}
        assert store.status()["waiting"] == sum(time > PAST for time, _ in events)


def test_an_idle_follower_lets_a_basket_in_when_its_time_has_come(db, monkeypatch):
    way, end = Way("follow", db), wall()
    way.send([*steady(end), (end + HOUR, "early")])
    ahead = periods.latest_plausible() + 2 * periods.HOUR
    with following(db, way.folder / "app.jsonl"):
        monkeypatch.setattr(periods, "latest_plausible", lambda: ahead - periods.HOUR + 10**6)
        eventually(lambda: transactions(db) == 481)


@pytest.mark.parametrize(("live", "count"), [(True, 1), (False, 10)])
def test_traffic_that_resumes_after_an_outage_moves_it_at_once(way, live, count):
    end = wall() if live else PAST
    way.send(steady(end - 5 * HOUR))
    way.send(steady(end, count, "b"))
    assert way.counts() == (480 + count, 0, count)


def test_an_outage_deletes_nothing_and_leaves_a_baseline(db):
    way = Way("add", db)
    way.send(steady(PAST))
    for later in range(3):
        way.send(steady(PAST + 5 * HOUR + later * MINUTE, 60, "b"))
    with miner.open(db) as store:
        assert store.status()["kept_baskets"] == 660
        rows = {row["items"][0]: (row["count_before"], row["count"]) for row in store.changes()}
    assert rows == {"host=a": (480, 0), "host=b": (0, 180)}


@pytest.mark.parametrize("hours", [1, 10])
def test_a_stream_on_a_local_clock_east_of_utc_never_waits(way, hours):
    events = steady(wall() + hours * HOUR)
    for part in (events[:1], events[1:400], events[400:401], events[401:]):
        way.send(part)
        assert way.counts()[1] == 0


@pytest.mark.parametrize("window", ["1d", "2d", "7d"])
def test_a_small_store_gets_its_next_day(db, window):
    way = Way("file", db, window)
    for number in range(4):
        way.send(steady(PAST + timedelta(days=number * 1.1), 3))
        assert way.counts()[:2] == (3 * number + 3, 0)


@pytest.mark.parametrize("together", [False, True])
def test_a_file_that_is_a_year_late_is_refused_by_name(db, tmp_path, together):
    rng = random.Random(1)
    good = [export(tmp_path / f"{number}.csv", day(rng, number)) for number in range(7)]
    wrong = export(tmp_path / "wrong.csv", day(rng, 373))
    with miner.open(db, window="7d") as store:
        store.ingest(*good * (not together), **READING)
        before = store.status()["transactions"]
        with pytest.raises(miner.InputError, match=r"wrong\.csv .* 367 days .*--trust-dates"):
            store.ingest(*good, wrong)
        assert store.status()["transactions"] == before
        store.ingest(*good, wrong, trust_dates=True)
        assert monitor_row(store)["window_size"] == 12
        assert store.status()["kept_baskets"] == 96


@pytest.mark.parametrize("days", [20, 380])
def test_a_few_misdated_rows_of_a_file_wait_until_a_correction_replaces_them(db, tmp_path, days):
    rows = day(random.Random(1), 0, 40)
    late = [r._replace(time=r.time + timedelta(days)) if r.id == "0-7" else r for r in rows]
    with miner.open(db, window="7d", min_support=0.3) as store:
        (load,) = store.ingest(export(tmp_path / "a.csv", late), **READING)
        assert load.dropped == {"baskets that wait for their time": 1}
        store.ingest(export(tmp_path / "a.csv", rows), replace=True)
        assert store.status()["waiting"] == 0
        assert shop.stored_answers(store)[0] == shop.answers(shop.baskets_of([(rows, 0)]), 7, 0.3)


def test_dates_of_1970_do_not_make_the_real_ones_a_leap(db):
    way = Way("file", db)
    way.send([(datetime(1970, 1, 2), "unset")] * 3 + steady(PAST))
    assert way.counts()[1:] == (0, 480)
