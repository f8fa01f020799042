"""One writer and many readers: waiting, reading from copies, and publishing."""

import lzma
import os
import random
import shutil
import signal
import stat
import subprocess
import sys
import tempfile
import threading
from contextlib import contextmanager

import duckdb
import frozen
import oracle
import pytest
from processes import eventually, finish, running, transactions
from streams import answer, as_counts, bursty, write_lines

import miner
from miner.api import copy_reader
from miner.store import copying, database
from miner.store.sharing import copies, publishing

OPTIONS = {"window": 50, "min_support": 0.2}
HOLD = """
import duckdb, sys
connection = duckdb.connect(sys.argv[1], read_only=sys.argv[2] == "read")
print("held", flush=True)
for query in sys.stdin:
    print(connection.sql(query).fetchall()[0][0], flush=True)
"""


@contextmanager
def stock_client(path, mode):
    with running(path, mode, command=[sys.executable, "-c", HOLD]) as client:
        assert client.stdout.readline() == "held\n"
        yield client


def is_locked(path):
    probe = "import fcntl, sys; fcntl.lockf(open(sys.argv[1]), fcntl.LOCK_SH | fcntl.LOCK_NB)"
    return b"BlockingIO" in subprocess.run([sys.executable, "-c", probe, path], stderr=-1).stderr


@pytest.fixture
def filled(db):
    with miner.open(db, **OPTIONS) as store:
        store.ingest([["a", "b"], ["a"]])
    return db


@pytest.fixture
def private(tmp_path_factory, monkeypatch):
    """The folder that readers' copies go to."""
    folder = tmp_path_factory.mktemp("private")
    monkeypatch.setattr(tempfile, "tempdir", str(folder))
    return folder


def test_commands_read_a_held_store_and_say_how_old_the_copy_is(filled, cli, private):
    with stock_client(filled, "write"):
        top, status = cli("top", filled, "--json"), cli("status", filled, "--json")
        query = cli("sql", filled, "select count(*) n from baskets", "--json")
    assert as_counts(top.json) == {("a",): 2, ("b",): 1, ("a", "b"): 1}
    assert (status.json["transactions"], query.json) == (2, [{"n": 2}])
    assert all("copy" in ran.err and " s old" in ran.err for ran in (top, status, query))
    assert "copy" not in cli("top", filled).err
    assert os.listdir(filled.parent) == [filled.name] and not os.listdir(private)


def test_a_reader_in_the_writers_process_leaves_the_lock_and_no_readable_copy(db, private):
    with miner.open(db, **OPTIONS) as store:
        assert transactions(db) == 0
        store.ingest([["a"]])
        with miner.open(db, read_only=True) as reader:
            assert answer(reader) == {("a",): 1}
            assert not os.listdir(private)
        assert is_locked(db)
    assert not is_locked(db)


def test_an_open_reader_keeps_up_and_holds_up_no_writer(db, monkeypatch):
    monkeypatch.setattr(copy_reader, "_FRESH_SECONDS", 0)
    with miner.open(db, **OPTIONS) as store:
        reader = miner.open(db, read_only=True)
        store.ingest([["a"]])
        assert answer(reader) == {("a",): 1}
    with reader, miner.open(db, wait=0) as store:
        store.ingest([["a"]])
        assert answer(reader) == {("a",): 2}


def test_a_reader_sees_nothing_of_an_open_transaction(filled):
    with miner.open(filled) as store, store._db.transaction():
        store._db.run("store/clear_answer", monitor=1)
        with miner.open(filled, read_only=True) as reader:
            assert len(answer(reader)) == 3


def test_a_reader_waits_for_a_store_that_is_being_created(db):
    with running("ingest", db, "-") as writer:
        eventually(lambda: db.exists() and db.stat().st_size, pause=0.001)
        with miner.open(db, read_only=True) as reader:
            assert len(reader.top()) == 0
        assert finish(writer, "a\n").code == 0


