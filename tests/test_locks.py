"""A writer keeps its store whatever its process does, and lets go when another knocks."""

import gc
import os
import shutil
import signal
import stat
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext, suppress

import duckdb
import pytest
from processes import eventually, finish, running, stored_baskets, transactions

import miner
from miner.api.open import open_writer
from miner.store import database, lock
from miner.store.database import Database

KNOCK = """
import sys
from miner.api.open import open_writer
with open_writer(sys.argv[1], 100, knock=True) as store:
    print("in", flush=True)
    store.ingest([sys.stdin.readline().split()])
"""
FORK = """
import os, sys, miner
store = miner.open(sys.argv[1])
if not os.fork():
    print("forked", flush=True)
    sys.stdin.read()
    os._exit(0)
os.wait()
"""
on_linux = pytest.mark.skipif(sys.platform != "linux", reason="needs locks that belong to a handle")


def python(script, *arguments):
    return running(*arguments, command=[sys.executable, "-c", script])


@pytest.fixture
def filled(db):
    with miner.open(db) as store:
        store.ingest([["a"]])
    return db


@pytest.fixture(params=["copy", "connect"])
def touch(request, tmp_path_factory):
    """Opens and closes the store's file, which costs the process DuckDB's lock."""

    def connect(db):
        with suppress(duckdb.Error):
            duckdb.connect(db, read_only=True).close()

    target = tmp_path_factory.mktemp("backup")
    return connect if request.param == "connect" else lambda db: shutil.copy(db, target)


def test_the_sidecar_alone_keeps_writers_out_and_sends_readers_to_a_copy(db, touch, monkeypatch):
    monkeypatch.setattr(lock, "pinning", lambda *_, **__: nullcontext())
    with miner.open(db) as store:
        store.ingest([["a"]])
        touch(db)
        with running("ingest", db, "-", "--wait", 0) as writer, running("top", db) as reader:
            finish(writer, "b\n").refused(1, f"(PID {os.getpid()})")
            assert "Read from a copy" in finish(reader).err


@on_linux
@pytest.mark.parametrize("read_only", [False, True])
def test_a_stock_client_stays_out_too(filled, touch, read_only):
    with miner.open(filled, read_only=read_only):
        touch(filled)
        with python("import duckdb, sys; duckdb.connect(sys.argv[1])", filled) as client:
            assert "Could not set lock" in finish(client).err


def test_a_writer_names_a_reader_that_holds_the_store(filled):
    with miner.open(filled, read_only=True), running("ingest", filled, "-", "--wait", 0) as writer:
        finish(writer, "b\n").refused(1, f"(PID {os.getpid()})")


def test_sidecars_are_as_private_as_the_store_and_go_with_the_writer(filled):
    for ending in (".lock", ".copy.lock", ".knock.lock", ".lent.lock"):
        filled.with_name(filled.name + ending).write_text("crashed (PID 1)\n")
    with miner.open(filled, read_only=True) as reader:
        assert not reader.notes()
    with Database(filled) as db:
        assert not db.is_wanted
    assert os.listdir(filled.parent) == [filled.name]
    filled.chmod(0o640)
    with Database(filled):
        assert [stat.S_IMODE(f.stat().st_mode) for f in filled.parent.glob("*.lock")] == [0o640] * 2


def test_a_writer_that_is_dropped_unclosed_lets_go(filled):
    miner.open(filled).ingest([["b"]])
    gc.collect()
    with miner.open(filled, wait=0) as store:
        assert stored_baskets(store) == [["a"], ["b"]]


def test_a_forked_child_does_not_keep_a_dead_writers_locks(filled):
    with python(FORK, filled) as writer:
        assert writer.stdout.readline() == "forked\n"
        writer.kill()
        writer.wait()
        with miner.open(filled, wait=0) as store:
            assert stored_baskets(store) == [["a"]]


def test_a_knocker_gets_its_turn_and_nobody_else_slips_in(filled):
    with Database(filled) as db, ThreadPoolExecutor(1) as pool, python(KNOCK, filled) as knocker:
        eventually(lambda: db.is_wanted)
        away = pool.submit(db.let_go)
        assert knocker.stdout.readline() == "in\n"
        assert transactions(filled) == 1 and not away.done()
        assert finish(knocker, "b\n").code == 0
        away.result()
        assert not db.is_wanted and db.query("from baskets").num_rows == 2
        assert f"PID {os.getpid()}" in lock.holder(filled, lock.WRITER)
    assert os.listdir(filled.parent) == [filled.name]


def test_a_store_that_is_lent_is_closed_to_plain_writers_and_copied_by_readers(filled):
    with lock.holding(filled, lock.LENT):
        with pytest.raises(miner.StoreBusyError, match=f"PID {os.getpid()}"):
            miner.open(filled, wait=0)
        with miner.open(filled, read_only=True) as reader, open_writer(filled, 0, knock=True):
            assert "Read from a copy" in reader.notes()[0]


def test_several_threads_may_knock(filled):
    def add(item):
        with open_writer(filled, 100, knock=True) as store:
            store.ingest([[item]])

    with ThreadPoolExecutor(3) as pool, Database(filled) as db:
        turns = [pool.submit(add, item) for item in "bcd"]
        eventually(lambda: (db.is_wanted and db.let_go()) or all(turn.done() for turn in turns))
        assert [turn.result() for turn in turns] == [None] * 3
        assert db.query("from baskets").num_rows == 4


def test_a_knock_ends_with_a_knocker_that_dies_or_gives_up(filled):
    with Database(filled) as db:
        with python(KNOCK, filled):
            eventually(lambda: db.is_wanted)
        assert not db.is_wanted
        with pytest.raises(miner.StoreBusyError, match="--wait"):
            open_writer(filled, 0.1, knock=True)
        assert not db.is_wanted
        db.let_go()
        assert db.query("from baskets").num_rows == 1


def test_waiting_for_a_knocker_can_be_interrupted(filled, monkeypatch):
    with Database(filled) as db, lock.holding(filled, lock.KNOCK):
        monkeypatch.setattr(database.time, "sleep", lambda _: signal.raise_signal(signal.SIGINT))
        with pytest.raises(KeyboardInterrupt):
            db.let_go()
    assert os.listdir(filled.parent) == [filled.name]


def test_tidy_waits_for_the_transaction_to_end(filled, monkeypatch):
    monkeypatch.setattr(database, "_CHECKPOINT_BYTES", 0)
    with Database(filled) as db:
        with db.transaction():
            db.run("store/clear_answer", monitor=1)
            db.tidy()
        db.tidy()
        assert not filled.with_name(f"{filled.name}.wal").exists()


def test_readers_share_a_file_and_spill_nowhere(filled):
    with miner.open(filled, read_only=True) as first:
        with miner.open(filled, read_only=True) as second:
            assert not second.sql("select current_setting('temp_directory') folder")[0]["folder"]
        assert stored_baskets(first) == [["a"]]


@pytest.mark.parametrize("size", [0, 100, 4096, 12287])
def test_a_store_that_is_cut_short_is_refused_and_left_as_it_is(filled, cli, size):
    os.truncate(filled, size)
    if not size:  # without a log, an empty file is a place for a new store
        filled.with_name(f"{filled.name}.wal").write_bytes(b"commits")
    cli("top", filled).refused(1, "damaged", "backup")
    with pytest.raises(miner.StoreError, match="damaged"):
        miner.open(filled)
    assert filled.stat().st_size == size
