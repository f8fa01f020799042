"""Rows reach the terminal, files and notebooks whole, and users' text stays text."""

import csv
import io
import json

import pyarrow.parquet
import pytest

import miner

NASTY = ["=1+1", "<b>x</b>", "red\x1b[31m", 'O\'Neil, "Jr"']


@pytest.fixture
def store(db):
    with miner.open(db) as opened:
        opened.ingest([[name] for name in NASTY])
    return db


NAMES = "select items[1] as name, -count as minus from frequent_itemsets order by name"


def test_the_terminal_gets_no_control_characters(store, cli):
    out = cli("sql", store, NAMES).out
    assert "\x1b" not in out and "red\\x1b[31m" in out


def test_csv_gives_a_spreadsheet_no_formula(store, cli):
    rows = list(csv.reader(io.StringIO(cli("sql", store, NAMES, "--csv").out)))
    assert rows[0] == ["name", "minus"]
    assert ["'=1+1", "-1"] in rows and [NASTY[3], "-1"] in rows


def test_a_notebook_gets_no_markup(store):
    with miner.open(store, read_only=True) as opened:
        page = opened.sql(NAMES)._repr_html_()
    assert "&lt;b&gt;x&lt;/b&gt;" in page and "<b>" not in page


def test_json_is_strict(store, cli):
    query = "select 'inf'::double a, 1.5::decimal b, map {'k': 'v'} c, date '2024-01-02' d"
    assert cli("sql", store, query, "--json").json == [
        {"a": None, "b": 1.5, "c": {"k": "v"}, "d": "2024-01-02"}
    ]
    assert cli("sql", store, "select 1 where false", "--json").json == []


def test_columns_of_one_name_all_show(store, cli):
    assert cli("sql", store, "select 1 a, 2 a", "--json").json == [{"a": 1, "a_1": 2}]


def test_files_by_extension(store, cli, tmp_path):
    for kind in ("json", "parquet"):
        assert cli("sql", store, NAMES, "-o", tmp_path / f"out.{kind}").out == ""
    expected = [{"name": name, "minus": -1} for name in sorted(NASTY)]
    assert json.loads((tmp_path / "out.json").read_text()) == expected
    assert pyarrow.parquet.read_table(tmp_path / "out.parquet").to_pylist() == expected
    cli("sql", store, NAMES, "-o", tmp_path / "out.doc").refused(2, ".parquet")


def test_output_never_replaces_a_store(store, cli):
    cli("sql", store, NAMES, "--csv", "-o", store).refused(2, "database")
    assert len(cli("sql", store, NAMES, "--json").json) == 4


@pytest.mark.parametrize(
    "query",
    [
        "delete from _answers",
        "copy baskets to '{out}'",
        "attach '{out}'",
        "set threads = 1",
        "select 1; drop table _answers",
        "explain analyze delete from _answers",
    ],
)
def test_sql_only_reads(store, tmp_path, query):
    with miner.open(store) as opened:
        with pytest.raises(miner.UsageError, match="only reads"):
            opened.sql(query.format(out=tmp_path / "out"))
        assert len(opened.sql(NAMES)) == 4
    assert not (tmp_path / "out").exists()


def test_a_wrong_query_gets_one_line(store, cli):
    cli("sql", store, "from nowhere").refused(2, "nowhere")
