import gc
from pathlib import Path
from typing import Annotated

import typer

import miner
from miner.commands.groups import option, with_groups
from miner.commands.output import Output, replacing
from miner.options.evaluation import EvaluateOptions

_PICTURES = (".png", ".svg", ".pdf")


@with_groups
def evaluate(
    sources: Annotated[
        list[str], typer.Argument(metavar="SOURCE...", help="Files, folders, globs, or -.")
    ],
    options: EvaluateOptions,
    output: Output,
    chart: Annotated[Path | None, option("Also draw a .png, .svg or .pdf file.", "FILE")] = None,
) -> None:
    """Compare methods with the truth: false dismissals, false alarms, error, time and size."""
    if chart and chart.suffix.lower() not in _PICTURES:
        raise miner.UsageError(f"--chart takes a name that ends in {', '.join(_PICTURES)}")
    gc.enable()  # each trial leaves cycles behind
    rows = miner.evaluate(*sources, **options)
    output.show(rows)
    if chart:
        from miner.experiments import charts

        with replacing(chart) as file:
            charts.figure(rows).savefig(file, format=chart.suffix[1:].lower())
