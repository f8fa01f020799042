"""Late, merged, replaced and cancelled baskets are deltas to the records, and give true answers."""

import os
import random

import oracle
import pytest
from ledger import READING, Ledger
from streams import answer, monitor_row

import miner
from miner.core import basket_ids
from miner.kernels import occurrences
from miner.monitors.fcp import paths

SEEDS = range(int(os.environ.get("MINER_TEST_SEEDS", 12)))


def random_monitor(rng, timed):
    options = {
        "min_support": rng.choice([0.1, 0.2, 0.4]),
        "block": rng.choice([None, 10, 25, 25, 60]),
        "max_itemsets": rng.choice([5000, 5000, 60, 25]),
        "max_size": rng.choice([None, None, 3]),
    }
    if timed:
        window = rng.choice(["1d", "3d", "6d"])
        return options | {"window": window, "period": "1d", "snapshot_every": "1d"}
    return options | {"window": rng.choice([40, 150, 400]), "snapshot_every": rng.choice([17, 90])}


def truth(baskets, options):
    whole = oracle.frequent(baskets, options["min_support"], max_size=options["max_size"])
    return oracle.within_budget(whole, options["max_itemsets"])


def check_records(store, name, baskets):
    """Each record is the sum of its segments, and its count is true or within its bound."""
    counts = oracle.counts(baskets)
    for row in store.sql(f"""
        select items, c_d, f - gone as count, missed, coalesce(sum(ac), 0) as queued, min(ac) least
        from _fcp_records r join _monitors m on m.id = r.monitor
        left join _fcp_rqueue q on q.monitor = r.monitor and record = r.id
        where name = '{name}' and way = 'records' and (state ->> '$.method.cut') is null
        group by all
    """):
        assert row["c_d"] == row["queued"] and (row["least"] or 1) > 0
        assert row["count"] <= counts[tuple(row["items"])] <= row["count"] + row["missed"]


def check_history(store, name, ledger, rng):
    """A day's step has that day's baskets, whether the Rqueue or the kept baskets give it."""
    item = rng.choice("abcdefg")
    for step in store.explain(item, monitor=name).history:
        baskets = ledger.window("1d", step["time"].date())
        assert (step["n"], step["count"]) == (len(baskets), sum(item in one for one in baskets))


def all_snapshots(store, name):
    """By position or day."""
    own = f"monitor = (select id from _monitors where name = '{name}')"
    taken = store.sql(f"""
        select t, period, s.id, stale_by, list(struct_pack(items, count)) filter (count > 0) as rows
        from (from _snapshots where {own}) s
        left join (from _snapshot_counts where {own}) c on snapshot = s.id
        left join (from _snapshot_itemsets where {own}) i on itemset = i.id
        group by all
    """)
    found = {
        row["period"].date() if row["period"] else row["t"]: {
            tuple(entry["items"]): entry["count"] for entry in row["rows"] or ()
        }
        for row in taken
    }
    assert len(found) == len(taken) and all(row["stale_by"] is None for row in taken)
    return found


def check_snapshots(store, name, options, ledger, first):
    """Each is that of the baskets as they now are. A monitor has none from before it was added."""
    length, every = options["window"], options["snapshot_every"]
    due = range(every, ledger.t + 1, every) if isinstance(length, int) else ledger.days()[:-1]
    found = all_snapshots(store, name)
    assert set(due) >= set(found) >= {end for end in due if first is None or end >= first}
    assert found == {end: truth(ledger.window(length, end), options)[0] for end in found}


@pytest.mark.parametrize("seed", SEEDS)
def test_every_commit_equals_the_model(db, monkeypatch, seed):
    rng = random.Random(seed)
    monkeypatch.setattr(occurrences, "_WORDS_AN_ITEM", rng.choice([0, 2]))
    monkeypatch.setattr(occurrences, "_COMMON", rng.choice([1, 3]))
    monkeypatch.setattr(paths, "_STOP_COST", rng.choice([0, 0, 100_000]))
    monkeypatch.setattr(basket_ids, "LONGEST_PAUSE", 10**12)  # merged parts lie hours apart
    ledger, added_at = Ledger(rng), {}
    monitors = {"main": random_monitor(rng, timed=True), "count": random_monitor(rng, timed=False)}
    store = miner.open(db, keep="all", **monitors["main"])
    store.add_monitor("count", **monitors["count"])
    store.add_monitor("sw", method="sw", window=150, min_support=0.2, block=25)
    for step in range(14):
        rows, replace = ledger.next_load()
        if rows is None:
            continue
        store.ingest(rows, replace=replace, trust_dates=True, **READING)
        for name, options in monitors.items() if step % 4 == 1 else ():
            check_snapshots(store, name, options, ledger, added_at.get(name))
        if step >= 6 and "later" not in monitors:
            monitors["later"] = random_monitor(rng, timed=rng.random() < 0.5)
            store.add_monitor("later", **monitors["later"])
            timed = "period" in monitors["later"]
            added_at["later"] = max(ledger.days(), default=None) if timed else ledger.t + 1
        if rng.random() < 0.3:
            store.close()
            store = miner.open(db)
        for name, options in monitors.items():
            baskets, row = ledger.window(options["window"]), monitor_row(store, name)
            assert (answer(store, name), row["complete_to_size"]) == truth(baskets, options)
            assert row["window_size"] == len(baskets)
            check_records(store, name, baskets)
        if ledger.days() and (ledger.days()[-1] - ledger.days()[0]).days < 80:  # a step is a day
            check_history(store, "main", ledger, rng)
        bounded = {tuple(row["items"]): row for row in store.top(None, monitor="sw")}
        counts = oracle.counts(ledger.window(150))
        assert set(oracle.frequent(ledger.window(150), 0.2)) <= set(bounded)
        assert all(r["count_low"] <= counts[k] <= r["count_high"] for k, r in bounded.items())
    store.close()


@pytest.mark.parametrize("method", ["fcp", "sw"])
def test_a_new_monitor_counts_no_corrected_basket_from_before_its_window(db, method):
    def table(items):
        return [{"id": key, "item": item} for key, some in items.items() for item in some]

    baskets = {key: "ax" if key > 280 else "a" for key in range(1, 301)}
    with miner.open(db, keep="all") as store:
        store.ingest(table(baskets), basket="id", item="item")
        store.ingest(table(dict.fromkeys(range(195, 200), "ax")), replace=True)
        store.add_monitor("new", method=method, window=100, min_support=0.6, block=10)
        check_records(store, "new", [baskets[key] for key in range(201, 301)])
        store.ingest(table(dict.fromkeys(range(301, 361), "ax")))
        (row,) = store.top(monitor="new", with_="x", max_size=1)
        assert row["count_low"] == 80