def test_every_read_during_commits_and_checkpoints_is_one_whole_commit(db, monkeypatch):
    monkeypatch.setattr(database, "_CHECKPOINT_BYTES", 3000)
    stream, done, seen = bursty(random.Random(1), 20_000), threading.Event(), []

    def write(store):
        for start in range(0, len(stream), 10):
            if not done.is_set():
                store.ingest(stream[start : start + 10])

    with miner.open(db, **OPTIONS) as store:
        store.ingest([])
        (writer := threading.Thread(target=write, args=[store])).start()
        try:
            while len(set(seen)) < 12 and writer.is_alive():
                with miner.open(db, read_only=True) as reader:
                    (row,) = reader.sql(
                        "select (select t from monitors) t, (select sum(baskets) from loads) n, "
                        "(select list({items: items, count: count}) from frequent_itemsets) found"
                    )
                seen.append(t := row["t"] or 0)
                assert row["n"] == t
                assert as_counts(row["found"] or []) == oracle.frequent(stream[:t][-50:], 0.2)
        finally:
            done.set()
            writer.join()
    assert seen == sorted(seen) and len(set(seen)) == 12


def test_a_checkpoint_is_put_off_while_a_reader_copies(filled, monkeypatch):
    with miner.open(filled) as store:
        store.ingest([["a"]])
        log = filled.with_name(filled.name + ".wal")
        monkeypatch.setattr(database, "_CHECKPOINT_BYTES", log.stat().st_size)
        with copying.gate(filled, shared=True, patience=0):
            store._db.tidy()
            assert log.exists()
        store._db.tidy()
        assert not log.exists()


def test_a_copy_that_a_checkpoint_overtook_is_made_again(filled, tmp_path, monkeypatch):
    target, copyfile = tmp_path / "copy.duckdb", copying.shutil.copyfile
    client = duckdb.connect(filled)
    client.sql("insert into _items values (99, 'new')")

    def overtaken(source, to):
        copyfile(source, to)
        if source.endswith(".wal"):
            client.sql("checkpoint")

    monkeypatch.setattr(copying.shutil, "copyfile", overtaken)
    assert copying.main(str(filled), str(target)) is None
    client.close()
    with duckdb.connect(target) as copy:
        assert copy.sql("select count(*) from _items where id = 99").fetchall() == [(1,)]


@pytest.mark.parametrize("mode", ["read", "write"])
def test_a_writer_waits_and_then_names_the_holder(filled, cli, tmp_path, mode):
    source = write_lines(tmp_path / "more.dat", [["c"]])
    with stock_client(filled, mode) as client:
        cli("ingest", filled, source, "--wait", "0.1").refused(1, f"PID {client.pid}", "--wait")
        threading.Timer(0.2, client.stdin.close).start()
        assert cli("ingest", filled, source).code == 0
    assert transactions(filled) == 3


def test_a_second_writer_in_one_process_is_refused_under_any_name(filled, tmp_path):
    os.link(filled, tmp_path / "link.duckdb")
    with miner.open(filled):
        for name in (filled, tmp_path / "link.duckdb"):
            with pytest.raises(miner.StoreBusyError, match="already open in this process"):
                miner.open(name)
        assert is_locked(filled)


def test_a_published_copy_follows_the_store_while_a_client_holds_it(db, tmp_path, monkeypatch):
    monkeypatch.setattr(publishing, "_LEAST_PAUSE", 0.02)
    public = tmp_path / "public.duckdb"
    with miner.open(db, publish=public, **OPTIONS) as store:
        store.ingest([["a"]])
        eventually(lambda: transactions(public) == 1)
        with stock_client(public, "read") as client, miner.open(public, read_only=True):
            store.ingest([["b"]])
            eventually(lambda: transactions(public) == 2)
            assert finish(client, "select count(*) from baskets\n").out == "1\n"
        assert is_locked(db)
        store.add(["c"])
    assert transactions(public) == 3
    assert sorted(os.listdir(tmp_path)) == [public.name, db.name]


