"""Runs methods over a stream and compares their answers with the truth, as Koh and Shin do."""

import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import product
from math import fsum
from pathlib import Path
from typing import Any, NamedTuple, Unpack

import pyarrow as pa

from miner.api.open import open
from miner.core.periods import Duration
from miner.errors import InputError, UsageError
from miner.experiments.trials import Recording, Supports, Trial
from miner.options import values
from miner.options.declaring import part, read
from miner.options.evaluation import EvaluateOptions
from miner.options.input import InputOptions
from miner.options.monitor import OPTIONS_OF, MethodOptions, Settings
from miner.output.rows import Rows
from miner.store.database import Database

APPROXIMATE = "fcp-approximate"
_DEFAULT_METHODS = (APPROXIMATE, "fcp-published", "ats", "sw")
_WARM_UP = 1000  # baskets, so that loading the kernels is not timed


class _Run(NamedTuple):
    method: str
    settings: Settings
    #: Whose window and threshold say what is true.
    truth: Settings


def evaluate(*inputs: Any, **options: Unpack[EvaluateOptions]) -> Rows:
    """One row for each method at each checkpoint: its errors, time and size.

    `method`, `window` and `error` each take one value or a list, and every combination runs. The
    checkpoints are the positions `at` and the multiples of `every`, by default each fifth of the
    stream. Each monitor option goes to the methods that take it.

    >>> miner.evaluate([["a"]] * 50, method="sw", window=20, at=50)[0]["false_dismissal_rate"]
    0.0
    """
    given, reading = read(EvaluateOptions, options), part(InputOptions, options)
    runs = _plan(given, part(MethodOptions, options))
    positions = [values.count("at", t) for t in given.get("at", ()) if t is not None]
    if not inputs:
        raise UsageError("name a stream to evaluate on: a path, a table or baskets")
    with _recorded(inputs, reading) as recording:
        if recording.instants is None and any(isinstance(r.truth.window, Duration) for r in runs):
            raise UsageError("a window in time needs each basket's time; give --time COLUMN")
        checkpoints = _checkpoints(recording.stream.t, positions, given.get("every"))
        for run in {run.method: run for run in runs}.values():
            list(_measure(recording, run, [min(_WARM_UP, checkpoints[-1])]))
        rows = [row for run in runs for row in _measure(recording, run, checkpoints)]
    return _as_rows(rows)


def _plan(parsed: dict[str, Any], options: dict[str, Any]) -> list[_Run]:
    """A run for each combination of method, window and error."""
    given = {name for name in options if parsed.get(name)}
    windows, errors = parsed.get("window", [None]), parsed.get("error", [None])
    methods = values.names(",".join(filter(None, parsed.get("method", ()))).lower())
    if not methods:
        timeless = all(isinstance(values.span_or_all("window", w or 1), int) for w in windows)
        methods = _DEFAULT_METHODS if timeless else ("fcp", APPROXIMATE)
    runs = [
        _run(name, options | {"window": window, "error": error})
        for name, window, error in product(methods, windows, errors)
    ]
    for name in given.difference(*(OPTIONS_OF[run.settings.method] for run in runs)):
        raise UsageError(f"{values.flag(name)} applies to none of these methods; leave it out")
    return list(dict.fromkeys(runs))


def _run(name: str, options: Mapping[str, Any]) -> _Run:
    if name not in (APPROXIMATE, *OPTIONS_OF):
        raise UsageError(f"--method takes {', '.join((APPROXIMATE, *OPTIONS_OF))}, not {name}")
    method = "fcp" if name == APPROXIMATE else name
    shared = ("window", "period", "min_support", "min_count", "max_size", "max_itemsets")
    truth = Settings.parse({option: options.get(option) for option in shared})
    own = {option: value for option, value in options.items() if option in OPTIONS_OF[method]}
    if name == APPROXIMATE:
        own["approximate"] = True
    if method == "maxfreq" and not own.get("min_window") and isinstance(truth.window, int):
        own["min_window"] = truth.window
    settings = Settings.parse(own | {"method": method})
    return _Run(APPROXIMATE if settings.approximate else method, settings, truth)


@contextmanager
def _scratch() -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix="miner-") as folder:
        yield Path(folder) / "scratch.duckdb"


@contextmanager
def _recorded(inputs: Sequence[Any], reading: dict[str, Any]) -> Iterator[Recording]:
    with _scratch() as path:
        with open(path, window=1, max_size=1, keep="all") as store:
            store.ingest(*inputs, **reading)
        with Database(path) as db:
            yield Recording(db)


def _checkpoints(length: int, positions: list[int], step: int | None) -> list[int]:
    if not length:
        raise InputError("the stream holds no basket; give one that does")
    for name, t in (("at", max(positions, default=0)), ("every", step or 0)):
        if t > length:
            raise UsageError(f"--{name} {t} is past the stream's {length:,} baskets; give less")
    if step:
        positions = [*positions, *range(step, length + 1, step)]
    return sorted(set(positions or (max(length * fifth // 5, 1) for fifth in range(1, 6))))


def _measure(recording: Recording, run: _Run, checkpoints: list[int]) -> Iterator[dict[str, Any]]:
    settings = run.settings
    error = None if settings.method == "maxfreq" else settings.error or settings.min_support / 2
    with _scratch() as path, Database(path) as db:
        trial = Trial(db, recording, settings)
        for t in checkpoints:
            trial.advance(t)
            yield {
                "method": run.method,
                "window": str(run.truth.window or "all"),
                "error": None if error is None else float(error),
                "t": t,
                **compare(trial.answer(), recording.truth(run.truth, t)),
                **trial.costs(),
            }


def compare(answer: Supports, truth: Supports) -> dict[str, Any]:
    """The three measures, over the sizes at which both sides are whole.

    In the support error, an itemset that one side lacks has the support 0 there.
    """
    cuts = [side.complete_to_size for side in (answer, truth) if side.complete_to_size is not None]
    cut = min(cuts, default=None)
    reported, frequent = (
        {items: support for items, support in side.of.items() if cut is None or len(items) <= cut}
        for side in (answer, truth)
    )
    error = fsum(abs(reported.get(p, 0) - frequent.get(p, 0)) for p in reported | frequent)
    return {
        "frequent": len(frequent),
        "reported": len(reported),
        "false_dismissal_rate": len(frequent.keys() - reported) / max(len(frequent), 1),
        "false_alarm_rate": len(reported.keys() - frequent) / max(len(reported), 1),
        "support_error": error / max(len(frequent), 1),
        "complete_to_size": cut,
    }


def _as_rows(rows: list[dict[str, Any]]) -> Rows:
    notes = []
    if cut := any(row["complete_to_size"] is not None for row in rows):
        notes.append("Where the budget cut an answer, only sizes up to complete_to_size count.")
    if any(row["method"] == "maxfreq" for row in rows):
        notes.append(
            "maxfreq is exact by its own measure; its errors here show how far that is from the "
            "support in the window."
        )
    table = pa.Table.from_pylist(rows)
    return Rows(table if cut else table.drop_columns("complete_to_size"), notes, complete=not cut)
