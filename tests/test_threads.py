"""A store is safe from any thread, and a follower lets go for a command that changes it."""

import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from processes import eventually, finish, running, transactions
from streams import answer, write_lines

import miner


def test_threads_add_ingest_and_ask_at_once(db):
    def add(name):
        for number in range(600):
            store.add([name, "all"])
            if number % 100 == 0:
                store.commit()

    def ingest():
        for _ in range(6):
            store.ingest([["listed", "all"]] * 100)

    def ask():
        for _ in range(15):
            rows = {tuple(row["items"]): row for row in store.top(None, max_size=1)}
            whole = rows.pop(("all",), {"count": 0})["count"]
            assert whole == sum(row["count"] for row in rows.values())

    with miner.open(db, min_support=0.0001) as store, ThreadPoolExecutor(4) as pool:
        tasks = [
            pool.submit(add, "a"),
            pool.submit(add, "b"),
            pool.submit(ingest),
            pool.submit(ask),
        ]
        for task in tasks:
            task.result()
    with miner.open(db, read_only=True) as store, ThreadPoolExecutor(4) as pool:
        for task in [pool.submit(ask) for _ in range(4)]:
            task.result()
        assert [store.count(name) for name in ("a", "b", "listed")] == [600] * 3
        assert sorted(row["baskets"] for row in store.sql("from loads")) == [100] * 6 + [1200]


def test_another_thread_changes_a_store_that_is_following(db, tmp_path):
    log, stop = write_lines(tmp_path / "app.log", [["a", "bag"]] * 3), threading.Event()
    with miner.open(db) as store, ThreadPoolExecutor(1) as pool:
        (wrong,) = store.ingest([["wrong"]])
        follower = pool.submit(store.ingest, log, follow=True, stop=stop)
        try:
            eventually(lambda: store.status()["transactions"] == 4)
            store.unload(wrong)
            store.set(exclude="bag")
            store.add(["added"])
            with pytest.raises(miner.StoreBusyError, match="following"):
                store.ingest([["more"]])
            with log.open("a") as file:
                file.write("a bag\n")
            eventually(lambda: store.status()["transactions"] == 5)
        finally:
            stop.set()
        follower.result()
        assert answer(store) == {("a",): 4, ("added",): 1}


@pytest.mark.parametrize("piped", [False, True])
def test_a_follower_lets_go_for_commands_and_goes_on(db, tmp_path, cli, piped):
    log, wrong = write_lines(tmp_path / "app.log", []), write_lines(tmp_path / "b", [["x", "y"]])
    cli("ingest", db, wrong)
    commands = [
        ("monitor", "add", db, "short", "--window", 2),
        ("set", db, "--exclude", "bag"),
        ("unload", db, wrong, "--yes"),
        ("monitor", "drop", db, "main", "--yes"),
    ]
    with (
        running("ingest", db, "-" if piped else log, "--follow") as follower,
        log.open("a") as file,
    ):
        for sent, words in enumerate([*commands, None], 1):
            print(f"n{sent} bag", file=follower.stdin if piped else file, flush=True)
            eventually(lambda sent=sent: transactions(db) == sent + (sent <= 3), pause=0.1)
            assert not words or cli(*words).code == 0
        follower.terminate()
        assert finish(follower).code == 0
    assert [row["items"] for row in cli("top", db, "--json").json] == [["n4"], ["n5"]]
