"""A follower takes 100M baskets with ever-new item names in 5,000 commits, under readers.

`--only 10M` runs a tenth of it. The follower is this module, run as a process of its own.
"""

import os
import re
import subprocess
import sys
import threading
import time
from pathlib import Path

from benchmarks.harness import ROOT

BATCH, WINDOW, ROTATE_EVERY = 20_000, 20_000, 50
#: Everything in it is true only of a whole commit.
CHECK = f"""
WITH recount AS (
    SELECT item, count(*) AS n
    FROM (SELECT unnest(items) AS item FROM baskets WHERE t > (SELECT t FROM monitors) - {WINDOW})
    GROUP BY item HAVING n >= (SELECT threshold FROM monitors)
), answer AS (SELECT items[1], count FROM frequent_itemsets WHERE size = 1)
SELECT
    t,
    (SELECT count(*) FROM _items) AS names,
    t = (SELECT coalesce(sum(baskets), 0) FROM loads)
    AND t = (SELECT coalesce(max(t), 0) FROM baskets)
    AND NOT EXISTS (FROM recount EXCEPT FROM answer)
    AND NOT EXISTS (FROM answer EXCEPT FROM recount) AS is_whole
FROM monitors
"""


def batches(sample):
    """Odd items are renamed every 25 batches, and one basket in ten has a name of its own."""
    lines = re.sub(rb"([13579])\b", rb"\1@", sample.read_bytes()).splitlines()
    parts = [
        b"".join(
            line + (b" u%d#\n" % index if index % 10 == 0 else b"\n")
            for index, line in enumerate(lines[start : start + BATCH])
        )
        for start in range(0, len(lines), BATCH)
    ]
    for number in range(sys.maxsize):
        part = parts[number % len(parts)]
        yield part.replace(b"@", b"v%d" % (number // 25)).replace(b"#", b"x%d" % number)


def follow(db, sample, commits):
    """Appends a batch to the log whenever the last one is committed."""
    import miner
    from miner.sources import live

    live.TICK = 0.005  # at the usual pace, 5,000 commits would be 20 minutes of waiting
    log, stop, made, written = Path(f"{db}.log"), threading.Event(), batches(Path(sample)), 0

    def feed(committed, _):
        nonlocal written
        if committed == int(commits) * BATCH:
            stop.set()
        elif committed == written * BATCH:
            if written and written % ROTATE_EVERY == 0:
                log.rename(f"{log}.1")
            with log.open("ab") as file:
                file.write(next(made))
            written += 1

    feed(0, None)
    with miner.open(db, window=WINDOW, publish=f"{db}.public") as store:
        store.ingest(log, follow=True, stop=stop, progress=feed)


def memory_mb(pid):
    resident = Path(f"/proc/{pid}/statm").read_text().split()[1]
    return int(resident) * os.sysconf("SC_PAGE_SIZE") / 2**20


def run(bench):
    import miner

    commits = 500 if bench.only == "10M" else 5000
    db, sample = bench.store("soak"), bench.stream("generated", 200_000)
    public, command = Path(f"{db}.public"), [sys.executable, "-m", __name__, db, sample, commits]
    start, tenth, samples, reads, torn = time.monotonic(), 1, [], 0, 0
    with subprocess.Popen(list(map(str, command)), cwd=ROOT) as writer:
        try:
            while not public.exists() and writer.poll() is None:
                time.sleep(0.1)
            while tenth <= 10:
                assert not writer.poll(), "the follower failed"
                memory = memory_mb(writer.pid) if writer.returncode is None else 0.0
                with miner.open(public if reads % 3 == 2 else db, read_only=True) as reader:
                    (row,) = reader.sql(CHECK)
                reads, torn = reads + 1, torn + (not row["is_whole"])
                samples.append((memory, db.stat().st_size / 2**20, row["names"]))
                if row["t"] >= tenth * commits * BATCH // 10:
                    memory, size, names = map(max, zip(*samples, strict=True))
                    bench.row(
                        baskets=row["t"],
                        seconds=time.monotonic() - start,
                        most_memory_MB=memory,
                        largest_file_MB=size,
                        most_item_names=names,
                        reads=reads,
                        torn_reads=torn,
                    )
                    tenth, samples = tenth + 1, []
                time.sleep(1)
        except BaseException:
            writer.kill()
            raise
    assert not torn and not writer.returncode


if __name__ == "__main__":
    follow(*sys.argv[1:])
