"""Whatever fails and whenever, the same command then gives a clean run's answer."""

import itertools
import os
import random
import resource
import signal
import sys
import threading
import time
from contextlib import contextmanager

import oracle
import pytest
from brokers import Cluster
from processes import eventually, finish, running, transactions
from streams import answer, bursty, snapshots

import miner
from miner.sources import live, streams
from miner.sources.kafka import client as kafka_client
from miner.store import database
from miner.store.database import Database
from miner.store.sharing import copies

KILLS = int(os.environ.get("MINER_TEST_KILLS", 2))  # for each kind of source
OPTIONS = {"window": 300, "min_support": 0.1, "block": 50, "snapshot_every": 100}
#: The real command, with batches so small that it spends its time in commits and checkpoints.
SMALL_BATCHES = """
from miner import commands
from miner.sources import live, streams
from miner.sources.kafka import topic as kafka_topic
from miner.store import database
streams.CHUNK_BYTES, live.MOST_BYTES, kafka_topic._AT_A_TIME = (1500, 1500), 1500, 200
database._CHECKPOINT_BYTES = 40_000
commands.main()
"""


class File:
    follows = False

    def __init__(self, folder):
        self.name = folder / "app.log"
        self.name.touch()

    def add(self, baskets):
        with self.name.open("a") as file:
            file.writelines(" ".join(basket) + "\n" for basket in baskets)


class Log(File):
    """Rotated after every other addition, once it has been followed."""

    follows, added = True, 0

    def add(self, baskets):
        self.added += 1
        if self.added % 2 == 0 and transactions(self.name.with_name("store.duckdb")):
            self.name.rename(f"{self.name}-{self.added:04}")
        super().add(baskets)


class Topic:
    follows = False

    def __init__(self, cluster):
        self.cluster, self.name = cluster, cluster.create("sales", 3)

    def add(self, baskets):
        self.cluster.send("sales", map(" ".join, baskets))


@pytest.fixture(params=["files", "follow", "kafka"])
def source(request, tmp_path):
    if request.param == "kafka":
        with Cluster() as cluster:
            yield Topic(cluster)
    else:
        yield {"files": File, "follow": Log}[request.param](tmp_path)


def load(store, source, total):
    """Reads on until the store holds `total` baskets."""
    stop, missing = threading.Event(), total - store.status()["transactions"]
    if source.follows and not missing:
        return
    done = (lambda baskets, _: baskets >= missing and stop.set()) if source.follows else None
    store.ingest(source.name, follow=source.follows, stop=stop, progress=done)


def check_whole(store, stream):
    """The store is as a clean run leaves it after some number of baskets. Returns that number."""
    t = store.status()["transactions"]
    assert answer(store) == oracle.frequent(stream[:t][-300:], 0.1)
    assert store.sql("select coalesce(sum(baskets), 0) n from loads")[0]["n"] == t
    return t


def check_like_a_clean_run(store, stream, folder):
    assert check_whole(store, stream) == len(stream)
    with miner.open(folder / "clean.duckdb", **OPTIONS) as clean:
        clean.ingest(stream)
        assert snapshots(store) == snapshots(clean) != {}


class Fault(Exception):
    pass


@contextmanager
def failing(number, monkeypatch):
    """Makes the store's statement of that number fail once it has run."""
    result, count = Database._result, itertools.count(1)

    @contextmanager
    def counted(self, *arguments):
        with result(self, *arguments) as rows:
            yield rows
            if next(count) == number:
                raise Fault

    with monkeypatch.context() as patch:
        patch.setattr(Database, "_result", counted)
        yield


def test_each_statement_may_fail(db, source, tmp_path, monkeypatch):
    monkeypatch.setattr(live, "TICK", 0.01)
    monkeypatch.setitem(kafka_client._DEFAULTS, "fetch.wait.max.ms", 5)
    stream, failures = bursty(random.Random(5), 900), 0
    with miner.open(db, **OPTIONS) as store:
        for start, end in [(0, 700), (700, 900)]:  # the window fills, and then it slides
            source.add(stream[start:end])
            number, state = 0, None
            while True:
                # After any commit, the next one's statements are failed from the first on.
                now = list(store.sql("from _loads"))
                number, state = (number + 1 if now == state else 1), now
                try:
                    with failing(number, monkeypatch):
                        load(store, source, end)
                    break
                except Fault:
                    failures += 1
                    check_whole(store, stream)
        check_like_a_clean_run(store, stream, tmp_path)
    assert failures > 40


def test_an_ingest_may_be_killed_at_any_moment(db, source, tmp_path):
    rng, each = random.Random(7), 4000
    stream, midway = bursty(rng, KILLS * each), 0
    options = [f"--{name.replace('_', '-')}={value}" for name, value in OPTIONS.items()]
    command = ["ingest", db, source.name, *options, *["--follow"] * source.follows]
    for end in range(each, len(stream) + 1, each):
        source.add(stream[end - each : end])
        before = copies.version(db)
        with running(*command, command=[sys.executable, "-c", SMALL_BATCHES]) as process:
            eventually(lambda: copies.version(db) != before, pause=0.002)  # noqa: B023
            time.sleep(rng.random() * 0.5)
            process.kill()
            assert (ran := finish(process)).code in (0, -signal.SIGKILL), ran.err
        if transactions(db) is not None:  # it may have been killed before there was a store
            with miner.open(db, read_only=True) as reader:
                midway += check_whole(reader, stream) < end
    print(f"{midway} of {KILLS} kills left a load midway")
    with miner.open(db, **OPTIONS) as store:
        load(store, source, len(stream))
        check_like_a_clean_run(store, stream, tmp_path)


@contextmanager
def room_for(size):
    """As on a full disk, no file of this process can grow past that size."""
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)


@pytest.mark.parametrize("failure", ["creation", "commit", "checkpoint"])
def test_a_full_disk_is_a_clear_error_and_the_load_resumes(db, cli, tmp_path, monkeypatch, failure):
    monkeypatch.setattr(streams, "CHUNK_BYTES", (4000, 4000))
    stream, file = bursty(random.Random(3), 6000), File(tmp_path)
    file.add(stream)
    if failure != "creation":
        miner.open(db, **OPTIONS).close()
    if failure == "checkpoint":
        monkeypatch.setattr(database, "_CHECKPOINT_BYTES", 1)
    size = db.stat().st_size if failure == "checkpoint" else {"creation": 6000}.get(failure, 60_000)
    with room_for(size):
        ran = cli("ingest", db, file.name)
    ran.refused(1, "is full", "same command")
    with miner.open(db, **OPTIONS) as store:
        done = check_whole(store, stream)
        assert (f"({done:,} baskets were committed)" in ran.err) == (failure != "creation")
        store.ingest(file.name)
        check_like_a_clean_run(store, stream, tmp_path)


@pytest.mark.parametrize("checkpoint_bytes", [1, 1 << 30])
def test_added_baskets_outlast_a_full_disk(db, monkeypatch, checkpoint_bytes):
    monkeypatch.setattr(database, "_CHECKPOINT_BYTES", checkpoint_bytes)
    with miner.open(db, **OPTIONS) as store:
        store.ingest([["a"]])
        store.add(["a", "b"])
        with room_for(4096), pytest.raises(miner.StoreError, match="is full"):
            store.commit()
        assert answer(store) == {("a",): 2, ("b",): 1, ("a", "b"): 1}
