"""Runs suites of benchmarks: `python -m benchmarks --data DIR [SUITE...]`."""

import argparse
import pkgutil
import tempfile
from importlib import import_module
from pathlib import Path

from benchmarks.harness import Bench, elsewhere

SUITES = sorted(m.name for m in pkgutil.iter_modules([str(Path(__file__).parent / "suites")]))


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("suites", nargs="*", help=f"any of {', '.join(SUITES)}; default all")
    parser.add_argument("--data", type=Path, help="a folder with the FIMI data sets")
    parser.add_argument("--exports", type=Path, help="daily Parquet files for the suite `chain`")
    parser.add_argument("--scratch", type=Path, help="keeps the generated inputs between runs")
    parser.add_argument("--only", default="", help="run the cases whose name holds this text")
    parser.add_argument("--repeat", type=int, default=3, help="runs to take the median of")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        scratch = options.scratch or Path(temporary)
        scratch.mkdir(parents=True, exist_ok=True)
        for name in options.suites or SUITES:
            suite = import_module(f"benchmarks.suites.{name}")
            print(f"\n## {name}\n", flush=True)
            given = options.only, options.repeat, options.exports
            elsewhere(suite.run, Bench(options.data, scratch.resolve(), *given))


if __name__ == "__main__":
    main()
