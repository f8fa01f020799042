"""What `ingest` tells the person who runs it, all on stderr."""

from __future__ import annotations

import gc
import sys
import time
from collections import Counter
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, Self

from miner.commands.terminal import say

if TYPE_CHECKING:
    from rich.progress import Progress

    from miner.api.store import Store
    from miner.core.load import Load

_LONG_SECONDS = 1.0
_MOST_LOADS = 8  # more are summed up by shape


class Meter:
    """Counts the committed baskets, and on a terminal shows a bar once the load proves long."""

    def __init__(self) -> None:
        self.baskets = 0
        self._start = time.monotonic()
        self._bar: Progress | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._bar:
            self._bar.stop()

    def update(self, baskets: int, share: float | None) -> None:
        self.baskets = baskets
        if not gc.isenabled():  # start-up is over, and what it made is there to stay
            gc.freeze()
            gc.enable()
        is_long = time.monotonic() - self._start >= _LONG_SECONDS and share != 1
        if self._bar is None and is_long and sys.stderr.isatty():
            self._bar = _bar(has_end=share is not None)
        if self._bar:
            text = f"{baskets:,} baskets committed"
            self._bar.update(self._bar.task_ids[0], description=text, completed=share, refresh=True)


def _bar(*, has_end: bool) -> Progress:
    from rich.console import Console
    from rich.progress import Progress

    columns = () if has_end else ("{task.description}",)
    bar = Progress(*columns, console=Console(stderr=True), transient=True, auto_refresh=False)
    bar.add_task("", total=1)
    bar.start()
    return bar


def show(store: Store, loads: list[Load], committed: int) -> None:
    for line in _load_lines(loads):
        say(line)
    monitors = store.status()["monitors"]
    opening = f"Committed {_some(committed, 'basket')}. "
    for monitor in monitors:
        say(opening + _answer_line(monitor, named=len(monitors) > 1))
        opening = ""
    if not monitors:
        say(opening + "The store has no monitor.")


def _load_lines(loads: list[Load]) -> Iterator[str]:
    if len(loads) <= _MOST_LOADS:
        for load in loads:
            yield _load_line("stdin" if load.source == "-" else load.source, [load])
        return
    for shape in dict.fromkeys(load.shape for load in loads):
        alike = [load for load in loads if load.shape == shape]
        yield _load_line(alike[0].source if len(alike) == 1 else f"{len(alike):,} loads", alike)


def _load_line(name: str, loads: list[Load]) -> str:
    rows, baskets = sum(load.rows_read for load in loads), sum(load.baskets for load in loads)
    parts = [loads[0].shape, f"{_some(rows, 'row')} read, {_some(baskets, 'basket')} made"]
    dropped = sum((load.dropped for load in loads), Counter[str]())
    parts += [f"{count:,} {cause}" for cause, count in dropped.most_common()]
    return f"{name}: {'; '.join(filter(None, parts))}"


def _answer_line(monitor: dict[str, Any], *, named: bool) -> str:
    line = (
        f"{monitor['name'] if named else 'The answer'} has {_some(monitor['itemsets'], 'itemset')} "
        f"over {_some(monitor['window_size'], 'basket')}"
    )
    if (size := monitor["complete_to_size"]) is not None:
        line += (
            f", and is complete only up to size {size}: the rest would pass --max-itemsets. "
            "If a few large baskets cause this, set them aside with --max-basket"
        )
    if monitor["unapplied"]:
        line += f". It could not take in {_some(monitor['unapplied'], 'late or corrected basket')}"
    return line + "."


def _some(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"
