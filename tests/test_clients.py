"""A stock DuckDB client reads every view. `make test-old-client` tries the oldest one."""

import os
import sys

import frozen
from processes import finish, running

from miner.core import resources

READ_VIEWS = """
import duckdb, json, sys
client = duckdb.connect(sys.argv[1], read_only=True, config={"autoload_known_extensions": False})
views = client.sql("select view_name from duckdb_views() where not internal").fetchall()
print(json.dumps({view: len(client.sql(f"from {view}").fetchall()) for (view,) in views}))
"""


def test_every_view_is_read_in_a_store_and_in_its_published_copy(db, tmp_path):
    views = [file.stem for file in (resources.folder("sql") / "views").glob("*.sql")]
    with frozen.create(db) as store:
        store.publish(public := tmp_path / "public.duckdb")
        frozen.fill(store, 0, frozen.FROZEN_AT)
        sizes = {view: len(store.sql(f"from {view}")) for view in views}
    assert sizes["association_rules"] and sizes["fcp_records"] and sizes["borders"]
    python = os.environ.get("MINER_TEST_CLIENT", sys.executable)
    for file in (db, public):
        with running(file, command=[python, "-c", READ_VIEWS]) as client:
            ran = finish(client)

        assert ran.json == sizes
