"""One look at some input, with no store."""

from typing import Any, Unpack

from miner import sources
from miner.api.pile import Pile
from miner.errors import UsageError
from miner.formats.context import Context
from miner.options.declaring import part, refuse_unknown
from miner.options.input import InputOptions, Inputs
from miner.options.monitor import Settings
from miner.options.question import MineOptions, Question, RankingOptions
from miner.options.values import Count
from miner.output.rows import Rows
from miner.queries import hints, mining, notes, top


def mine(
    *inputs: Any, limit: Count = 20, again: bool = False, **options: Unpack[MineOptions]
) -> Rows:
    """The frequent itemsets of paths, `-`, tables or iterables of baskets, taken as a whole.

    What an earlier file already held counts once, unless `again`.

    >>> [row["items"] for row in miner.mine([["a", "b"], ["a"], ["c"]], min_support=0.5)]
    [['a']]
    """
    refuse_unknown(MineOptions, options)
    question = Question.parse(RankingOptions, part(RankingOptions, options), limit)
    pile = _read(inputs, Context(Inputs.parse(part(InputOptions, options)), again=again))
    baskets = mining.Baskets.of(pile.baskets(), pile.vocabulary)
    criteria = question.criteria(Settings())
    answer = mining.mine(baskets, question, criteria)
    table, total = top.pick(answer, question)
    shown = notes.shown(len(table), total, top.noun(question))
    said = [f"Read as {shape}." for shape in pile.shapes]
    said += [f"Left out: {count:,} {cause}." for cause, count in pile.dropped.items()]
    said.append(f"{shown} {notes.reaching(answer.threshold, answer.n)}.")
    said += notes.cut([answer], criteria.max_itemsets)
    said += notes.idle_min_count(question, criteria, answer.threshold)
    if not total:
        said += hints.way_to_rows([baskets], question, criteria)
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
