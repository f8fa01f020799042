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
from miner.formats.context import Context
from miner.options.input import Inputs
from miner.sources import live
from miner.sources.kafka import client as kafka_client
from miner.sources.kafka import partition, values
from miner.sources.kafka import topic as kafka_topic
from miner.sources.kafka.read import read_topic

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
    monkeypatch.setattr(partition, "HINDSIGHT", 5)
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


def test_a_transactions_marker_is_no_lost_message(db, cluster, cli):
    address = cluster.create("sales", 1)
    cluster.send_in_transaction("sales", "a b")
    assert cli("ingest", db, address).code == 0
    cluster.send("sales", ["c"])
    cluster.expire("sales", 0, before=2)
    ran = cli("ingest", db, address)
    assert ran.code == 0 and "expired" not in ran.err and transactions(db) == 2


def test_messages_that_expire_under_a_follower_are_passed_over_and_told(cluster, caplog):
    address, context = cluster.create("sales", 1), Context(Inputs.parse({}), follow=True)
    cluster.send("sales", ["a"])
    cluster.send("sales", ["b"])
    cluster.send("sales", ["c"])
    deliveries = read_topic(f"{address}?expired=skip", context)
    next(deliveries)  # the starting offsets, before anything is fetched
    cluster.expire("sales", 0, before=2)
    assert next(one.batch.names for one in deliveries if len(one.batch)) == ["c"]
    deliveries.close()
    assert list(context.passed_over) == [(address, "2 messages expired before they were read")]
    assert "2 messages expired" in caplog.text


@pytest.mark.parametrize("code", ["REQUEST_TIMED_OUT", "NETWORK_EXCEPTION", "UNKNOWN"])
def test_an_error_that_may_pass_stops_no_load(db, cluster, cli, code):
    address = cluster.create("sales", 1)
    cluster.send("sales", ["a b"])
    cluster.fail("fetch", getattr(KafkaError, code), times=2)
    assert cli("ingest", db, address).code == 0 and transactions(db) == 1


def test_a_permanent_error_stops_a_follower(db, cluster, cli):
    address = cluster.create("sales", 1)
    cluster.send("sales", ["a b"])
    cluster.fail("fetch", KafkaError.TOPIC_AUTHORIZATION_FAILED)
    cli("ingest", db, address, "--follow").refused(1, "TOPIC_AUTHORIZATION_FAILED")


def test_no_right_to_a_group_is_needed(db, cluster, cli):
    address = cluster.create("sales", 1)
    cluster.send("sales", ["a b"])
    cluster.fail("coordinator", KafkaError.GROUP_AUTHORIZATION_FAILED, times=1000)
    ran = cli("ingest", db, address)
    assert ran.code == 0 and "GROUP" not in ran.err and transactions(db) == 1


def test_a_partition_without_a_leader_is_named(db, cluster, cli, caplog, monkeypatch):
    monkeypatch.setattr(kafka_client, "_FIRST_CONTACT", 0)
    monkeypatch.setattr(kafka_topic, "_LOOK_EVERY", 0.1)
    address = cluster.create("sales", 2)
    cluster.send("sales", ["a", "b"])
    cluster.set_leader("sales", 1, False)
    cli("ingest", db, address).refused(1, "no leader for partition 1")
    cluster.set_leader("sales", 1, True)
    told = caplog.text.count("no leader for partition 1")
    with following(db, address) as load:
        eventually(lambda: transactions(db) == 2 or load.done())
        cluster.report_no_leader("sales", 1, times=3)
        eventually(lambda: caplog.text.count("no leader for partition 1") > told or load.done())
        cluster.send("sales", ["c", "d"])
        eventually(lambda: transactions(db) == 4 or load.done())


def make_anew(cluster, topic, messages):
    cluster.delete(topic)
    cluster.create(topic, 1)
    cluster.send(topic, messages)


def test_a_topic_made_anew_is_noticed_though_it_is_longer(db, cluster, cli):
    address = cluster.create("sales", 1)
    cluster.send("sales", ["a", "b"])
    assert cli("ingest", db, address).code == 0
    make_anew(cluster, "sales", ["a", "b", "c"])
    cli("ingest", db, address).refused(1, "made anew", "--again")
    assert cli("ingest", db, address, "--again").code == cli("ingest", db, address).code == 0
    assert transactions(db) == 5


def test_a_topic_made_anew_under_a_follower_is_noticed(db, cluster, caplog, monkeypatch):
    monkeypatch.setattr(kafka_topic, "_LOOK_EVERY", 0.1)
    address = cluster.create("sales", 1)
    cluster.send("sales", ["a", "b"])
    with pytest.raises(miner.InputError, match="made anew"), following(db, address) as load:
        eventually(lambda: transactions(db) == 2 or load.done())
        cluster.refuse("sales", KafkaError.UNKNOWN_TOPIC_OR_PART)
        eventually(lambda: "is gone" in caplog.text or load.done())
        make_anew(cluster, "sales", ["c", "d", "e"])
        eventually(lambda: load.done() or transactions(db) > 2)
    assert transactions(db) == 2


@pytest.mark.parametrize(("at", "count", "days"), [(0, 1, 3), (20, 1, 3), (20, 6, 3), (40, 1, -3)])
def test_a_wrong_timestamp_does_not_carry_over(db, cluster, monkeypatch, at, count, days):
    monkeypatch.setattr(partition, "HINDSIGHT", 5)
    address, names = cluster.create("sales", 2), [str(number) for number in range(100)]
    cluster.send("sales", names[:at])
    cluster.send("sales", names[at : at + count], skew=days * 86_400_000)
    cluster.send("sales", names[at + count :])
    with miner.open(db) as store:
        store.ingest(address)
        order = [int(name) for (name,) in stored_baskets(store)]
    assert sorted(order) == list(range(100))
    assert max(abs(place - number) for place, number in enumerate(order)) <= count + 1


@pytest.mark.parametrize("is_json", [False, True])
@pytest.mark.parametrize(
    "bad",
    [b"\xff\xfe\xfd", b"\0\0\0\0\7avro", b"PAR1\0", b"x" * 2000, b"[[", b"12345678DUCK"],
    ids=len,
)
def test_no_message_stops_a_load_that_skips_bad_rows(db, cluster, monkeypatch, bad, is_json):
    monkeypatch.setattr(values, "LONGEST_LINE", 1000)
    address, options = cluster.create("sales", 1), {"columns": "k"} if is_json else {}
    good, basket = ('{"k": "a"}', ["k=a"]) if is_json else ("a,b", ["a", "b"])
    with miner.open(db) as store:
        for messages in ([bad], [bad, good, good]):
            cluster.send("sales", messages)
            store.ingest(address, skip_bad_rows=True, **options)
        assert stored_baskets(store) == [basket] * 2
        assert [row["line"] for row in store.sql("from bad_rows order by line")] == [0, 1]


def test_wrong_options_are_not_taken_for_bad_messages(db, cluster, cli, monkeypatch):
    monkeypatch.setattr(values, "_MOST_MISFITS", 3)
    address = cluster.create("events", 1)
    cluster.send("events", ['{"level": "warn"}'] * 10)
    ran = cli("ingest", db, address, "--columns", "lvl", "--skip-bad-rows")
    assert ran.code and "lvl" in ran.err
    assert cli("ingest", db, address, "--columns", "level").code == 0 and transactions(db) == 10
