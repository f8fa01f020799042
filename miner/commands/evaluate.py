import gc
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

import typer

import miner
from miner.commands.groups import option, with_groups
from miner.commands.input_options import InputOptions
from miner.commands.monitor_options import SharedOptions
from miner.commands.output import Output, replacing

Texts = list[str] | None
_PICTURES = (".png", ".svg", ".pdf")


@dataclass
class Comparison(SharedOptions):
    method: Annotated[
        Texts,
        option("fcp, fcp-approximate, fcp-published, ats, sw or maxfreq; repeatable.", "NAME"),
    ] = None
    window: Annotated[Texts, option("As for ingest; repeat it to compare windows.", "SPAN")] = None
    error: Annotated[Texts, option("As for ingest; repeat it to compare errors.", "SHARE")] = None
    every: Annotated[str | None, option("Baskets between checkpoints.", "N")] = None
    at: Annotated[Texts, option("A checkpoint after this many baskets; repeatable.", "N")] = None


@with_groups
def evaluate(
    sources: Annotated[
        list[str], typer.Argument(metavar="SOURCE...", help="Files, folders, globs, or -.")
    ],
    comparison: Comparison,
    inputs: InputOptions,
    output: Output,
    chart: Annotated[Path | None, option("Also draw a .png, .svg or .pdf file.", "FILE")] = None,
) -> None:
    """Compare methods with the truth: false dismissals, false alarms, error, time and size."""
    if chart and chart.suffix.lower() not in _PICTURES:
        raise miner.UsageError(f"--chart takes a name that ends in {', '.join(_PICTURES)}")
    gc.enable()  # each trial leaves cycles behind
    rows = miner.evaluate(*sources, **comparison.given(), **inputs.given())
    output.show(rows)
    if chart:
        from miner.experiments import charts

        with replacing(chart) as file:
            charts.figure(rows).savefig(file, format=chart.suffix[1:].lower())
