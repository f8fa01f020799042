"""What `miner ingest` says, and what it refuses."""

import io
import os
import sys

import duckdb
import pytest
from processes import transactions
from streams import write_lines

import miner
from miner.commands import ingest_report
from miner.sources import streams


class Terminal(io.StringIO):
    def isatty(self):
        return True


@pytest.fixture
def day(tmp_path):
    return write_lines(tmp_path / "day.dat", [["a", "b"], ["a"], ["a", "b", "c"]])


def test_a_load_is_reported_on_stderr(db, cli, day):
    ran = cli("ingest", db, day, "--max-basket", 2)
    assert (ran.code, ran.out) == (0, "")
    assert ran.err.splitlines()[-2:] == [
        f"{day}: basket lines separated by spaces; 3 rows read, 2 baskets made; "
        "1 baskets over --max-basket",
        "Committed 3 baskets. The answer has 3 itemsets over 2 baskets.",
    ]
    assert "Committed 0 baskets" in cli("ingest", db, day).err


def test_many_loads_are_summed_up(db, cli, tmp_path):
    (folder := tmp_path / "days").mkdir()
    for number in range(12):
        write_lines(folder / f"{number}.dat", [["a", f"n{number}"], ["a"]])
    load, _ = cli("ingest", db, folder).err.splitlines()
    assert load == "12 loads: basket lines separated by spaces; 24 rows read, 24 baskets made"


def test_a_cut_answer_says_how_far_it_is_complete(db, cli, day):
    last = cli("ingest", db, day, "--max-itemsets", 6).err.splitlines()[-1]
    assert "complete only up to size 2" in last and "--max-basket" in last


def test_each_monitor_is_named_with_what_it_could_not_take_in(db, cli, day):
    day.write_text("a b\nbre")
    with miner.open(db) as store:
        store.add_monitor("rough", approximate=True)
        store.ingest(day)
    day.write_text("a b\nbread\n")
    main, rough = cli("ingest", db, day).err.splitlines()[-2:]
    assert "main has" in main and "could not" not in main
    assert rough.startswith("rough has") and "1 late or corrected basket" in rough


@pytest.mark.parametrize("on_terminal", [False, True])
def test_only_a_terminal_gets_a_progress_bar(db, cli, day, monkeypatch, on_terminal):
    monkeypatch.setattr(ingest_report, "_LONG_SECONDS", 0)
    monkeypatch.setattr(streams, "CHUNK_BYTES", (1, 1))
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setattr(sys, "stderr", screen := Terminal() if on_terminal else io.StringIO())
    assert cli("ingest", db, day).code == 0
    assert ("baskets committed" in screen.getvalue()) == on_terminal


def test_no_source_on_a_terminal_only_creates_or_checks_the_store(db, cli, day, monkeypatch):
    monkeypatch.setattr(sys, "stdin", Terminal("never read"))
    assert cli("ingest", db, "--window", 7).code == 0 and transactions(db) == 0
    assert cli("ingest", db, day).code == 0
    assert cli("ingest", db, "--window", 7).code == 0
    cli("ingest", db, "--window", 8).refused(2, "--window 7", "miner monitor add")


@pytest.mark.parametrize(
    ("arguments", "code", "word"),
    [
        ("missing.dat", 1, "missing.dat"),
        ("missing.dat --follow", 1, "missing.dat"),
        ("--window soon", 2, "--window"),
        ("--min-support 5", 2, "--min-count"),
        ("--method ats --approximate", 2, "--approximate"),
        ("--keep never", 2, "--keep"),
        ("--wait long", 2, "--wait"),
        ("--wait -1", 2, "--wait"),
        ("--encoding klingon", 2, "--encoding"),
        ("--max-basket 0", 2, "--max-basket"),
        ("--no-such-option", 2, "--no-such-option"),
        ("--follow -", 2, "--follow"),
        ("--follow --scheduler local", 2, "--scheduler"),
        ("--kafka-config day.dat", 2, "--kafka-config"),
        ("kafka://nothing", 2, "kafka://host:port/topic"),
    ],
)
def test_a_mistake_gets_one_line_and_makes_no_store(
    db, cli, day, monkeypatch, arguments, code, word
):
    monkeypatch.chdir(day.parent)
    ran = cli("ingest", db, day, *arguments.split())
    ran.refused(code, word)
    assert len(ran.err.splitlines()) == 1 and os.listdir() == [day.name]


def newer_store(path):
    miner.open(path).close()
    with duckdb.connect(path) as connection:
        connection.sql("update alembic_version set version_num = '9999'")


def other_database(path):
    with duckdb.connect(path) as connection:
        connection.sql("create table orders as select 1 id")


def damaged_store(path):
    miner.open(path).close()
    path.write_bytes(path.read_bytes()[:14_000])


@pytest.mark.parametrize(
    ("make", "words"),
    [
        (lambda path: path.write_text("a b\n"), "not a miner store"),
        (other_database, "not a miner store"),
        (newer_store, "upgrade miner"),
        (damaged_store, "backup"),
    ],
)
def test_a_file_that_is_not_this_releases_store_is_refused_and_unchanged(db, cli, day, make, words):
    make(db)
    content = db.read_bytes()
    for command in (["ingest", db, day], ["top", db], ["status", db]):
        cli(*command).refused(1, str(db), words)
    assert db.read_bytes() == content


def test_a_store_needs_a_file_in_a_folder_that_exists(cli, day, tmp_path):
    cli("ingest", tmp_path, day).refused(1, "not a file")
    cli("ingest", tmp_path / "no" / "store.duckdb", day).refused(1, "no folder")
    cli("top", tmp_path / "none.duckdb").refused(1, "no store", "miner ingest")
    assert os.listdir(tmp_path) == [day.name]


def test_an_empty_file_becomes_a_store_and_keeps_its_mode(db, cli, day):
    db.touch(mode=0o600)
    assert cli("ingest", db, day).code == 0
    assert transactions(db) == 3 and db.stat().st_mode & 0o777 == 0o600
