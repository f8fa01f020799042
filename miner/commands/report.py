from pathlib import Path
from typing import Annotated

import miner
from miner.commands.groups import StorePath, option, with_groups
from miner.commands.output import replacing
from miner.commands.terminal import say
from miner.errors import UsageError
from miner.options.question import ReportOptions


@with_groups
def report(
    db: StorePath,
    options: ReportOptions,
    limit: Annotated[str, option("The most rows in each table (default 10).", "N")] = "10",
    output: Annotated[
        Path | None, option("The page (default DB with .html).", "FILE", "-o", "--output")
    ] = None,
) -> None:
    """Write one HTML page: top combinations, risers and fallers, rules, the store's health."""
    if output and output.suffix.lower() not in ("", ".html", ".htm"):
        raise UsageError("a report is HTML; give -o a name that ends in .html")
    with miner.open(db, read_only=True) as store:
        page = store.report(limit, **options)
    path = output or Path(f"{db.stem}.html")
    with replacing(path) as file:
        file.write(page.encode())
    say(f"Wrote {path}.")
