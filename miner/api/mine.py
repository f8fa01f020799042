"""One look at some input, with no store."""

from __future__ import annotations

from dataclasses import fields
from typing import Any

from miner import sources
from miner.api.pile import Pile
from miner.errors import UsageError
from miner.formats.context import Context
from miner.options.input import Inputs
from miner.options.monitor import Settings
from miner.options.question import BAR, SELECTION, Question
from miner.output.rows import Rows
from miner.queries import mining, notes, top


def mine(*inputs: Any, limit: int | str | None = 20, again: bool = False, **options: Any) -> Rows:
    """The frequent itemsets of paths, `-`, tables or iterables of baskets, taken as a whole.

    `options` are the input options, and those of `Reader.top` that need no store. What an
    earlier file already held counts once, unless `again`.
    """
    reading = {f.name: options.pop(f.name) for f in fields(Inputs) if f.name in options}
    question = Question.parse(options | {"limit": limit}, *BAR, *SELECTION, sorts=top.SORTS)
    pile = _read(inputs, Context(Inputs.parse(reading), again=again))
    baskets, criteria = (
        mining.Baskets(pile.baskets(), pile.vocabulary),
        question.criteria(Settings()),
    )
    answer = mining.mine(baskets, question, criteria)
    table, total = top.pick(answer, question)
    shown = notes.shown(len(table), total, top.noun(question))
    said = [f"Read as {shape}." for shape in pile.shapes]
    said += [f"Left out: {count:,} {cause}." for cause, count in pile.dropped.items()]
    said.append(f"{shown} {notes.reaching(answer.threshold, answer.n)}.")
    said += notes.cut([answer], criteria.max_itemsets)
    said += notes.idle_min_count(question, criteria, answer.threshold)
    if not total:
        said += notes.way_to_rows([baskets], question, criteria)
    labels = {name: pile.labels[name] for name in answer.names if name in pile.labels}
    return Rows(table, said, labels, answer.complete)


def _read(inputs: tuple[Any, ...], context: Context) -> Pile:
    if not inputs:
        raise UsageError("name something to mine: a path, a table or baskets")
    pile = Pile(context.inputs)
    with sources.reading(inputs, context) as deliveries:
        for delivery in deliveries:
            pile.add(delivery)
    return pile
