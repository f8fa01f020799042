"""The migrations give the declared schema, and any DuckDB client can read the result."""

import lzma

import duckdb
import frozen
import oracle
import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from ledger import READING
from streams import answer

import miner
from miner.store import revisions, schema
from miner.store.database import Database

PROMISED = {
    "frequent_itemsets": "monitor items size count count_low count_high support n complete_to_size",
    "itemset_snapshots": "monitor items size count count_low count_high support n t period",
    "association_rules": "monitor antecedent consequent count confidence lift leverage conviction",
    "fcp_records": "monitor items t_s f t_e c_d state",
    "fcp_rqueue": "monitor items ct ac cause",
    "ats_records": "monitor items t_s f sum",
    "borders": "monitor items kind p x y",
    "baskets": "t items id time attributes",
    "loads": "source baskets dropped",
    "monitors": "name window_size complete_to_size",
}


def test_the_migrations_give_the_declared_schema_as_a_new_store_has_it(db, tmp_path, monkeypatch):
    def described(opened):
        columns = (
            "select table_name, column_name, data_type from duckdb_columns() where not internal"
        )
        return [
            list(opened.query(sql).to_pylist())
            for sql in (
                f"{columns} order by table_name, column_index",
                "from _stream",
                "from alembic_version",
            )
        ]

    with Database(tmp_path / "new.duckdb") as new:
        monkeypatch.setattr(revisions, "create", revisions.migrate)
        with Database(db) as migrated:
            assert described(migrated) == described(new)
            context = MigrationContext.configure(migrated.connection)
            assert compare_metadata(context, schema.metadata) == []


def test_a_stock_client_reads_the_views(db):
    with miner.open(db, snapshot_every=2) as store:
        store.ingest([["b", "a"], ["a"]])
    with duckdb.connect(db, read_only=True, config={"autoload_known_extensions": False}) as client:
        for view, columns in PROMISED.items():
            assert set(columns.split()) <= set(client.table(view).to_arrow_table().column_names)
        assert client.sql("select items from baskets order by t").fetchall() == [
            (["a", "b"],),
            (["a"],),
        ]
        tags = client.sql("select tags from duckdb_databases() where not internal").fetchall()
        assert tags[0][0]["storage_version"].startswith("v1.0.0")


@pytest.mark.parametrize("revision", revisions.known())
def test_a_store_of_each_format_opens_whole_and_goes_on(db, tmp_path, revision):
    def contents(store):
        needed = "(from baskets qualify t > max(t) over () - 600)"
        views = ("frequent_itemsets", "itemset_snapshots", needed)
        return [
            list(store.sql(f"select columns(lambda c: c <> 'load') from {v} order by all"))
            for v in views
        ]

    db.write_bytes(lzma.decompress((frozen.FOLDER / f"{revision}.duckdb.xz").read_bytes()))
    with miner.open(db) as old, frozen.create(tmp_path / "new.duckdb") as new:
        frozen.fill(new, 0, frozen.FROZEN_AT)
        assert contents(old) == contents(new)
        for store in (old, new):
            frozen.fill(store, frozen.FROZEN_AT, len(frozen.BASKETS))
        assert contents(old) == contents(new)
        assert answer(old) == oracle.frequent(frozen.BASKETS[-300:], 0.1)


@pytest.mark.parametrize("revision", revisions.known())
def test_a_store_with_late_and_corrected_baskets_goes_on_with_more(db, revision):
    packed = frozen.FOLDER / f"{revision}-corrected.duckdb.xz"
    db.write_bytes(lzma.decompress(packed.read_bytes()))
    ledger = frozen.corrected()
    with miner.open(db) as store:
        for _ in range(6):
            for name, options in frozen.CORRECTED.items():
                baskets = ledger.window(options["window"])
                assert answer(store, name) == oracle.frequent(baskets, options["min_support"])
            rows, replace = ledger.next_load()
            if rows:
                store.ingest(rows, replace=replace, trust_dates=True, **READING)
