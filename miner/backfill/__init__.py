"""Fills a new store from timed files on a Dask cluster.

An exact answer depends only on its window, so spans of time that overlap by one window are
independent. Workers read groups of files, each file once, and then run the ordinary engine over
spans in scratch stores. The driver stores their snapshots, and commits the baskets that the store
keeps in the ordinary way. All of that is one transaction.
"""

import logging
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any

from miner import sources
from miner.backfill import cluster, groups, plan, spans
from miner.backfill.spans import SpanResult, TimeSpan
from miner.core.batch import Batch, Delivery, LoadProgress
from miner.core.load import Load
from miner.core.periods import END_OF_TIME, Duration
from miner.core.sets import Sets
from miner.engine.engine import Engine
from miner.errors import UsageError
from miner.formats.context import Context
from miner.sources.files import paths
from miner.store import schema

log = logging.getLogger("miner")


def run(
    writing: Callable[[], AbstractContextManager[Engine]],
    inputs: Sequence[Any],
    context: Context,
    address: str,
) -> Iterator[Delivery]:
    """Commits the backfill, and then yields its loads' progress once more, for the report."""
    with writing() as engine:
        _check(engine, context)
        is_new = not (engine.stream.transactions or engine.loads)
    if not is_new:
        log.info("This store is not new, so the files are loaded without the cluster.")
        yield from sources.deliveries(inputs, context)
        return
    with cluster.connect(address, context) as workers, writing() as engine:
        engine.stream.remember(context.inputs.fixed())
        backfill = _Backfill(engine, context, workers, paths.listed(inputs, context).files)
        advances = backfill.fill()
    if advances:
        reported = [
            LoadProgress(advance.load, advance.source, advance.position, True)
            for advance in advances
        ]
        yield Delivery(Batch(Sets.of()), reported, progress=1)


def _check(engine: Engine, context: Context) -> None:
    for monitor in engine.monitors:
        if not (monitor.exact and isinstance(monitor.settings.window, Duration)):
            raise UsageError(
                f"--scheduler needs exact time windows, such as --window 28d, and monitor "
                f"`{monitor.name}` has none; load without it"
            )
    if context.inputs.session_gap:
        raise UsageError("a session can span any files, so load those without --scheduler")
    if not context.inputs.time:
        raise UsageError("--scheduler needs each basket's time; give --time COLUMN")


class _Backfill:
    def __init__(
        self, engine: Engine, context: Context, workers: cluster.Workers, files: list[Path]
    ) -> None:
        self._engine, self._context, self._workers = engine, context, workers
        settings = {monitor.name: monitor.settings for monitor in engine.monitors}
        self._job = spans.Job(settings, engine.stream.inputs, context.replace)
        self._groups = [
            workers.submit(groups.read, group, context.inputs, context.replace)
            for group in groups.divide(files, context.inputs, workers.size)
        ]
        calendars = list(engine.keeping().periods)
        summaries = [workers.submit(groups.summary, group, calendars) for group in self._groups]
        self._summaries = workers.gather(summaries)

    def fill(self) -> list[LoadProgress]:
        """Returns each load's progress."""
        engine, summaries = self._engine, self._summaries
        advances = [advance for summary in summaries for advance in summary.advances]
        if not advances:
            return []
        options = self._context.inputs.of_one_load() | {"replace": self._context.replace}
        for one in advances:
            engine.loads[one.load] = Load(one.load, one.source, command=1, options=options)
        if not self._context.inputs.trust_dates:
            plan.refuse_strays(engine, summaries)
        mined = self._mine(plan.spans(engine, summaries, self._workers.size))
        horizon = plan.horizon(engine, summaries, mined)
        kept = TimeSpan(horizon, horizon, END_OF_TIME)
        newest = self._workers.gather(self._groups_of(kept))
        labels = {name: label for summary in summaries for name, label in summary.labels.items()}
        with engine.db.transaction():
            self._skip([one for span, one in mined.items() if span.end <= horizon], horizon)
            for batch in spans.baskets(kept, newest, self._job.replace):
                spans.commit(engine, batch)
            self._store_snapshots(list(mined.values()))
            engine.commit(Delivery(Batch(Sets.of(), labels=labels), advances))
        return advances

    def _groups_of(self, span: TimeSpan) -> list[Any]:
        pairs = zip(self._groups, self._summaries, strict=True)
        return [group for group, summary in pairs if span.needs(summary)]

    def _mine(self, planned: list[TimeSpan]) -> dict[TimeSpan, SpanResult]:
        def submit(span: TimeSpan) -> Any:
            return self._workers.submit(spans.mine, self._job, span, self._groups_of(span))

        mined = dict(zip(planned, self._workers.gather(list(map(submit, planned))), strict=True))
        short = [span for span in planned if mined[span] is None]
        again = [submit(span._replace(lookback=-END_OF_TIME)) for span in short]
        return mined | dict(zip(short, self._workers.gather(again), strict=True))

    def _skip(self, earlier: list[SpanResult], horizon: int) -> None:
        """Leaves the store as if the baskets before the horizon had come and gone."""
        engine, stream = self._engine, self._engine.stream
        for mined in earlier:
            stream.t, stream.set_aside = stream.t + mined.counted, stream.set_aside + mined.aside
            for load in mined.loads:
                own = engine.loads[load.id]
                own.baskets, own.dropped = own.baskets + load.baskets, own.dropped + load.dropped
                own.lost, own.lost_t, own.lost_instant = own.baskets, stream.t, horizon - 1
                own.first_t = own.first_t or 1
                own.note_times(load.first_instant or horizon, load.last_instant or horizon)
        if stream.t:
            stream.kept_after, stream.kept_since = stream.t, horizon
        for monitor in engine.monitors:
            monitor.start()

    def _store_snapshots(self, mined: list[SpanResult]) -> None:
        """The driver's own lack the window before the horizon, so the workers' replace them."""
        db = self._engine.db
        db.run(schema.snapshots.delete())
        db.run(schema.snapshot_counts.delete())
        for monitor in self._engine.monitors:
            before = 0
            for one in mined:
                snapshots, counts, itemsets = one.snapshots[monitor.name]
                own = {"monitor": monitor.id}
                own |= db.rows("store/next_snapshot_ids", **own)[0]._asdict()
                db.run("backfill/insert_snapshots", incoming=snapshots, before=before, **own)
                db.run("backfill/insert_counts", incoming=counts, **own)
                db.run("backfill/insert_itemsets", incoming=itemsets, **own)
                before += one.counted
