"""`miner monitor`, and the options that each method takes."""

import random

import oracle
import pytest
from streams import answer, bursty, monitor_row, write_lines

import miner

STREAM = bursty(random.Random(3), 300)


@pytest.fixture
def store(db):
    with miner.open(db, window=100, min_support=0.1) as opened:
        opened.ingest(STREAM)
    return db


def test_a_new_monitor_is_filled_from_the_kept_baskets(cli, store):
    assert cli("monitor", "add", store, "short", "--window", 50, "--min-support", "20%").code == 0
    listed = cli("monitor", "list", store, "--json").json
    assert [(row["name"], row["window_size"], row["partial"]) for row in listed] == [
        ("main", 100, False), ("short", 50, False)
    ]  # fmt: skip
    assert "--window 50 --min-support 0.2" in listed[1]["options"]
    with miner.open(store, read_only=True) as reader:
        assert answer(reader, "short") == oracle.frequent(STREAM[-50:], 0.2)
        assert listed[1]["itemsets"] == len(answer(reader, "short"))


@pytest.mark.parametrize(
    "options",
    [
        "--window 250 --approximate",
        "--window 250 --method sw",
        "--window 250 --method ats",
        "--window 250 --method fcp-published",
        "--method maxfreq --min-window 20",
        "--method maxfreq --watch a --watch b,c",
    ],
)
def test_any_method_starts_from_too_few_baskets_and_says_so(cli, store, tmp_path, options):
    added = cli("monitor", "add", store, "long", "--min-support", 0.1, *options.split())
    assert added.code == 0 and "no longer keeps" in added.err
    assert cli("ingest", store, write_lines(tmp_path / "more.dat", [["a"]] * 40)).code == 0
    with miner.open(store, read_only=True) as reader:
        row = monitor_row(reader, "long")
        assert (row["t"], row["window_size"], row["partial"]) == (340, 240, True)
        assert ("a",) in answer(reader, "long")


def test_dropping_leaves_no_row_and_asks_before_baskets_go(cli, store):
    cli("monitor", "add", store, "watch", "--method", "maxfreq", "--watch", "a")
    cli("monitor", "drop", store, "main").refused(2, "200 kept baskets", "--yes")
    assert cli("monitor", "drop", store, "watch").code == 0
    assert cli("sql", store, "from _borders, _targets", "--json").json == []
    assert cli("monitor", "drop", store, "main", "--yes").code == 0
    assert cli("monitor", "list", store, "--json").json == []


def test_a_name_is_added_once_and_must_exist_to_be_dropped(cli, store):
    assert cli("monitor", "add", store, "main", "--window", 100, "--min-support", 0.1).code == 0
    cli("monitor", "add", store, "main").refused(2, "other settings")
    cli("monitor", "drop", store, "mian").refused(2, "has main")


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("a/b", "name"),
        ("m --method lossy", "one of"),
        ("m --method ats --approximate", "does not apply"),
        ("m --method sw --window 28d", "counts baskets"),
        ("m --method ats --min-support 0 --min-count 5", "above 0"),
        ("m --method ats --min-support 1e-30", "decimal places"),
        ("m --method maxfreq", "--watch"),
        ("m --method maxfreq --watch a --window 5", "does not apply"),
        ("m --method maxfreq --watch a --max-size 2", "does not apply"),
        ("m --watch a", "does not apply"),
        ("m --error 0.5", "at most"),
    ],
)
def test_wrong_options_are_refused_before_a_file_is_made(cli, db, arguments, words):
    cli("monitor", "add", db, *arguments.split()).refused(2, words)
    assert not db.exists()


def test_dropping_makes_no_store(cli, db):
    cli("monitor", "drop", db, "main").refused(1, "no store")
    assert not db.exists()


def test_a_support_of_zero_is_remembered(db):
    miner.open(db, window=1000, min_support=0, min_count=2).close()
    with miner.open(db) as store:
        store.ingest([["rare"]] * 2 + [["common"]] * 998)
        assert answer(store) == {("rare",): 2, ("common",): 998}
