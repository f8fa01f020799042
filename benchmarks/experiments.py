"""Runs Koh and Shin's experiments, and writes the tables and charts of docs/experiments.md."""

import argparse
import os
import platform
import re
import tempfile
from collections.abc import Callable
from pathlib import Path

import miner
from benchmarks.harness import DATA_SETS, MINER, ROOT, run_once
from miner.experiments import charts

PAGE = ROOT / "docs" / "experiments.md"
PAPER = {"window": 20_000, "min_support": 0.01, "error": 0.005}
ACCURACY = ("false_dismissal_rate", "false_alarm_rate", "support_error")
COSTS = ("seconds", "state_bytes", "store_bytes")
COMPARED = ("fcp-approximate", "fcp-published", "sw")
#: A column's heading and how its cells read.
COLUMNS: dict[str, tuple[str, Callable]] = {
    "method": ("Method", "`{}`".format),
    "t": ("At", "{:,}".format),
    "window": ("Window", lambda window: f"{int(window):,}"),
    "error": ("ε", str),
    "frequent": ("Frequent", "{:,}".format),
    "false_dismissal_rate": ("False dismissals", "{:.2%}".format),
    "false_alarm_rate": ("False alarms", "{:.2%}".format),
    "support_error": ("Support error", lambda error: f"{error:.1e}" if error else "0"),
    "seconds": ("Seconds", "{:.2f}".format),
    "state_bytes": ("State, MB", lambda size: f"{size / 1e6:.2f}"),
    "store_bytes": ("File, MB", lambda size: f"{size / 1e6:.1f}"),
}


def fill(name: str, text: str) -> None:
    """Replaces what stands between the page's two comments of this name."""
    print(f"\n{name}\n\n{text}", flush=True)
    between = re.compile(rf"(?s)(?<=<!-- {name} -->\n).*?(?=<!-- /{name} -->)")
    page, found = between.subn(text + "\n", PAGE.read_text(encoding="utf-8"))
    assert found == 1, name
    PAGE.write_text(page, encoding="utf-8")


def table(name: str, rows: miner.Rows, by: tuple[str, ...], measures: tuple[str, ...]) -> None:
    """A line for each value of `by`, with each measure at its worst checkpoint."""
    groups: dict[tuple, list] = {}
    for row in rows:
        groups.setdefault(tuple(row[column] for column in by), []).append(row)
    lines = [[COLUMNS[column][0] for column in by + measures], ["---"] * len(by + measures)]
    for key, group in groups.items():
        cells = (*key, *(max(row[measure] for row in group) for measure in measures))
        lines.append([COLUMNS[c][1](cell) for c, cell in zip(by + measures, cells, strict=True)])
    fill(name, "\n".join(f"| {' | '.join(line)} |" for line in lines))


def draw(name: str, rows: miner.Rows, measures: tuple[str, ...]) -> None:
    charts.figure(rows, measures).savefig(PAGE.parent / "charts" / f"{name}.png", dpi=80)


def generated(folder: str, spec: str) -> Path:
    run_once(*MINER, "generate", spec, "-o", path := Path(folder) / spec)
    return path


def accuracy(name: str, source: Path, **checkpoints: object) -> miner.Rows:
    rows = miner.evaluate(source, **PAPER, **checkpoints)
    table(name, rows, ("method",), (*ACCURACY, "store_bytes"))
    return rows


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.experiments", description=__doc__)
    parser.add_argument("--data", type=Path, help="a folder with retail.dat")
    data = parser.parse_args().data
    with tempfile.TemporaryDirectory() as folder:
        source = generated(folder, "T5.I4.D1000K")
        draw("accuracy", accuracy("accuracy", source, every=200_000), ACCURACY)
        accuracy("inside", source, every=24_877)
        if data:
            rows = accuracy("retail", data / DATA_SETS["retail"], every=10_000, at=88_162)
            draw("retail", rows, ACCURACY)
        sweeps = {"window": [10_000, 20_000, 30_000], "error": [0.002, 0.003, 0.004, 0.005]}
        for name, settings in sweeps.items():
            options = PAPER | {name: settings}
            rows = miner.evaluate(source, method=COMPARED, every=200_000, **options)
            table(name, rows, ("method", name), COSTS)
            draw(name, rows, COSTS)
        options = PAPER | {"window": [100_000, 1_000_000, 10_000_000], "at": 15_000_000}
        rows = miner.evaluate(generated(folder, "T5.I4.D15M"), method=COMPARED[::2], **options)
        table("large", rows, ("method", "window"), (*ACCURACY, "state_bytes", "store_bytes"))
    cores = f"{os.cpu_count()} cores ({platform.machine()})"
    fill(
        "machine", f"Measured on {platform.system()}, {cores}, Python {platform.python_version()}."
    )


if __name__ == "__main__":
    main()
