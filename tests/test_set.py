"""A store reads all its input one way, and `set` changes that or a monitor's options."""

import random

import pytest
from shop import READING, corrected, day, export
from streams import answer, monitor_row, write_lines

import miner

DAYS = {"window": "3d", "min_support": 0.3, "snapshot_every": "1d"}
COUNTED = {"window": 40, "min_support": 0.3, "snapshot_every": 25}


def filled(path, options, reading):
    """Five nights, one of which corrects another."""
    rng = random.Random(1)
    days, store = [day(rng, number) for number in range(5)], miner.open(path, **options)
    for number, rows in enumerate([*days[:4], corrected(rng, days[2]), days[4]]):
        if not (file := path.with_name(f"{number}.csv")).exists():
            export(file, rows)
        store.ingest(file, replace=number == 4, **reading)
    return store


def contents(store):
    queries = (
        "from frequent_itemsets",
        "select * exclude t from itemset_snapshots",
        "select id, items, time, attributes, set_aside from baskets",
        "select settings, window_size, partial from monitors",
    )
    return [list(store.sql(f"{query} order by all")) for query in queries]


@pytest.mark.parametrize("base", [DAYS, COUNTED], ids=["time", "count"])
@pytest.mark.parametrize(
    ("options", "reading", "needs_files"),
    [
        ({"min_support": 0.5, "max_size": 2}, {}, False),
        ({}, {"exclude": ["a", "z"]}, False),
        ({}, {"max_basket": 5}, False),
        ({}, {"exclude": "a"}, True),
        ({}, {"where": "item <> 'b'", "attribute": "quantity"}, True),
        ({"min_support": 0.1}, {"timezone": "Pacific/Auckland"}, True),
    ],
)
def test_the_store_is_as_if_it_had_always_had_them(tmp_path, base, options, reading, needs_files):
    old, base = READING | {"exclude": "z", "max_basket": 3}, base | {"keep": "all"}
    with filled(tmp_path / "fresh.duckdb", base | options, old | reading) as fresh:
        expected, inputs = contents(fresh), fresh.status()["input_options"]
    with filled(tmp_path / "changed.duckdb", base, old) as store:
        for path in tmp_path.glob("*.csv") if not needs_files else ():
            path.unlink()
        store.set(**options, **reading)
        assert (contents(store), store.status()["input_options"]) == (expected, inputs)


def test_a_longer_window_says_first_what_it_would_lack(db, cli):
    with miner.open(db, window=10, snapshot_every=10) as store:
        store.ingest([["a"]] * 50)
    assert cli("set", db, "--window", 20).code == 0
    cli("set", db, "--window", 30).refused(2, "do not cover", "--yes")
    cli("set", db, "--monitor", "other", "--window", 5).refused(2, "no monitor `other`")
    cli("set", db).refused(2, "name an option")
    with miner.open(db) as store:
        assert answer(store) == {("a",): 20}
        rows = store.sql("select t, count, stale from itemset_snapshots order by t")
        assert [tuple(row.values()) for row in rows][-2:] == [(40, 10, True), (50, 20, False)]


def test_where_the_files_are_gone_it_applies_from_now_and_answers_say_so(db, tmp_path, cli):
    with filled(db, DAYS, READING) as store:
        before = contents(store)
    (tmp_path / "3.csv").write_text("overwritten")
    cli("set", db, "--where", "item <> 'a'").refused(2, "3.csv", "--from-now")
    assert cli("set", db, "--where", "item <> 'a'", "--from-now").code == 0
    with miner.open(db) as store:
        assert contents(store) == before
        for number in range(5, 13):
            store.ingest(export(tmp_path / "night.csv", day(random.Random(number), number)))
            notes = " ".join(store.changes().notes)
            assert ("input options changed" in notes) == (number < 11)
        assert ("a",) not in answer(store)


@pytest.mark.parametrize(
    "words", [("--exclude", "bag"), ("--max-basket", 3), ("--where", "1 = 1"), ("--time", "ts")]
)
def test_an_option_that_was_unset_is_fixed_too(db, tmp_path, cli, words):
    path = write_lines(tmp_path / "a", [["bag", "tea"]])
    cli("ingest", db, path)
    cli("ingest", db, path, *words).refused(2, f"without {words[0]}", "miner set")


def test_an_option_can_be_taken_away(db, tmp_path, cli):
    cli(
        "ingest",
        db,
        write_lines(tmp_path / "a", [["bag", "tea"]]),
        "--exclude",
        "bag",
        "--max-size",
        1,
    )
    assert cli("set", db, "--unset", "exclude", "--unset=--max-size").code == 0
    assert len(cli("top", db, "--json").json) == 3
    cli("set", db, "--unset", "colour").refused(2, "colour is not an option")


def test_options_given_to_an_empty_store_are_kept(db, tmp_path, cli):
    (folder := tmp_path / "in").mkdir()
    assert cli("ingest", db, folder, "--exclude", "bag", "--window", 2000).code == 0
    write_lines(folder / "a", [["bag", "tea"]])
    assert cli("ingest", db, folder, "--min-support", "2%").code == 0
    with miner.open(db) as store:
        row = monitor_row(store)
        assert (row["window"], row["min_support"], answer(store)) == ("2000", 0.02, {("tea",): 1})


@pytest.mark.parametrize("had", [(), ("--window", 50)])
def test_a_command_that_fails_leaves_no_option_behind(db, tmp_path, cli, had):
    (empty := tmp_path / "in").mkdir()
    if had:
        cli("ingest", db, empty, *had)
    path = export(tmp_path / "a.csv", day(random.Random(1), 0))
    wrong = "--basket", "receipt", "--item", "item", "--exclude", "a", "--window", 5, "--keep", 9
    cli("ingest", db, path, *wrong).refused(1, "no column receipt")
    assert cli("ingest", db, path, "--basket", "id", "--item", "item").code == 0
    status = cli("status", db, "--json").json
    assert status["input_options"] == {"basket": ["id"], "item": "item"} and not status["keep"]
    assert status["monitors"][0]["window"] == ("50" if had else "100000")
