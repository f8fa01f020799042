"""Kafka, against the client's built-in cluster."""

import json
import random
import signal

import oracle
import pytest
from brokers import Cluster
from confluent_kafka import KafkaError
from processes import eventually, finish, following, running, stored_baskets, transactions
from streams import answer, bursty

import miner
from miner.sources import live
from miner.sources.kafka import client as kafka_client
from miner.sources.kafka import topic as kafka_topic

SECRET = "s3cret-word"


@pytest.fixture
def cluster(monkeypatch):
    monkeypatch.setattr(live, "TICK", 0.03)
    monkeypatch.setitem(kafka_client._DEFAULTS, "fetch.wait.max.ms", 20)
    with Cluster() as cluster:
        yield cluster


def test_every_partition_is_read_once_in_the_order_of_sending(db, cluster, monkeypatch):
    monkeypatch.setattr(kafka_topic, "_MOST_WAITING", 40)  # partitions are paused and resumed
    monkeypatch.setattr(kafka_topic, "_AT_A_TIME", 30)
    monkeypatch.setattr(live, "MOST_BYTES", 300)
    address, stream = cluster.create("sales", 3), bursty(random.Random(1), 400)
    for start, end in [(0, 300), (300, 400), (400, 400)]:
        cluster.send("sales", [" ".join(basket) for basket in stream[start:end]])
        with miner.open(db, window=100, min_support=0.1, keep="all") as store:
            store.ingest(address)
            assert stored_baskets(store) == stream[:end]
            assert answer(store) == oracle.frequent(stream[end - 100 : end], 0.1)
            (load,) = store.sql("from loads")
    assert (load["baskets"], load["finished"]) == (400, True)


def test_a_message_may_hold_several_lines_or_none(db, cluster):
    address = cluster.create("sales", 1)
    cluster.send("sales", ["a,b\nc\n", None, "", "whole milk,a"])
    with miner.open(db) as store:
        store.ingest(address)
        cluster.send("sales", ["whole milk"])  # a later run keeps to the separator
        store.ingest(address)
        assert stored_baskets(store) == [["a", "b"], ["c"], ["a", "whole milk"], ["whole milk"]]


def test_a_message_may_be_json(db, cluster):
    address = cluster.create("events", 2)
    events = [{"level": "warn", "host": "a"}, {"level": "info", "host": "b"}]
    for event, indent in zip(events, (None, 2), strict=True):
        cluster.send("events", [json.dumps(event, indent=indent)])
        with miner.open(db) as store:
            store.ingest(address, columns="level,host")
            found = stored_baskets(store)
    assert found == [["host=a", "level=warn"], ["host=b", "level=info"]]


@pytest.mark.parametrize("bad", [b'"open,a', b"\xff,a"])
def test_a_bad_message_stops_the_load_until_it_is_skipped(db, cluster, cli, bad):
    address = cluster.create("sales", 2)
    cluster.send("sales", ["a,b", "a,c", "b,c", bad, "c,d"])
    cli("ingest", db, address).refused(1, "partition 1, offset 1", "3 baskets were committed")
    assert cli("ingest", db, address, "--skip-bad-rows").code == 0
    assert transactions(db) == 4
    assert cli("sql", db, "select line from bad_rows", "--json").json == [{"line": 1}]


def test_an_outage_is_waited_out(db, cluster, caplog, monkeypatch):
    monkeypatch.setattr(kafka_client, "_REQUEST", 0.3)
    address = cluster.create("sales", 2)
    cluster.set_up(False)
    with following(db, address) as load:
        for outage in (1, 2):
            eventually(lambda: caplog.text.count("cannot be reached") >= outage or load.done())  # noqa: B023
            cluster.set_up(True)
            cluster.send("sales", ["a b", "a"])
            eventually(lambda: transactions(db) == 2 * outage or load.done())  # noqa: B023
            cluster.set_up(outage == 2)
    assert transactions(db) == 4 and "is back" in caplog.text


def test_a_load_that_does_not_follow_gives_up_on_silent_brokers(db, cluster, cli, monkeypatch):
    monkeypatch.setattr(kafka_client, "_REQUEST", 0.05)
    monkeypatch.setattr(kafka_client, "_FIRST_CONTACT", 0)
    address = cluster.create("sales", 1)
    cluster.set_up(False)
    cli("ingest", db, address).refused(1, "does not answer", "--follow")


def test_expired_offsets_are_refused_until_they_are_skipped(db, cluster, cli):
    address = cluster.create("sales", 1)
    cluster.send("sales", ["a", "b"])
    assert cli("ingest", db, address).code == 0
    cluster.send("sales", ["c", "d", "e"])
    cluster.send("sales", ["f"])
    cluster.expire("sales", 0, before=5)
    cli("ingest", db, address).refused(1, "3 messages expired", "?expired=skip")
    assert transactions(db) == 2
    assert "3 messages that expired unread" in cli("ingest", db, f"{address}?expired=skip").err
    assert transactions(db) == 3


@pytest.mark.parametrize("code", ["UNKNOWN_TOPIC_OR_PART", "TOPIC_AUTHORIZATION_FAILED"])
def test_a_topic_that_cannot_be_read_is_named(db, cluster, cli, code):
    address = cluster.create("sales", 1)
    cluster.refuse("sales", getattr(KafkaError, code))
    cli("ingest", db, address, "--follow").refused(1, address, code)


def test_settings_are_used_and_never_stored_or_shown(db, cluster, tmp_path):
    address, settings = cluster.create("sales", 1), tmp_path / "client.properties"
    settings.write_text(f"# ours\nsasl.password = {SECRET}\ndebug=all\nenable.auto.commit=true\n")
    cluster.send("sales", ["a b"])
    with running("ingest", db, address, "--follow", "--kafka-config", settings) as process:
        eventually(lambda: transactions(db) == 1 or process.poll() is not None)
        process.send_signal(signal.SIGTERM)
        ran = finish(process)
    assert ran.code == 0 and len(ran.err.splitlines()) <= 4 and SECRET not in ran.err
    with miner.open(db, read_only=True) as reader:
        assert SECRET not in str(list(reader.sql("from _loads"))) + str(reader.status())


@pytest.mark.parametrize("line", [SECRET, f"security.protocol={SECRET}", f"no.such={SECRET}"])
def test_bad_settings_are_refused_without_showing_them(db, cluster, cli, tmp_path, line):
    (settings := tmp_path / "client.properties").write_text(line)
    ran = cli("ingest", db, cluster.create("sales", 1), "--kafka-config", settings)
    ran.refused(2, "client.properties")
    assert SECRET not in ran.err


def test_a_password_in_the_address_is_refused_without_showing_it(db, cluster, cli):
    ran = cli("ingest", db, f"kafka://me:{SECRET}@{cluster.servers}/sales")
    ran.refused(2, "--kafka-config")
    assert SECRET not in ran.err and not db.exists()
