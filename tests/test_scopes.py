"""Other times, slices and groups of the kept baskets; and monitors that keep few or none."""

import random
from datetime import date, datetime, timedelta

import oracle
import pytest
from answers_oracle import words
from streams import as_counts, bursty

import miner

COLUMNS = {
    "basket": "Receipt",
    "item": "Code",
    "label": "Name",
    "time": "Time",
    "attribute": "Shop",
}
SHOPS = ["North", "North", "O'Hare:1", ""]


def visits(seed, count=600):
    """Baskets with a time and a shop, over some 30 days of which a few have none."""
    rng, time, made = random.Random(seed), datetime(2024, 3, 15), []
    for basket in bursty(rng, count, "abcde"):
        time += timedelta(minutes=rng.choice([60] * 200 + [3000]) * rng.randint(1, 10) // 5)
        made.append((time + timedelta(hours=time.hour == 1), rng.choice(SHOPS), basket))
    return sorted(made)


def export(path, made, first=0):
    lines = [
        f"{number},{time},{shop},{item},Fine {item}\n"
        for number, (time, shop, basket) in enumerate(made, first)
        for item in basket
    ]
    path.write_text("Receipt,Time,Shop,Code,Name\n" + "".join(lines))
    return path


def days_to(made, end, days):
    """The window as it stood at `end`."""
    known = [visit for visit in made if visit[0] <= end]
    return [visit for visit in known if (known[-1][0].date() - visit[0].date()).days < days]


def frequent(made, *bar):
    return oracle.frequent([basket for _, _, basket in made], *bar)


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    """A store whose second load is the earlier one, across a change of the clocks."""
    folder, made = tmp_path_factory.mktemp("shop"), visits(1)
    with miner.open(folder / "s.duckdb", window="7d", min_support=0.1, keep="all") as store:
        for part, first in ((made[300:], 300), (made[:300], 0)):
            store.ingest(
                export(folder / f"{first}.csv", part, first), timezone="Europe/London", **COLUMNS
            )
    with miner.open(folder / "s.duckdb", read_only=True) as store:
        yield store, made


def test_a_time_window_at_any_point(shop):
    store, made = shop
    assert as_counts(store.top(None)) == frequent(days_to(made, made[-1][0], 7), 0.1)
    for time, _, _ in made[::40]:
        midnight = datetime.combine(time.date(), datetime.max.time())
        for at, end in ((time, time), (str(time), time), (str(time.date()), midnight)):
            assert as_counts(store.top(None, at=at)) == frequent(days_to(made, end, 7), 0.1)
        rows = store.top(None, at=time.date(), last="2d", min_support=0.2)
        assert as_counts(rows) == frequent(days_to(made, midnight, 2), 0.2)
    assert not store.top(at=date(2020, 1, 1))


def test_a_count_window_at_a_time_and_against_a_duration(db):
    made = visits(2)
    with miner.open(db, window=100, min_support=0.1, keep="all") as store:
        for time, _, basket in made:
            store.add(basket, time)
        for t in (50, 333):
            assert as_counts(store.top(None, at=made[t][0])) == frequent(made[: t + 1][-100:], 0.1)
        before = oracle.counts([basket for _, _, basket in days_to(made[:-100], made[-1][0], 9)])
        rows = store.changes(against="9d")
        assert len(rows) and all(r["count_before"] == before[tuple(r["items"])] for r in rows)
        assert "<svg" in store.report(against="9d")


def test_a_slice_has_its_own_denominator(shop):
    store, made = shop
    window = days_to(made, made[-1][0], 7)
    for given, shops in (
        ("shop=O'Hare:1", ["O'Hare:1"]),
        ({"Shop": "North"}, ["North"]),
        (["Shop=North", "SHOP=O'Hare:1"], ["North", "O'Hare:1"]),
    ):
        sliced = [visit for visit in window if visit[1] in shops]
        assert as_counts(store.top(None, for_=given)) == frequent(sliced, 0.1)
        assert store.count("a", for_=given) == sum("a" in basket for _, _, basket in sliced)
    assert "are North, O'Hare:1" in store.top(for_="Shop=north").notes[-1]
    with pytest.raises(miner.UsageError, match="they have Shop"):
        store.top(for_="Country=France")


def test_each_group_has_its_own_denominator_and_a_least_count(shop):
    store, made = shop
    window = days_to(made, made[-1][0], 7)
    for options, least in (({}, 5), ({"min_count": 1}, 1)):
        rows = store.top(None, by="shop", min_support=0.01, **options)
        for name in set(SHOPS):
            group = [visit for visit in window if visit[1] == name]
            own = [row for row in rows if row["group"] == (name or None)]
            assert as_counts(own) == frequent(group, 0.01, least)
            assert {row["n"] for row in own} == {len(group)}
        assert ("needs 5 baskets" in " ".join(rows.notes)) == (least == 5)
    assert store.top(1, by="Shop")[0]["group"] == "North"
    north = [row for row in store.rules(None, by="Shop") if row.pop("group") == "North"]
    assert [{**row, "n": north[0]["n"]} for row in store.rules(None, for_="Shop=North")] == north


def test_labels_are_shown_and_stand_for_their_items(shop):
    store, _ = shop
    rows = store.top(with_="fine A", last="30d")
    assert len(rows) and list(rows) == list(store.top(with_="a", last="30d"))
    assert rows.labels["a"] == "Fine a"


@pytest.mark.parametrize(
    "scope",
    [{}, {"at": "2024-04-01"}, {"at": 450}, {"last": 77}, {"for_": "Shop=O'Hare:1", "last": "2mo"}],
)
def test_explain_gives_sql_that_gives_its_count(shop, scope):
    store, made = shop
    found = store.explain(["a", "Fine b"], **scope)
    assert 0 < found.count == store.count(["a", "b"], **scope)
    assert list(store.sql(found.sql)[0].values()) == [found.count]
    for row in found.examples:
        assert row["items"] == made[int(row["id"])][2] and {"a", "b"} <= set(row["items"])


def test_history_in_time_is_by_calendar_days(shop):
    store, made = shop
    wanted = {}
    for time, _, basket in made:
        wanted.setdefault(time.date(), []).append("a" in basket)
    history = store.explain("a").history
    assert {row["time"].date(): (row["n"], row["count"]) for row in history} == {
        day: (len(held), sum(held)) for day, held in wanted.items()
    }


def test_changes_in_time_compare_adjacent_spans(shop):
    store, made = shop
    age = [((made[-1][0].date() - time.date()).days, basket) for time, _, basket in made]
    for against, days in ((None, 14), ("2w", 21), ("all", 999)):
        rows = store.changes(None, against=against)
        before = oracle.counts([basket for old, basket in age if 7 <= old < days])
        now = oracle.counts([basket for old, basket in age if old < 7])
        assert len(rows)
        for row in rows:
            itemset = tuple(row["items"])
            assert (row["count"], row["count_before"]) == (now[itemset], before[itemset])
            assert (made[-1][0].date() - row["since_time"].date()).days < days
    assert "<svg" in store.report()


def test_mine_merges_overlapping_exports_and_refuses_reused_ids(tmp_path):
    made = visits(2, 200)
    first = export(tmp_path / "1.csv", made[:120])
    rows = miner.mine(first, [], export(tmp_path / "2.csv", made[80:], 80), limit=None, **COLUMNS)
    assert as_counts(rows) == frequent(made, 0.01) and rows.labels["a"] == "Fine a"
    for columns in (COLUMNS, {"basket": "Receipt", "item": "Code"}):
        with pytest.raises(miner.InputError, match="two columns"):
            miner.mine(first, [], export(tmp_path / "3.csv", made[80:]), **columns)


def test_what_is_not_kept_is_refused_unless_a_snapshot_has_it(db):
    stream = bursty(random.Random(4), 1000)
    with miner.open(db, window=100, min_support=0.1, snapshot_every=250) as store:
        store.ingest(stream)
        assert as_counts(store.top(None, at=900)) == oracle.frequent(stream[800:900], 0.1)
        rows = store.top(None, at=500, min_support=0.2)
        assert as_counts(rows) == oracle.frequent(stream[400:500], 0.2)
        assert "snapshot" in " ".join(rows.notes)
        found = store.explain(rows[0]["items"], at=500)
        assert found.count == store.sql(found.sql)[0]["count"] == rows[0]["count"]
        for options in ({"at": 899}, {"last": 201}, {"at": 500, "min_support": 0.05}):
            with pytest.raises(miner.UsageError, match="--keep"):
                store.top(**options)
        with pytest.raises(miner.UsageError, match="--keep"):
            store.changes(against=101)
        history = list(store.explain("a").history)
    for row in history:
        count = sum("a" in basket for basket in stream[row["t"] - row["n"] : row["t"]])
        assert row["count"] == (None if row["source"] == "snapshot" and count < 10 else count)
    assert [row["t"] for row in history if row["source"] == "snapshot"] == [250, 500, 750]
    assert sum(row["n"] for row in history[3:]) == 200


def test_a_day_that_is_no_longer_kept_comes_from_its_snapshot(db):
    made = visits(3)
    with miner.open(db, window="2d", min_support=0.1, snapshot_every="1d") as store:
        for time, _, basket in made:
            store.add(basket, time)
        day = made[100][0].date()
        window = days_to(made, datetime.combine(day, datetime.max.time()), 2)
        assert as_counts(store.top(None, at=day)) == frequent(window, 0.1)
        with pytest.raises(miner.UsageError, match="--keep"):
            store.top(at=made[100][0])
        times = [row["time"] for row in store.explain("a").history]
    assert [time.date() for time in times] == sorted({time.date() for time, _, _ in made})


def test_a_partial_monitor_says_so_and_slices_what_it_has(db):
    with miner.open(db, window=2) as store:
        store.ingest(words(*["a"] * 6, "b", "c"))
        store.add_monitor("long", window=100, min_support=0.5)
        for options, wanted in (({}, "a"), ({"min_support": 0.25}, "abc")):
            rows = store.top(monitor="long", **options)
            assert [row["items"][0] for row in rows] == list(wanted) and rows[0]["support"] == 0.5
            assert "Partial window" in " ".join(rows.notes)


def test_an_approximate_answer_tells_certain_from_possible(db):
    rng = random.Random(5)
    stream = [[i for i in "abcdefgh" if rng.random() < 0.32] or ["z"] for _ in range(9050)]
    truth = oracle.counts(stream[-4000:])
    with miner.open(db, window=4000, min_support=0.1, approximate=True, block=200) as store:
        store.ingest(stream)
        for support, least in ((None, 400), (0.11, 440), (0.3, 1200)):
            rows = store.top(None, min_support=support)
            certain = as_counts(row for row in rows if row["certain"]).keys()
            assert certain <= {s for s, n in truth.items() if n >= least} <= as_counts(rows).keys()
        loose = next(row for row in store.top(None) if row["count_low"] < row["count_high"])
        rows = store.top(None, min_count=loose["count_high"])
        assert loose | {"certain": False} in list(rows)
        assert "possible" in " ".join(store.rules(with_="a").notes)
        found = store.explain("a").summary[0]
        assert found["count_low"] <= truth["a",] <= found["count_high"]
        for options in ({"min_support": 0.05}, {"closed": True}, {"maximal": True}):
            with pytest.raises(miner.UsageError, match="--keep"):
                store.top(**options)
        with pytest.raises(miner.UsageError, match="--keep"):
            store.count(list("abcd"))
        assert "Not available" in store.report()


@pytest.mark.parametrize("method", ["fcp-published", "ats", "sw"])
def test_the_papers_methods_answer_with_their_own_figures(db, method):
    with miner.open(db, method=method, window=200, min_support=0.1) as store:
        store.ingest(bursty(random.Random(6), 150 if method == "ats" else 450))
        rows = store.top(None)
        assert as_counts(rows) == as_counts(store.sql("from frequent_itemsets"))
        assert "estimates" in " ".join(rows.notes)
        columns = "antecedent, consequent, support, confidence, lift, redundant"
        ours = store.rules(None, redundant=True).table.select(columns.split(", ")).to_pylist()
        view = list(store.sql(f"select {columns} from association_rules"))
        assert len(ours) and sorted(ours, key=str) == sorted(view, key=str)


def test_maxfreq_shows_each_itemsets_own_window(db):
    with miner.open(db, method="maxfreq", watch="a", keep="all") as store:
        store.ingest(words(*"abaaab"))
        (row,) = store.top()
        assert (row["count"], row["support"], row["window_start"]) == (3, 0.75, 3)
        assert row["min_frequency"] == 0 and not store.top(min_support=0.8)
        assert "3 of 4 baskets" in store.explain("a").text()
        assert store.count("a", last=6) == 4 and not store.sql("from association_rules")
        for question in (store.rules, store.changes, lambda: store.top(closed=True)):
            with pytest.raises(miner.UsageError, match="each itemset has its own"):
                question()
        assert "Not available" in store.report()
