"""One call of `Store.ingest`: takes the sources' deliveries into the engine, a commit each."""

import copy
import logging
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, closing, nullcontext, suppress
from dataclasses import replace
from importlib import import_module
from typing import Any

from miner import sources
from miner.api.writing import Writer
from miner.core.batch import Batch, Delivery
from miner.core.load import Load
from miner.core.sets import Sets
from miner.engine.commit import Command
from miner.engine.engine import Engine
from miner.errors import BadRowError, MinerError, UsageError
from miner.formats.context import Context
from miner.options.input import FIXED, Inputs
from miner.sources.ahead import ReadAhead
from miner.sources.head_start import HeadStart
from miner.store.loads import save_passed_over
from miner.store.stream import Stream

log = logging.getLogger("miner")

#: Told after each commit of the baskets so far, and of the share that is done, if known.
Progress = Callable[[int, float | None], None]
_SHAPING = ("basket", "item", "label", "columns")
_LOOK_AT_WAITING = 1.0  # seconds


def _inputs(engine: Engine, options: Mapping[str, Any]) -> Inputs:
    """The options on top of the store's. Those can change only while it has no basket."""
    stream = engine.stream
    if not (stream.transactions or stream.waiting):
        given = {name: value for name, value in options.items() if value is not None}
        with suppress(UsageError):
            return Inputs.parse(stream.inputs | given)
        return Inputs.parse(given)
    unset = set(FIXED)
    if not any("shape" in load.form for load in engine.loads.values()):
        unset -= set(_SHAPING)  # it has read no table, so these have changed nothing
    if stream.newest is not None:
        unset.discard("time")  # its baskets came with their times
    return Inputs.parse(options, stream.inputs, unset)


