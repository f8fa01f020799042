"""Standard input and named pipes."""

import gzip
import io
import os
import signal
import sys

import pytest
from processes import eventually, finish, following, running, stored_baskets, transactions

import miner


@pytest.fixture
def pipe_in(monkeypatch):
    return lambda data: monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(data)))


@pytest.mark.parametrize(
    ("data", "options"),
    [
        ("café,thé\nlait".encode(), []),
        (gzip.compress("café,thé\nlait".encode()), []),
        ("café,thé\nlait".encode("utf-16"), ["--encoding", "utf-16"]),
    ],
)
def test_no_source_means_stdin_and_it_is_read_every_time(db, cli, pipe_in, data, options):
    for _ in range(2):
        pipe_in(data)
        assert "Committed 2 baskets" in cli("ingest", db, *options).err
    with miner.open(db, read_only=True) as reader:
        assert stored_baskets(reader) == [["café", "thé"], ["lait"]] * 2


def test_empty_stdin_makes_a_store_and_no_load(db, cli, pipe_in):
    pipe_in(b"")
    assert "Committed 0 baskets" in cli("ingest", db).err
    assert cli("sql", db, "from loads", "--json").json == []


@pytest.mark.parametrize("good", [0, 2])
def test_a_bad_line_on_stdin_says_how_many_baskets_were_committed(db, cli, pipe_in, good):
    pipe_in(b"a,b\n" * good + b'"open,c\nd,e\n')
    ran = cli("ingest", db, "-")
    ran.refused(1, f"stdin, line {good + 1}", f"{good} baskets were committed")
    assert "same command" not in ran.err and transactions(db) == good


@pytest.mark.parametrize(("options", "code"), [(["--follow"], 0), ([], 130)])
def test_an_open_pipe_is_committed_and_a_signal_says_how_far(db, options, code):
    with running("ingest", db, *options) as process:
        print("a b", file=process.stdin, flush=True)
        eventually(lambda: transactions(db) == 1)
        print("a\nbre", end="", file=process.stdin, flush=True)
        process.send_signal(signal.SIGTERM)
        process.wait(120)
        ran = finish(process)
    assert ran.code == code and "Committed 2 baskets" in ran.err and "within a line" in ran.err
    assert transactions(db) == 2


def test_a_named_pipe_is_followed_until_its_writer_leaves(db, tmp_path):
    os.mkfifo(path := tmp_path / "pipe")
    with following(db, path):
        pass  # no writer ever came
    with following(db, path) as load:
        with path.open("w") as pipe:
            print("a b\nbre", end="", file=pipe, flush=True)
            eventually(lambda: transactions(db) == 1)
            pipe.write("ad")
        load.result(120)
    with miner.open(db, read_only=True) as reader:
        assert stored_baskets(reader) == [["a", "b"], ["bread"]]
