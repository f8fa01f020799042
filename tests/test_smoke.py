"""Each dependency does its main job. `make test-lowest` runs this on their lowest versions.

So it imports nothing that only the extra `dev` installs, but for pytest.
"""

import lzma
from pathlib import Path

import distributed
import frozen
from brokers import Cluster
from processes import transactions
from sqlalchemy import inspect

import miner
from miner.store.database import Database

EXAMPLES = Path(__file__).parent.parent / "examples"
EXPORTS = [EXAMPLES / "exports", "--basket", "Receipt", "--item", "Code", "--time", "Time"]
WEEK = ["--window", "7d", "--min-support", "2%", "--timezone", "Europe/London"]


def test_lines_are_loaded_and_every_question_is_answered(db, cli, tmp_path):
    assert (
        cli("ingest", db, EXAMPLES / "shop.csv", "--window", 2000, "--min-support", "2%").code == 0
    )
    for command in ("top", "rules", "changes"):
        assert cli(command, db, "--json").json
    assert "SELECT" in cli("explain", db, cli("top", db, "--json").json[0]["items"][0]).out
    assert cli("report", db, "-o", page := tmp_path / "report.html").code == 0
    assert "<svg" in page.read_text("utf-8")
    assert cli("top", db, "-o", tmp_path / "top.parquet").code == 0
    assert "--window" in cli("ingest", "--help").out
    cli("top", db, "--no-such-option").refused(2, "--no-such-option")


def test_tables_give_one_answer_with_and_without_a_cluster(db, cli, tmp_path):
    local = {"host": "127.0.0.1", "dashboard_address": None, "processes": False, "protocol": "tcp"}
    spread = tmp_path / "spread.duckdb"
    assert cli("ingest", db, *EXPORTS, *WEEK).code == 0
    with distributed.LocalCluster(n_workers=1, threads_per_worker=1, **local) as cluster:
        ran = cli("ingest", spread, *EXPORTS, *WEEK, "--scheduler", cluster.scheduler_address)
    assert ran.code == 0, ran.err
    assert cli("top", db, "--json").json == cli("top", spread, "--json").json != []


def test_a_topic_is_read(db):
    with Cluster() as cluster, miner.open(db) as store:
        address = cluster.create("sales", 2)
        for _ in range(2):
            cluster.send("sales", ["a b", "a"])
            store.ingest(address)
        assert store.count("a") == 4


def test_an_old_store_is_upgraded_and_its_tables_can_be_inspected(db):
    db.write_bytes(lzma.decompress((frozen.FOLDER / "0001.duckdb.xz").read_bytes()))
    assert transactions(db) == frozen.FROZEN_AT
    with Database(db) as opened, opened.transaction():
        assert "t" in [one["name"] for one in inspect(opened.connection).get_columns("_baskets")]
