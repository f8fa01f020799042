"""A backfill on a loopback cluster of worker processes leaves the store that one process would."""

import os
import random
import signal
import threading
from datetime import datetime, timedelta

import distributed
import pytest
from streams import bursty

import miner

ROLES = {"basket": "Receipt", "item": "Item", "label": "Name", "time": "Time", "max_basket": 5}
WINDOW = {"window": "4d", "min_support": 0.15, "snapshot_every": "1d"}


@pytest.fixture(scope="module")
def cluster():
    options = {"threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with distributed.LocalCluster(n_workers=3, **options) as started:
        yield started


def write_exports(folder, seed):
    """Files cut within baskets, with idle days, days of only oversized baskets, and a copy."""
    rng, time, rows = random.Random(seed), datetime(2024, 1, 1), []
    for receipt, basket in enumerate(bursty(rng, 2400)):
        time += timedelta(minutes=rng.randrange(90), days=rng.choice([0] * 400 + [2, 3]))
        if 640 < receipt < 900:
            basket = list("uvwxyz")
        rows += [f"{receipt},{time},{item},The {item}\n" for item in basket]
    folder.mkdir()
    pieces = [rows[start : start + 500] for start in range(0, len(rows), 500)]
    if seed % 2:
        rng.shuffle(pieces)
    for number, piece in enumerate([*pieces, pieces[0]]):
        (folder / f"{number}.csv").write_text("Receipt,Time,Item,Name\n" + "".join(piece))
    return folder


def contents(store):
    queries = [
        "from itemset_snapshots order by all",
        "from frequent_itemsets order by all",
        "select t, items, id, time, set_aside from baskets "
        "qualify time > max(time) over () - interval 13 days order by all",
        "select name, t, window_size, period, partial from monitors order by all",
        "select source, finished, rows_read, baskets from loads order by all",
        "from item_labels order by all",
    ]
    return [list(store.sql(query)) for query in queries], store.status()["transactions"]


def filled(path, exports, scheduler=None, keep=None):
    with miner.open(path, keep=keep, **WINDOW) as store:
        store.add_monitor("weekly", window="7d", min_support=0.3, snapshot_every="1w")
        store.ingest(exports, scheduler=scheduler, **ROLES)
        return contents(store)


@pytest.mark.parametrize(("seed", "keep"), [(0, None), (1, "30d"), (2, 900)])
def test_the_store_equals_that_of_one_process(tmp_path, cluster, seed, keep):
    exports = write_exports(tmp_path / "exports", seed)
    spread = filled(tmp_path / "spread.duckdb", exports, cluster.scheduler_address, keep)
    assert spread == filled(tmp_path / "single.duckdb", exports, None, keep)
    assert len({row["period"] for row in spread[0][0]}) > 50

    newest = max(row["time"] for row in spread[0][2])
    late, tonight = newest - timedelta(days=2), newest + timedelta(days=1)
    (exports / "new.csv").write_text(f"Receipt,Time,Item,Name\nx,{late},a,A\ny,{tonight},b,B\n")
    afterwards = []
    for name in ("spread", "single"):
        with miner.open(tmp_path / f"{name}.duckdb") as store:
            assert [load.baskets for load in store.ingest(exports)] == [2]
            afterwards.append(contents(store))
            assert store.top(last=keep or "14d")  # those baskets are kept
    assert afterwards[0] == afterwards[1]


def test_a_worker_that_is_killed_midway_changes_nothing(tmp_path, cluster):
    exports, killed = write_exports(tmp_path / "exports", 4), []

    def kill_one_that_mines(client):
        while not (killed or done.wait(0.005)):
            for address, keys in client.processing().items():
                if not killed and any(str(key).startswith("mine") for key in keys):
                    os.kill(pids[address], signal.SIGKILL)
                    killed.append(address)

    with distributed.Client(cluster, set_as_default=False) as client:
        pids, done = client.run(os.getpid), threading.Event()
        killer = threading.Thread(target=kill_one_that_mines, args=[client])
        killer.start()
        try:
            spread = filled(tmp_path / "spread.duckdb", exports, cluster.scheduler_address)
        finally:
            done.set()
            killer.join()
    assert killed
    assert spread == filled(tmp_path / "single.duckdb", exports)


def test_a_bad_row_on_a_worker_leaves_the_store_new(tmp_path, cluster, db):
    exports = write_exports(tmp_path / "exports", 0)
    with (exports / "9.csv").open("a") as file:
        file.write("1,never,a,A\n")
    with miner.open(db, **WINDOW) as store:
        with pytest.raises(miner.InputError, match=r"9\.csv, line 502"):
            store.ingest(exports, scheduler=cluster.scheduler_address, **ROLES)
        assert store.status()["transactions"] == 0


@pytest.mark.parametrize("options", [["--window", 100], ["--window", "4d", "--approximate"]])
def test_other_monitors_are_refused(tmp_path, cli, db, options):
    exports = write_exports(tmp_path / "exports", 0)
    ran = cli("ingest", db, exports, "--time", "Time", "--scheduler", "local", *options)
    ran.refused(2, "exact time windows")
