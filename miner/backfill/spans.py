"""A worker runs the ordinary engine over one span of time, in a scratch store."""

import tempfile
from collections import Counter
from collections.abc import Iterator
from contextlib import closing
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

import pyarrow as pa

from miner.backfill.groups import Read, Summary
from miner.core.basket_ids import LONGEST_VISIT
from miner.core.batch import Batch, Delivery, LoadProgress
from miner.core.load import Load
from miner.engine import monitor_admin
from miner.engine.commit import BELIEVING
from miner.engine.engine import Engine
from miner.formats import folding
from miner.options.monitor import Settings
from miner.sources.staging.scratch import Scratch
from miner.store.database import Database


class Job(NamedTuple):
    monitors: dict[str, Settings]
    inputs: dict[str, Any]
    replace: bool


class TimeSpan(NamedTuple):
    """The instants from `start` up to `end`. Those from `lookback` on fill its first window."""

    lookback: int
    start: int
    end: int

    def near(self, first: Any, last: Any) -> Any:
        """Whether something from `first` to `last` may be part of one of its baskets."""
        return (last >= self.lookback - LONGEST_VISIT) & (first < self.end + LONGEST_VISIT)

    def needs(self, group: Summary) -> bool:
        return bool(group.baskets and self.near(group.sample[0], group.sample[-1]))


class SpanResult(NamedTuple):
    """What the span's own baskets came to. A snapshot goes with the basket that made it due."""

    counted: int
    aside: int
    newest: int | None
    loads: list[Load]
    #: By monitor, its snapshots, with `t` counted from the span's start; entries; itemsets.
    snapshots: dict[str, tuple[pa.Table, pa.Table, pa.Table]]


def baskets(span: TimeSpan, groups: list[Read], replacing: bool) -> Iterator[Batch]:
    """Those from the lookback to the end, merged and ordered as one load of all files would."""
    sources = {advance.load: advance.source for group in groups for advance in group.advances}
    with closing(Scratch(replace=replacing)) as scratch:
        for batch in (batch for group in groups for batch in group.batches):
            parts = folding.unfolded(batch.take(span.near(batch.instants, batch.instants)))[0]
            scratch.add(replace(parts, names=batch.names))
        scratch.merge(sources)
        for batch in scratch.batches():
            assert batch.instants is not None
            yield batch.take((batch.instants >= span.lookback) & (batch.instants < span.end))


def commit(engine: Engine, batch: Batch) -> None:
    """Baskets of several loads, whose positions come later."""
    if len(batch):
        loads = batch.count_by_load() | (batch.parts or batch).count_by_load()
        advances = [LoadProgress(load, "") for load in sorted(loads)]
        engine.commit(Delivery(batch, advances), (), BELIEVING)


def mine(job: Job, span: TimeSpan, groups: list[Read]) -> SpanResult | None:
    """None if the lookback was too short, as it is where its last baskets are all set aside."""
    with (
        tempfile.TemporaryDirectory(prefix="miner-") as folder,
        Database(Path(folder) / "span.duckdb") as db,
    ):
        engine = Engine(db)
        engine.stream.inputs = job.inputs
        for name, settings in job.monitors.items():
            monitor_admin.create(engine, name, settings)
        batches, own = baskets(span, groups, job.replace), []
        for batch in batches:
            assert batch.instants is not None
            commit(engine, batch.take(batch.instants < span.start))
            if len(batch) and batch.instants[-1] >= span.start:
                own = [batch.take(batch.instants >= span.start)]
                break
        if any(
            monitor.window.retain_windows(1).since < span.lookback for monitor in engine.monitors
        ):
            return None
        for load in engine.loads.values():
            load.baskets, load.dropped = 0, Counter()
        before = engine.stream.t, engine.stream.set_aside
        for batch in chain(own, batches):
            db.tidy()
            commit(engine, batch)
        return _result(engine, *before)


def _result(engine: Engine, t: int, aside: int) -> SpanResult:
    db, stream = engine.db, engine.stream
    snapshots = {
        monitor.name: (
            db.arrow("backfill/snapshots", monitor=monitor.id, before=t),
            db.arrow("backfill/counts", monitor=monitor.id, before=t),
            db.arrow("backfill/itemsets", monitor=monitor.id),
        )
        for monitor in engine.monitors
    }
    loads = list(engine.loads.values())
    return SpanResult(stream.t - t, stream.set_aside - aside, stream.newest, loads, snapshots)
