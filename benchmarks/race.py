"""One case of the main job: miner beside the peers, from a file to stored answers."""

import json
import statistics
import sys
from dataclasses import dataclass
from pathlib import Path

import duckdb

from benchmarks.harness import Bench, elsewhere, run_once
from benchmarks.remine import PEERS

_SAMPLE = 12  # answers on which each peer is tried
_DOUBT = 1.5  # an estimate can be off by this factor
_PATIENCE = 15  # seconds, for a sample
_LONGEST = 70  # seconds; a peer that would take longer is timed on its sample alone


@dataclass
class Race:
    bench: Bench
    data_set: str
    baskets: int
    support: str
    window: int
    every: int

    def run(self) -> None:
        bench = self.bench
        case = f"{self.data_set} {self.baskets} {self.support} {self.window} {self.every}"
        if not (bench.has(self.data_set) and bench.wants(case + " ")):
            return
        ours = bench.ingest(
            bench.stream(self.data_set, self.baskets),
            *("--window", self.window, "--min-support", self.support),
            *("--snapshot-every", self.every),
        )
        estimates = {peer: self._estimate(peer) for peer in PEERS}
        best, times, mark = min(estimates.values()), estimates, "~"
        if best < _LONGEST:
            close = [peer for peer in PEERS if estimates[peer] <= _DOUBT * best]
            times, mark = {peer: self._time(peer) for peer in close}, ""
        fastest = min(times, key=times.get)
        seconds = times[fastest]
        bench.row(
            data=self.data_set,
            baskets=self.baskets,
            support=self.support,
            window=self.window,
            every=self.every,
            miner_s=ours.seconds,
            peak_MB=ours.peak_mb,
            fastest_peer=fastest,
            peer_s=f"{mark}{seconds:.1f}",
            pyfim_s=f"~{estimates['pyfim.eclat']:.0f}".replace("~inf", "slower"),
            times_as_fast=f"{mark}{seconds / ours.seconds:.1f}",
        )

    def _time(self, peer: str) -> float:
        seconds = self.bench.time(*self._command(peer, self.every, self.baskets)).seconds
        self._compare(self.every, self.baskets)
        return seconds

    def _command(self, peer: str, first: int, last: int) -> tuple[object, ...]:
        stream, out = self.bench.stream(self.data_set, self.baskets), self.bench.scratch / "peer.pq"
        options = (self.window, self.every, self.support, first, last)
        return (sys.executable, "-m", "benchmarks.remine", peer, stream, *options, out)

    def _estimate(self, peer: str) -> float:
        """The peer's time for the whole stream, scaled up from the first full windows."""
        first = -(-self.window // self.every) * self.every
        wanted = min(_SAMPLE, max(2_400_000 // self.window, 3))
        last = min(first + (wanted - 1) * self.every, self.baskets // self.every * self.every)
        try:
            run = run_once("timeout", _PATIENCE, *self._command(peer, first, last))
        except RuntimeError as error:
            cause = str(error).partition("\n")[2][-200:] or f"over {_PATIENCE} s"
            print(f"{peer} failed on a sample of {self.data_set}: {cause}", file=sys.stderr)
            return float("inf")
        self._compare(first, last)
        spent = json.loads(run.out)
        # The first answer pays for imports, once. A window that is filling costs in proportion.
        each = statistics.median_low(spent["answers"])
        windows = (self.baskets - self.window / 2) / self.every - len(spent["answers"])
        return run.seconds + spent["parsing"] * (self.baskets / last - 1) + each * windows

    def _compare(self, first: int, last: int) -> None:
        if moments := elsewhere(_differing, self.bench.scratch, first, last):
            raise AssertionError(f"{self}: the answers differ, as at {moments}")


def _differing(scratch: Path, first: int, last: int) -> list:
    """Compares each answer by its size and a sum of its rows' hashes."""
    digest = "SELECT t, count(*), sum(hash({}, count)) FROM {} GROUP BY t"
    ours = digest.format("items", f"itemset_snapshots WHERE t BETWEEN {first} AND {last}")
    theirs = digest.format("list_sort(items)", "read_parquet($path)")
    with duckdb.connect(scratch / "bench.duckdb", read_only=True) as db:
        db.execute("SET enable_progress_bar = false")
        query = (
            f"WITH ours AS MATERIALIZED ({ours}), theirs AS MATERIALIZED ({theirs}) "
            "(FROM ours EXCEPT FROM theirs) UNION ALL (FROM theirs EXCEPT FROM ours) LIMIT 3"
        )
        return db.execute(query, {"path": str(scratch / "peer.pq")}).fetchall()