def test_a_published_copy_is_sealed_private_and_says_what_it_is(filled, cli, tmp_path):
    public, source = tmp_path / "public.duckdb", write_lines(tmp_path / "more.dat", [["c"]])
    filled.chmod(0o640)
    (tmp_path / "public.duckdb.wal").write_bytes(b"left by a client that wrote")
    assert cli("ingest", filled, source, "--publish", public).code == 0
    assert stat.S_IMODE(public.stat().st_mode) == 0o440
    assert not (tmp_path / "public.duckdb.wal").exists()
    status = cli("status", public, "--json")
    assert status.json["transactions"] == 3 and "read-only copy" in status.err
    cli("ingest", public, source).refused(1, "read-only copy")


def test_publish_overwrites_nothing_but_a_published_copy(filled, cli, tmp_path):
    source, new = write_lines(tmp_path / "more.dat", [["c"]]), tmp_path / "new.duckdb"
    for target in (source, filled, new, f"{new}.wal", tmp_path, tmp_path / "no" / "folder"):
        cli("ingest", new, source, "--publish", target).refused(2, "--publish")
    assert source.read_text() == "c\n" and transactions(filled) == 2 and not new.exists()


@pytest.mark.parametrize("written", [0, 5, 40, 0.5])
def test_a_copy_taken_within_a_first_commit_is_published_without_it(db, tmp_path, written):
    with miner.open(db) as store:
        store.ingest([["a"]])
    copy = tmp_path / "copy"
    with miner.open(db) as store:
        store.ingest([["b"]])
        copies.copy(db, copy, "")
    log = tmp_path / "copy.wal"
    os.truncate(log, written if written != 0.5 else log.stat().st_size // 2)
    copies.seal(copy, db)
    assert not log.exists()
    with miner.open(copy, read_only=True) as reader:
        assert [row["items"] for row in reader.top()] == [["a"]]


def test_publish_spares_write_protected_databases_that_it_did_not_publish(filled, cli, tmp_path):
    source, public = write_lines(tmp_path / "more.dat", [["c"]]), tmp_path / "public.duckdb"
    backup, other, restored = (tmp_path / f"{name}.duckdb" for name in ("a", "b", "c"))
    shutil.copy(filled, backup)
    duckdb.connect(other).execute("create table precious as select 1").close()
    miner.open(filled, publish=public).close()
    shutil.copyfile(public, restored)
    assert cli("ingest", restored, source).code == 0
    for target in (backup, other, restored, thawed(tmp_path / "unrelated.duckdb")):
        target.chmod(0o444)
        before = target.read_bytes()
        cli("ingest", filled, source, "--publish", target).refused(2, "not a published copy")
        assert target.read_bytes() == before
    assert cli("ingest", filled, source, "--publish", public).code == 0
    assert transactions(public) == 3


def thawed(path):
    path.write_bytes(lzma.decompress((frozen.FOLDER / "0001.duckdb.xz").read_bytes()))
    return path


def test_a_copy_from_before_marks_is_read_and_then_kept_aside(db, tmp_path, caplog):
    (public := thawed(tmp_path / "public.duckdb")).chmod(0o444)
    before = public.read_bytes()
    assert transactions(public) == frozen.FROZEN_AT
    for _ in range(2):
        miner.open(thawed(db), publish=public).close()
    (kept,) = tmp_path.glob("public.duckdb.*")
    assert kept.read_bytes() == before != public.read_bytes()
    assert caplog.text.count(kept.name) == 1


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL])
def test_a_reader_that_is_killed_before_it_opens_its_copy_leaves_nothing(filled, private, number):
    script = """
import sys, miner
from miner.store.database import Database
connect = Database._connect
Database._connect = lambda db: (print("copied", flush=True), sys.stdin.read(), connect(db))
miner.open(sys.argv[1], read_only=True)
"""
    command, env = [sys.executable, "-c", script], os.environ | {"TMPDIR": str(private)}
    with miner.open(filled), running(filled, command=command, env=env) as reader:
        assert reader.stdout.readline() == "copied\n"
        (folder,) = private.iterdir()
        assert stat.S_IMODE(folder.stat().st_mode) == 0o700 and os.listdir(folder)
        reader.send_signal(number)
        assert eventually(lambda: not os.listdir(private))
