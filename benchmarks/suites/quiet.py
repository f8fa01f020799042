"""A follower of a quiet log with late events: its share of a core, its writes and its delay."""

import json
import os
import random
import threading
import time
from itertools import accumulate
from pathlib import Path

from benchmarks.harness import MINER, Bench, run_once
from benchmarks.suites.streaming import follower

RATE, SECONDS, EARLIER = 300, 120, 500_000  # events a second; how long; in each hour before
VALUES = {"level": 4, "service": 40, "host": 200, "route": 300, "status": 12, "region": 8}
ODDS = {name: list(accumulate(1 / (rank + 1) for rank in range(n))) for name, n in VALUES.items()}
OPTIONS = ("--columns", ",".join(VALUES), "--time", "ts", "--window", "1h", "--min-support", "0.1%")


def events(rng: random.Random, start: float, seconds: float, count: int) -> bytes:
    """Three in a hundred are up to 150 s late."""
    cells = [rng.choices(range(len(odds)), cum_weights=odds, k=count) for odds in ODDS.values()]
    lines = []
    for index, row in enumerate(zip(*cells, strict=True)):
        when = start + seconds * index / count - (rng.random() < 0.03) * rng.uniform(0, 150)
        event = {name: f"{name}{value}" for name, value in zip(VALUES, row, strict=True)}
        lines.append(json.dumps({"ts": int(when * 1000), **event}) + "\n")
    return "".join(lines).encode()


def spent(pid: int) -> tuple[float, int]:
    """Processor seconds and bytes written so far, those of its finished children included."""
    ticks = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[11:15]
    written = Path(f"/proc/{pid}/io").read_text().split("wchar:")[1].split()[0]
    return sum(map(int, ticks)) / os.sysconf("SC_CLK_TCK"), int(written)


def write(log: Path, rng: random.Random, written_at: list[float]) -> None:
    """Ten slices a second. Each has one event of `level=probe`, so that their count shows delay."""
    start = time.time()
    with log.open("ab", buffering=0) as file:
        for number in range(10 * SECONDS):
            time.sleep(max(start + number / 10 - time.time(), 0))
            probe = json.dumps({"ts": int(time.time() * 1000), "level": "probe"}).encode() + b"\n"
            file.write(events(rng, time.time(), 0, RATE // 10 - 1) + probe)
            written_at.append(time.time())


def run(bench: Bench) -> None:
    rng, db, log = random.Random(1), bench.store(), bench.scratch / "quiet.jsonl"
    probes = json.dumps({"ts": int(time.time() * 1000) - 60_000, "level": "probe"}) + "\n"
    log.write_bytes(events(rng, time.time() - 7200, 7200, 2 * EARLIER) + probes.encode() * 1000)
    run_once(*MINER, "ingest", db, log, *OPTIONS)
    written_at, waits = [], []
    with follower(db, log, "--publish", bench.store("public")) as process:
        writer = threading.Thread(target=write, args=(log, rng, written_at))
        before, start = spent(process.pid), time.monotonic()
        writer.start()
        while writer.join(3.3) or writer.is_alive():
            top = run_once(*MINER, "top", db, "--with", "level=probe", "--json")
            shown = json.loads(top.out)[0]["count"] - 1000
            waits.append(time.time() - (written_at[shown:] or [time.time()])[0])
        after, seconds = spent(process.pid), time.monotonic() - start
    bench.row(
        events_a_second=RATE,
        store_MB=db.stat().st_size / 1e6,
        percent_of_a_core=100 * (after[0] - before[0]) / seconds,
        MB_written_a_second=(after[1] - before[1]) / 1e6 / seconds,
        median_delay_s=sorted(waits)[len(waits) // 2],
        worst_delay_s=max(waits),
    )
