"""All the baskets of some input in memory, as a store would have them."""

from collections import Counter
from contextlib import closing
from dataclasses import replace

import numpy as np

from miner.core.batch import Batch, Delivery
from miner.core.periods import Duration
from miner.core.sets import Sets
from miner.core.vocabulary import Vocabulary
from miner.options.input import Inputs


class Pile:
    def __init__(self, inputs: Inputs) -> None:
        self._inputs = inputs
        self._batches: list[tuple[Batch, int]] = []
        #: By load, the index of its newest batch that has a basket.
        self._newest: dict[int, int] = {}
        self._sources: dict[int, str] = {}
        #: The batches with ids. Like the others, each is with the first load of its delivery.
        self._keyed: list[tuple[Batch, int]] = []
        self.vocabulary = Vocabulary()
        self.labels: dict[str, str] = {}
        self.shapes: dict[str, None] = {}
        #: The rows and baskets that do not count, by cause.
        self.dropped: Counter[str] = Counter()

    def add(self, delivery: Delivery) -> None:
        batch = delivery.batch.without(self._inputs.exclude)
        if withdrawn := [load for advance in delivery.advances for load in advance.withdraws]:
            self._withdraw(withdrawn)
        if delivery.amends in self._newest:  # its last basket comes again, in full
            cut_short, load = self._batches[index := self._newest[delivery.amends]]
            self._batches[index] = cut_short.slice(0, len(cut_short) - 1), load
        if len(batch):
            ids, load = self.vocabulary.encode(batch.names), delivery.advances[0].load
            baskets = batch.baskets.renumbered(ids, in_place=True)
            batch = replace(batch, baskets=baskets, names=(), attributes=None, parts=None)
            if batch.keys is None:
                self._newest[load] = len(self._batches)
                self._batches.append((batch, load))
            else:
                self._keyed.append((batch, load))
        self.labels |= batch.labels
        for advance in delivery.advances:
            self.shapes |= {advance.shape: None} if advance.shape else {}
            self._sources[advance.load] = advance.source
            self.dropped += advance.dropped

    def _withdraw(self, loads: list[int]) -> None:
        """Takes out what was read of a half copy, whose whole file follows."""
        for batches in (self._batches, self._keyed):
            for index, (batch, load) in enumerate(batches):
                own = np.full(len(batch), load) if batch.loads is None else batch.loads
                batches[index] = batch.take(~np.isin(own, loads)), load

    def baskets(self) -> list[Sets]:
        """In parts, merged by id, and without those that are then over `--max-basket`."""
        parts = [*(batch.baskets for batch, _ in self._batches), *self._merged()]
        self._batches, self._keyed = [], []
        if largest := self._inputs.max_basket:
            large = sum(int((part.sizes > largest).sum()) for part in parts)
            self.dropped += Counter({"baskets over --max-basket": large})
            parts = [part.take(part.sizes <= largest) for part in parts]
        return parts

    def _merged(self) -> list[Sets]:
        """The baskets that have ids. Tables that were staged together are merged already."""
        if gap := Duration.parse(self._inputs.session_gap):
            return self._sessions(gap.length)
        staged = all(batch.loads is not None for batch, _ in self._keyed)
        if staged and len({load for _, load in self._keyed}) < 2:
            return [batch.baskets for batch, _ in self._keyed]
        from miner.formats import lists
        from miner.sources.staging.scratch import Scratch

        with closing(Scratch(replace=False)) as scratch:
            for batch, load in self._keyed:
                named = lists.compacted(batch.baskets, self.vocabulary.names)
                scratch.add(replace(batch, baskets=named.baskets, names=named.names), load)
            scratch.merge(self._sources)
            merged = [
                b.baskets.renumbered(self.vocabulary.encode(b.names)) for b in scratch.batches()
            ]
            repeated = scratch.parts - sum(map(len, merged))
        self.dropped += Counter({"baskets merged with earlier ones": repeated})
        return merged

    def _sessions(self, gap: int) -> list[Sets]:
        from miner.formats import folding, sessions

        if not self._keyed:
            return []
        parts = Batch.concat([batch for batch, _ in self._keyed])
        assert parts.instants is not None
        keys, one_load = sessions.chained(parts.keys, parts.instants, gap), np.ones(len(parts), int)
        return [folding.by_key(replace(parts, keys=keys, loads=one_load), sessions=True).baskets]
