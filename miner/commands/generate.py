import sys
from pathlib import Path
from typing import Annotated

import typer

import miner
from miner.commands.groups import option
from miner.commands.output import replacing


def generate(
    spec: Annotated[
        str,
        typer.Argument(
            help="D baskets of about T items, from L patterns of about I items, out of N items."
        ),
    ] = "T10.I4.D100K",
    seed: Annotated[int, option("The same seed gives the same stream (default 0).", "N")] = 0,
    drift: Annotated[int, option("Replace half of the patterns this many times.", "N")] = 0,
    output: Annotated[Path | None, option("Write here.", "FILE", "-o", "--output")] = None,
) -> None:
    """Write a synthetic stream of basket lines, in the style of IBM Quest."""
    lines = miner.generate(spec, seed=seed, drift=drift).lines()
    if output is None:
        sys.stdout.buffer.writelines(lines)
    else:
        with replacing(output) as file:
            file.writelines(lines)
