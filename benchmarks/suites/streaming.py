"""Live sources: latency, throughput, the cost of a commit, of idling, and of being read."""

import json
import os
import signal
import statistics
import subprocess
import threading
import time
from contextlib import contextmanager
from itertools import cycle, islice
from pathlib import Path

from benchmarks.harness import MINER, run_once

WINDOW = ("--window", 20_000)


@contextmanager
def follower(db, *arguments):
    """`miner ingest --follow`, from when it is ready until a clean exit."""
    command = list(map(str, [*MINER, "ingest", db, "--follow", *arguments]))
    with subprocess.Popen(command, stdin=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        try:
            while not db.exists():
                time.sleep(0.05)
            time.sleep(2)
            yield process
        finally:
            process.send_signal(signal.SIGTERM)
        assert process.wait() == 0, process.stderr.read()


def committed(db):
    import miner

    with miner.open(db, read_only=True) as reader:
        return reader.sql("select t from monitors")[0]["t"]


def empty_log(bench):
    (log := bench.scratch / "live.log").write_bytes(b"")
    return log


def write_steadily(log, lines, rate, seconds, arrivals):
    """Twenty slices a second. A tenth of slice `k` is the basket `@k`, so an answer shows `k`."""
    size, start, source = rate // 20, time.monotonic(), cycle(lines)
    with log.open("ab", buffering=0) as file:
        for number in range(20 * seconds):
            text = b"".join(islice(source, size - size // 10)) + b"@%d\n" % number * (size // 10)
            time.sleep(max(start + number / 20 - time.monotonic(), 0))
            file.write(text)
            arrivals.append(time.monotonic())


def latency(bench, lines, rate, kept):
    """How long the oldest line that a `miner top` does not show has waited when that ends."""
    db, log, arrivals, waits = bench.store(), empty_log(bench), [], []
    run_once(*MINER, "ingest", db, bench.stream("generated", kept), *WINDOW, "--keep", kept)
    with follower(db, log):
        writer = threading.Thread(target=write_steadily, args=(log, lines, rate, 10, arrivals))
        writer.start()
        time.sleep(1)
        while len(arrivals) < 170:
            rows = json.loads(run_once(*MINER, "top", db, "--all", "--json").out)
            shown = [int(row["items"][0][1:]) for row in rows if row["items"][0][0] == "@"]
            waits.append(
                time.monotonic() - arrivals[min(max(shown, default=-1) + 1, len(arrivals) - 1)]
            )
        writer.join()
        size = db.stat().st_size / 2**20
        while committed(db) < kept + 10 * rate:
            time.sleep(0.05)
        behind = time.monotonic() - arrivals[-1]
    bench.row(
        baskets_a_second=round(10 * rate / (arrivals[-1] - arrivals[0] + 0.05)),
        store_MB=size,
        median_seconds_to_top=statistics.median(waits),
        worst=max(waits),
        seconds_to_catch_up_at_the_end=behind,
        limit="2 s" if rate == 100_000 else "keeps up",
    )


def throughput(bench):
    """The same baskets by each way in. A whole process, but for a follower's start."""
    total = 3_000_000
    source = bench.stream("generated", total)
    plain = bench.ingest(source, *WINDOW).seconds

    def row(way, seconds, baskets=total, limit=""):
        bench.row(way=way, baskets=baskets, baskets_a_second=baskets / seconds, limit=limit)

    row("file", plain)
    public = bench.scratch / "bench.duckdb.public"
    row("file, --publish", bench.ingest(source, *WINDOW, "--publish", public).seconds)
    piped = ("sh", "-c", 'file=$1; shift; cat "$file" | "$@"', "sh", source, *MINER, "ingest")
    row("pipe", bench.time(*piped, bench.store(), *WINDOW, before=bench.store).seconds)
    with follower(db := bench.store(), log := empty_log(bench), *WINDOW):
        start = time.monotonic()
        log.write_bytes(source.read_bytes())
        while committed(db) < total:
            time.sleep(0.2)
        row("--follow", time.monotonic() - start, limit="500,000")
    baskets = [line.split() for line in bench.stream("generated", 200_000).read_text().splitlines()]
    with kafka(baskets) as address:
        row("Kafka, 4 partitions", bench.ingest(address, *WINDOW).seconds, len(baskets))
        assert committed(bench.scratch / "bench.duckdb") == len(baskets)


@contextmanager
def kafka(baskets):
    """A topic of the client's built-in cluster, which lives as long as its producer."""
    from confluent_kafka import Producer

    settings = {"test.mock.num.brokers": 1, "log_level": 0, "queue.buffering.max.messages": 0}
    producer = Producer(settings)
    (broker,) = producer.list_topics("baskets", timeout=30).brokers.values()
    for number, basket in enumerate(baskets):
        producer.produce("baskets", " ".join(basket), partition=number % 4)
    assert producer.flush(60) == 0
    yield f"kafka://{broker.host}:{broker.port}/baskets"


def one_basket(bench, lines, window):
    import miner

    db, times = bench.store(), []
    run_once(*MINER, "ingest", db, bench.stream("generated", 3_000_000), "--window", window)
    with miner.open(db) as store:
        for line in lines[:201]:
            start = time.perf_counter()
            store.add(line.decode().split())
            store.commit()
            times.append(1000 * (time.perf_counter() - start))
    times = sorted(times[1:])  # the first loads the kernels
    bench.row(
        window=window,
        median_ms_a_commit=times[100],
        ms_at_95_percent=times[190],
        worst_ms=times[-1],
        limit="50 ms",
    )


def idle(bench, name, source):
    def seconds_used(pid):
        ticks = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[11:13]
        return sum(map(int, ticks)) / os.sysconf("SC_CLK_TCK")

    with follower(db := bench.store(), source) as process:
        before = None
        while before != (before := committed(db)):  # until its backlog is read
            time.sleep(1)
        used = seconds_used(process.pid)
        time.sleep(5)
        share = (seconds_used(process.pid) - used) / 5
    bench.row(idle_follower_of=name, percent_of_a_core=100 * share, limit="2")


def run(bench):
    lines = bench.stream("generated", 200_000).read_bytes().splitlines(keepends=True)
    if bench.wants("latency"):
        for rate, kept in [(100_000, 200_000), (100_000, 5_500_000), (500_000, 200_000)]:
            latency(bench, lines, rate, kept)
    if bench.wants("throughput"):
        throughput(bench)
    if bench.wants("commit"):
        for window in (20_000, 1_000_000):
            one_basket(bench, lines, window)
    if bench.wants("idle"):
        (folder := bench.scratch / "logs").mkdir(exist_ok=True)
        for number, line in enumerate(lines[:200]):
            (folder / f"day{number}.log").write_bytes(line)
        idle(bench, "a file", empty_log(bench))
        idle(bench, "a folder of 200 files", folder)
        idle(bench, "a pipe", "-")
        with kafka([["a"]]) as address:
            idle(bench, "a Kafka topic", address)
