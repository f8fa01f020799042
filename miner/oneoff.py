"""One look at some input, with no store."""

from __future__ import annotations

from contextlib import closing
from dataclasses import fields
from typing import Any

from miner import sources
from miner.errors import UsageError
from miner.inputs import Inputs
from miner.queries import mining, notes, picking
from miner.queries.question import BAR, SELECTION, Question
from miner.rows import Rows
from miner.sets import Sets
from miner.settings import Settings
from miner.sources.ahead import read_ahead
from miner.sources.context import Context
from miner.vocabulary import Vocabulary


def mine(*inputs: Any, limit: int | str | None = 20, **options: Any) -> Rows:
    """The frequent itemsets of paths, `-`, tables or iterables of baskets, taken as a whole.

    `options` are the input options, and those of `Reader.top` that need no store.
    """
    reading = {f.name: options.pop(f.name) for f in fields(Inputs) if f.name in options}
    question = Question.parse(options | {"limit": limit}, *BAR, *SELECTION, sorts=picking.SORTS)
    pile = _Pile(Inputs.parse(reading))
    pile.read(inputs)
    baskets, bar = pile.baskets(), question.bar(Settings())
    answer = mining.mine(baskets, question, bar)
    table, total = picking.pick(answer, question)
    shown = notes.shown(len(table), total, picking.noun(question))
    said = [*pile.notes(), f"{shown} {notes.reaching(answer.threshold, answer.n)}."]
    said += notes.cut([answer], bar.max_itemsets)
    said += notes.idle_min_count(question, bar, answer.threshold)
    if not total:
        said += notes.way_to_rows([baskets], question, bar)
    labels = {name: pile.labels[name] for name in answer.names if name in pile.labels}
    return Rows(table, said, labels, answer.complete)


class _Pile:
    """The baskets of every delivery, as a store would have them."""

    def __init__(self, inputs: Inputs) -> None:
        self._inputs, self._vocabulary = inputs, Vocabulary()
        self._parts: list[Sets] = []
        self._shapes: dict[str, None] = {}
        self._skipped = self._set_aside = 0
        self.labels: dict[str, str] = {}

    def read(self, inputs: tuple[Any, ...]) -> None:
        if not inputs:
            raise UsageError("name something to mine: a path, a table or baskets")
        context = Context(self._inputs)
        deliveries = sources.deliveries(inputs, context)
        if all(sources.kind_of(source) != "object" for source in inputs):
            deliveries = read_ahead(deliveries, context.closed)
        with closing(deliveries):
            for delivery in deliveries:
                batch = delivery.batch.without(self._inputs.exclude)
                self._parts.append(batch.baskets.renumbered(self._vocabulary.encode(batch.names)))
                self.labels |= batch.labels
                self._shapes |= {mark.shape: None for mark in delivery.marks if mark.shape}
                self._skipped += sum(len(mark.bad_rows) for mark in delivery.marks)

    def baskets(self) -> mining.Baskets:
        sets, self._parts = Sets.concat(self._parts), []
        if self._inputs.max_basket:
            small = sets.sizes <= self._inputs.max_basket
            sets, self._set_aside = sets.take(small), int((~small).sum())
        return mining.Baskets(sets, self._vocabulary)

    def notes(self) -> list[str]:
        said = [f"Read as {shape}." for shape in self._shapes]
        if self._skipped:
            said.append(f"Skipped {notes.number(self._skipped, 'bad row')}.")
        if self._set_aside:
            said.append(f"Set aside {notes.number(self._set_aside, 'basket')} over --max-basket.")
        return said
