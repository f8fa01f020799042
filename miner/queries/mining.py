"""Answers that are mined from baskets. The kernels are loaded only when one is needed."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from miner.core.sets import Array, Sets
from miner.core.vocabulary import Vocabulary
from miner.errors import MinerError
from miner.options.monitor import Settings
from miner.options.question import Question
from miner.queries.answer import Answer, holding


@dataclass(frozen=True)
class Baskets:
    #: Gives the baskets in parts, the same each time that it is called.
    parts: Callable[[], Iterable[Sets]]
    n: int
    vocabulary: Vocabulary

    @staticmethod
    def of(parts: Sequence[Sets], vocabulary: Vocabulary) -> "Baskets":
        return Baskets(lambda: parts, sum(map(len, parts)), vocabulary)

    def __len__(self) -> int:
        return self.n

    def whole(self) -> Sets:
        return Sets.concat(list(self.parts()))

    def ids(self, names: Sequence[str]) -> list[int]:
        """-1 stands for an item that no basket has."""
        return [self.vocabulary.ids.get(name, -1) for name in names]

    def around(self, names: Sequence[str]) -> "Baskets":
        """The baskets that hold all of these items, without them."""
        if not names:
            return self
        ids = self.ids(names)
        inside = (part.take(holding(part, ids)) for part in self.parts())
        parts = [part.keep_items(~np.isin(part.flat, ids)) for part in inside]
        return Baskets.of(parts, self.vocabulary)

    def answer(self, itemsets: Sets, counts: Array, threshold: int) -> Answer:
        answer = Answer.counted(itemsets, counts, self.vocabulary.names, len(self), threshold)
        if np.isnan(answer.item_counts).any():
            distinct = len(self.vocabulary.names)
            counts = np.sum([np.bincount(p.flat, minlength=distinct) for p in self.parts()], axis=0)
            item_counts = counts[self.ids(answer.names)]
            answer = replace(answer, item_counts=item_counts.astype(float))
        return answer


def mine(baskets: Baskets, question: Question, criteria: Settings) -> Answer:
    """The frequent itemsets that hold the items of `--with`.

    If they pass the budget and only the closed or maximal ones are wanted, just those.
    """
    threshold, around = criteria.threshold(len(baskets)), baskets.around(question.with_)
    if question.condensed:
        criteria = replace(criteria, max_size=None)
    others, counts, complete = beside(around, len(question.with_), threshold, criteria)
    if question.condensed and complete is not None:
        return _condensed(baskets, question, threshold, criteria.max_itemsets)
    itemsets = joined(others, baskets.ids(question.with_))
    return replace(baskets.answer(itemsets, counts, threshold), complete_to_size=complete)


def beside(
    around: Baskets,
    held: int,
    threshold: int,
    criteria: Settings,
    counter: Callable[[Sets], Array] | None = None,
) -> tuple[Sets, Array, int | None]:
    """What is frequent beside `held` items that were taken out of these baskets.

    Returns the itemsets, their counts and `complete_to_size`. Sizes include the held items, so
    the empty set is among the itemsets if there are any such.
    """
    from miner.kernels import partitioned

    room = None if criteria.max_size is None else criteria.max_size - held
    if len(around) < threshold or (room or 0) < 0:
        return Sets.of(), np.empty(0, np.int64), None
    itemsets, counts, complete = Sets.of(), np.empty(0, np.int64), None
    if room != 0:
        limits = threshold, room, criteria.max_itemsets
        itemsets, counts, complete = partitioned.mine(around.parts, len(around), *limits, counter)
    if held:
        itemsets, counts = Sets.concat([Sets.of([[]]), itemsets]), np.append(len(around), counts)
    return itemsets, counts, None if complete is None else complete + held


def joined(itemsets: Sets, items: Sequence[int]) -> Sets:
    """Each itemset with these items too, in no order."""
    starts = np.repeat(itemsets.offsets[:-1] - itemsets.offsets[0], len(items))
    flat = np.insert(itemsets.flat, starts, np.tile(np.array(items, np.int32), len(itemsets)))
    return Sets.from_sizes(itemsets.sizes + len(items), flat)


def _condensed(baskets: Baskets, question: Question, threshold: int, budget: int) -> Answer:
    from miner.kernels import closed

    sets = baskets.whole()
    if question.with_:
        sets = sets.take(holding(sets, baskets.ids(question.with_)))
    found = (closed.maximal if question.maximal else closed.closed)(sets, threshold, budget)
    if found is None:
        raise MinerError(
            f"the maximal itemsets pass the budget of {budget:,}; raise --min-support or "
            "--max-itemsets"
        )
    answer = baskets.answer(found.itemsets, found.counts, threshold)
    whole_from = found.min_count if found.min_count > threshold else None
    return replace(answer, condensed=True, complete_from_count=whole_from)
