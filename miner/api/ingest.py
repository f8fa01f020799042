"""One call of `Store.ingest`: takes the sources' deliveries into the engine, a commit each."""

import copy
import logging
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, closing, nullcontext, suppress
from importlib import import_module
from typing import Any

from miner import sources
from miner.core import periods
from miner.core.batch import Delivery
from miner.core.load import Load
from miner.engine.engine import Engine
from miner.errors import BadRowError, MinerError, UsageError
from miner.formats.context import Context
from miner.options.input import Inputs
from miner.sources.head_start import HeadStart
from miner.store.stream import Stream

log = logging.getLogger("miner")

#: Told after each commit of the baskets so far, and of the share that is done, if known.
Progress = Callable[[int, float | None], None]


class Ingestion:
    """`options` are the input options, and `context` holds fields of the sources' `Context`."""

    def __init__(self, engine: Engine, options: Mapping[str, Any], **context: Any) -> None:
        stream = engine.stream
        inputs = Inputs.parse(options, stream.inputs if stream.transactions else None)
        if stream.newest is not None and periods.zone(inputs.timezone) != stream.timezone:
            raise UsageError("this store's times are in UTC; a --timezone needs a new store")
        stream.inputs = inputs.fixed()
        self._context = Context(
            inputs,
            [copy.copy(load) for load in engine.loads.values()],
            store=engine.db.path,
            newest=stream.newest,
            windows=[monitor.settings.window for monitor in engine.monitors],
            **context,
        )
        self._engine, self._before, self._committed = engine, stream.transactions, 0

    def run(
        self, inputs: Sequence[Any], scheduler: str | None, progress: Progress | None
    ) -> list[Load]:
        head_start = next((one for one in inputs if isinstance(one, HeadStart)), None)
        inputs = head_start.paths if head_start else inputs
        kinds = {sources.kind_of(source) for source in inputs}
        sources.check_kinds(inputs, self._context.follow, self._context.kafka_config, scheduler)
        try:
            with self._reading(inputs, scheduler, head_start) as deliveries:
                touched = self._commit_all(deliveries, progress)
        except BaseException as error:
            self._tell_committed(error, always="stdin" in kinds)
            raise
        return copy.deepcopy([self._engine.loads[load] for load in touched])

    def _reading(
        self, inputs: Sequence[Any], scheduler: str | None, head_start: HeadStart | None
    ) -> AbstractContextManager[Iterator[Delivery]]:
        context = self._context
        if scheduler:
            filled = import_module("miner.backfill").run(self._engine, inputs, context, scheduler)
            return closing(sources.until_stopped(filled, context))
        if head_start and not context.loads and head_start.context.windows == context.windows:
            head_start.context.stop = context.stop
            return nullcontext(head_start.deliveries)
        return sources.reading(inputs, context)

    def _commit_all(self, deliveries: Iterator[Delivery], progress: Progress | None) -> list[int]:
        engine, touched = self._engine, dict[int, None]()
        share: float | None = None

        def noted(delivery: Delivery) -> Delivery:
            nonlocal share
            touched.update(dict.fromkeys(advance.load for advance in delivery.advances))
            if progress and share is not None and delivery.continued:  # a commit may take long
                progress(self._committed, share)
            share = delivery.progress
            return delivery

        for delivery in (deliveries := map(noted, deliveries)):
            start = time.monotonic()
            engine.db.tidy()  # first, so that its failure cannot be taken for the commit's
            engine.commit(delivery, deliveries)
            self._context.pace.note_commit(time.monotonic() - start)
            self._committed = engine.stream.transactions - self._before
            if self._context.follow:
                self._context.newest = engine.stream.newest  # for the files that are yet to come
            if progress:
                progress(self._committed, share)
            del delivery  # before the next but one is read
        return list(touched)

    def _tell_committed(self, error: BaseException, *, always: bool) -> None:
        """Adds the count to an error of ours, and logs it beside any other."""
        with suppress(MinerError):  # an interrupt may have come just after a commit
            self._committed = Stream.load(self._engine.db).transactions - self._before
        if self._committed or always or isinstance(error, BadRowError):
            count = self._committed
            told = f"{count:,} {'basket was' if count == 1 else 'baskets were'} committed"
            if isinstance(error, MinerError):
                error.args = (f"{error} ({told})",)
            else:
                log.warning("%s.", told)
