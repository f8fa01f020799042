"""A user's SQL changes nothing, and the SQL that `explain` prints gives its count."""

import os
from datetime import UTC, datetime, timedelta

import duckdb
import pytest

import miner


@pytest.fixture
def store(db):
    with miner.open(db) as store:
        store.ingest([["a", "b"], ["a"]])
        yield store


@pytest.mark.parametrize(
    "query",
    [
        "from enable_logging(storage='file', storage_path='{out}')",
        "from system.main.\"Enable_Logging\" /* é */ (storage='file', storage_path='{out}')",
        "from query('from enable_logging(storage=''file'', storage_path=''{out}'')')",
        "from enable_profiling(save_location='{out}')",
        "from force_checkpoint()",
        "select write_log('hello')",
        "with saved as (copy baskets to '{out}') select 1",
        "with gone as (delete from _baskets returning t) from gone",
        "explain analyze from checkpoint()",
        "explain (analyze, format json) copy baskets to '{out}'",
        "explain analyze set threads = 1",
        "pivot (from checkpoint()) on success",
        "create table wide as pivot basket_items on item",
        "",
    ],
)
def test_a_query_with_side_effects_is_refused(store, tmp_path, query):
    before = sorted(os.listdir(tmp_path))
    with pytest.raises(miner.UsageError, match="only reads"):
        store.sql(query.format(out=tmp_path / "out"))
    assert len(store.sql("from baskets")) == 2 and sorted(os.listdir(tmp_path)) == before


@pytest.mark.parametrize(
    "query",
    [
        "select 'delete from checkpoint()' as \"copy\", 1 as query -- insert",
        "(select count(*), random() from range(3), unnest([1]));",
        "from duckdb_views() limit 1",
        "describe select 1",
        "explain analyze from baskets",
        "explain (format json) from baskets",
        "explain (select 1)",
    ],
)
def test_a_query_that_only_reads_is_run(store, query):
    assert len(store.sql(query)) == 1


def test_pivot_works_for_a_writer_and_a_reader(store, db, cli):
    query = "pivot (select item from basket_items) on item using count(*)"
    assert list(store.sql(query)) == [{"a": 2, "b": 1}]
    store.close()
    assert cli("sql", db, query, "--json").json == [{"a": 2, "b": 1}]


def test_a_plan_is_printed_as_it_is_drawn(store, db, cli):
    ran = cli("sql", db, "explain select count(*) from baskets")
    assert ran.code == 0 and "\\n" not in ran.out and len(ran.out.splitlines()) > 5


def test_the_sql_of_explain_counts_alike_while_clocks_go_back(db, tmp_path):
    start, source = datetime(2024, 10, 27, tzinfo=UTC), tmp_path / "night.csv"
    with miner.open(db, window="30m", keep="all") as store:
        for minute in range(0, 150, 10):  # London's 01:00 to 02:00 comes twice
            time = start + timedelta(minutes=minute)
            source = source.with_stem(f"night{minute}")
            source.write_text(f"id,item,time\n{minute},tea,{time.isoformat()}\n")
            store.ingest(source, basket="id", item="item", time="time", timezone="Europe/London")
            told = store.explain("tea")
            assert list(store.sql(told.sql)[0].values()) == [told.count] != [0]


def test_the_views_hide_cancelled_baskets(store, db):
    store.close()
    with duckdb.connect(db) as client:
        client.sql("update _baskets set aside = true, item_ids = [] where t = 1")
        client.sql("update _baskets set aside = true where t = 2")
        for view in ("baskets", "basket_items"):
            assert client.sql(f"select t from {view}").fetchall() == [(2,)]