class Ingestion:
    """`options` are the input options, and `context` holds fields of the sources' `Context`."""

    def __init__(self, writer: Writer, options: Mapping[str, Any], **context: Any) -> None:
        self._writer, self._touched = writer, dict[int, None]()
        self._committed, self._look_at = 0, 0.0
        self._share: float | None = None
        with writer.writing() as engine:
            self._engine, self._before = engine, engine.stream.transactions
            inputs = _inputs(engine, options)
            self._context = Context(inputs, store=engine.db.path, reserve=writer.reserve, **context)
            self._context = self._fresh_context(engine)
        flags = {name: True for name in ("again", "replace") if context.get(name)}
        self._command = Command(inputs.of_one_load() | flags, self._context.follow)

    def _fresh_context(self, engine: Engine) -> Context:
        loads = [copy.copy(load) for load in engine.loads.values()]
        windows = [monitor.settings.window for monitor in engine.monitors]
        return replace(self._context, loads=loads, windows=windows, closed=threading.Event())

    def run(
        self, inputs: Sequence[Any], scheduler: str | None, progress: Progress | None
    ) -> list[Load]:
        head_start = next((one for one in inputs if isinstance(one, HeadStart)), None)
        inputs = head_start.paths if head_start else inputs
        self._kinds, self._progress = {sources.kind_of(source) for source in inputs}, progress
        sources.check_kinds(inputs, self._context.follow, self._context.kafka_config, scheduler)
        try:
            while True:
                with self._reading(inputs, scheduler, head_start) as deliveries:
                    if self._commit_all(deliveries):
                        break
                self._context.again = False
                self._context = self._fresh_context(self._look_anew())
            return self._finish()
        except BaseException as error:
            self._tell_committed(error, always="stdin" in self._kinds)
            self._writer.discard()
            raise

    def _reading(
        self, inputs: Sequence[Any], scheduler: str | None, head_start: HeadStart | None
    ) -> AbstractContextManager[Iterator[Delivery]]:
        context = self._context
        if scheduler:
            backfill = import_module("miner.backfill")
            filled = backfill.run(self._writer.writing, inputs, context, scheduler)
            return closing(sources.until_stopped(filled, context))
        if head_start and not context.loads and head_start.context.windows == context.windows:
            head_start.context.stop = context.stop
            context.passed_over = head_start.context.passed_over
            return nullcontext(head_start.deliveries)
        return sources.reading(inputs, context)

    def _commit_all(self, deliveries: Iterator[Delivery]) -> bool:
        """False if the sources must start again from what the store holds, as it may change."""
        is_pipe, noted = self._kinds == {"stdin"}, map(self._noted, deliveries)
        live = deliveries if self._context.follow or is_pipe else None
        while True:
            delivery = None
            is_idle = isinstance(live, ReadAhead) and not live.is_ready()
            if not is_idle and (delivery := next(noted, None)) is None:
                return True
            with self._writer.writing() as engine:
                if live and (engine.db.is_wanted or engine is not self._engine):
                    if not is_pipe:
                        return False
                    engine = self._look_anew()
                if delivery:
                    self._commit(engine, delivery, noted)
                self._tend(engine)
            if delivery and self._progress:
                self._progress(self._committed, self._share)

    def _noted(self, delivery: Delivery) -> Delivery:
        self._touched.update(dict.fromkeys(advance.load for advance in delivery.advances))
        if self._progress and self._share is not None and delivery.continued:
            self._progress(self._committed, self._share)  # a commit may take long
        self._share = delivery.progress
        return delivery

    def _look_anew(self) -> Engine:
        """Lets another process change the store if one wants to, and takes up its options."""
        if self._writer.db.is_wanted:
            self._remember_inputs()
            self._writer.let_go()
        with self._writer.writing() as engine:
            own, old = self._context.inputs.of_one_load(), self._engine.stream.inputs
            if engine.stream.inputs != old or engine.stream.transactions:
                changed = {n: v for n, v in engine.stream.inputs.items() if old.get(n) != v}
                inputs = Inputs.parse(own | changed, engine.stream.inputs)
                if inputs != self._context.inputs:  # a pipe takes a new object for a change
                    self._context.inputs = inputs
            self._engine, self._before = engine, engine.stream.transactions - self._committed
            return engine

    def _commit(self, engine: Engine, delivery: Delivery, following: Iterator[Delivery]) -> None:
        start, inputs = time.monotonic(), self._context.inputs
        engine.db.tidy()  # first, so that its failure cannot be taken for the commit's
        withdrawn = {n for one in delivery.advances for n in one.withdraws if n in engine.loads}
        with engine.db.transaction() if withdrawn else nullcontext():
            if withdrawn:
                import_module("miner.engine.unloading").take_back(engine, withdrawn, forget=True)
            before = engine.stream.transactions
            engine.stream.remember(inputs.fixed())
            engine.commit(delivery, following, self._command)
        self._context.pace.note_commit(time.monotonic() - start)
        self._committed += engine.stream.transactions - before
        self._before = engine.stream.transactions - self._committed

    def _tend(self, engine: Engine, *, last: bool = False) -> None:
        """What is due whether or not anything has arrived."""
        notes, trusts = self._context.passed_over, self._context.inputs.trust_dates
        save_passed_over(engine.db, [notes.popleft() for _ in range(len(notes))])
        if engine.stream.waiting and (last or time.monotonic() >= self._look_at):
            self._look_at = time.monotonic() + _LOOK_AT_WAITING
            if trusts or engine.clock.is_due():
                self._commit(engine, Delivery(Batch(Sets.of()), []), iter(()))
        engine.retake_snapshots(patiently=not last)

    def _remember_inputs(self) -> None:
        """For a store that has had no commit with them, unless they were changed meanwhile."""
        with self._writer.writing() as engine:
            if engine is self._engine and engine.stream.remember(self._context.inputs.fixed()):
                engine.stream.save(engine.db)

    def _finish(self) -> list[Load]:
        with self._writer.writing() as engine:
            self._tend(engine, last=True)
            self._remember_inputs()
            return copy.deepcopy([engine.loads[n] for n in self._touched if n in engine.loads])

    def _tell_committed(self, error: BaseException, *, always: bool) -> None:
        """Adds the count to an error of ours, and logs it beside any other."""
        # An interrupt may have come just after a commit.
        with suppress(MinerError), self._writer.lock:
            stored = Stream.load(self._writer.db).transactions
            self._committed = max(stored - self._before, self._committed) if self._touched else 0
        if self._committed or always or isinstance(error, BadRowError):
            count = self._committed
            told = f"{count:,} {'basket was' if count == 1 else 'baskets were'} committed"
            if isinstance(error, MinerError):
                error.args = (f"{error} ({told})",)
            else:
                log.warning("%s.", told)
