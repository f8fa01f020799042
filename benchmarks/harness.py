"""What the suites share: inputs, timing of whole processes, and Markdown tables."""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from multiprocessing import get_context
from pathlib import Path
from typing import Any, NamedTuple

ROOT = Path(__file__).parent.parent
MINER = (sys.executable, ROOT / "cli.py")
DATA_SETS = {
    "retail": "retail.dat",
    "kosarak": "kosarak_prefix.dat",
    "T10I4D100K": "T10I4D100K.dat",
    "bms": "bms_webview1.dat",
    "mushroom": "mushroom.dat",
}
# An installed package has its bytecode, as the peers do.
_ENVIRONMENT = {name: v for name, v in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}


class Run(NamedTuple):
    seconds: float
    peak_mb: float
    out: str


def run_once(*command: object) -> Run:
    """Times a whole process, which must succeed."""
    with tempfile.TemporaryFile("w+") as out, tempfile.TemporaryFile("w+") as err:
        start = time.perf_counter()
        process = subprocess.Popen(
            list(map(str, command)), stdout=out, stderr=err, cwd=ROOT, env=_ENVIRONMENT
        )
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
        process.returncode = os.waitstatus_to_exitcode(status)
        out.seek(0)
        err.seek(0)
        if process.returncode:
            raise RuntimeError(f"{command} failed:\n{err.read()}")
        return Run(seconds, usage.ru_maxrss / 1024, out.read())


def elsewhere(function: Callable, *arguments: object) -> Any:
    """Calls it in another process: a child's peak memory would include this one's."""
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


@dataclass
class Bench:
    data: Path | None
    scratch: Path
    only: str
    repeat: int
    exports: Path | None = None
    _columns: tuple[str, ...] = ()

    def wants(self, case: str) -> bool:
        return self.only in case

    def has(self, data_set: str) -> bool:
        return data_set == "generated" or bool(
            self.data and (self.data / DATA_SETS[data_set]).exists()
        )

    def time(self, *command: object, before: Callable[[], object] = lambda: None) -> Run:
        """The run of median time. One that takes over ten seconds is not repeated."""
        runs: list[Run] = []
        while len(runs) < self.repeat and not (runs and runs[0].seconds > 10):
            before()
            runs.append(run_once(*command))
        middle = statistics.median_low(run.seconds for run in runs)
        return next(run for run in runs if run.seconds == middle)

    def store(self, name: str = "bench") -> Path:
        """A path with no store at it."""
        for old in self.scratch.glob(f"{name}.duckdb*"):
            old.unlink()
        return self.scratch / f"{name}.duckdb"

    def ingest(self, *arguments: object) -> Run:
        """Times `miner ingest` into a new store, which is left at `scratch/bench.duckdb`."""
        return self.time(*MINER, "ingest", self.store(), *arguments, before=self.store)

    def stream(self, data_set: str, baskets: int) -> Path:
        """Basket lines: `generated`, or a data set extended by resampling. Both drift halfway."""
        path = self.scratch / f"{data_set}-{baskets}.dat"
        if not path.exists():
            partial = path.with_suffix(f".{os.getpid()}")
            if data_set == "generated":
                run_once(*MINER, "generate", f"T10.I4.D{baskets}", "--drift", 1, "-o", partial)
            else:
                assert self.data
                source = self.data.resolve() / DATA_SETS[data_set]
                run_once(sys.executable, "-m", "benchmarks.resample", source, baskets, partial)
            partial.rename(path)
        return path

    def row(self, **cells: object) -> None:
        """Prints a row of a table, under a new header if its columns are new."""
        if tuple(cells) != self._columns:
            header = " | ".join((name[0].upper() + name[1:]).replace("_", " ") for name in cells)
            print("\n" * bool(self._columns) + f"| {header} |\n|{'---|' * len(cells)}")
            self._columns = tuple(cells)
        print("| " + " | ".join(map(_cell, cells.values())) + " |", flush=True)


def _cell(value: object) -> str:
    if isinstance(value, float):
        return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"
    return f"{value:,}" if type(value) is int else str(value)
