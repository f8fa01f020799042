"""All the baskets of some input in memory, as a store would have them."""

from __future__ import annotations

from collections import Counter
from dataclasses import replace

import numpy as np
import pyarrow as pa

from miner.core import arrow
from miner.core.basket_ids import LONGEST_VISIT
from miner.core.batch import Batch, Delivery
from miner.core.sets import Array, Sets
from miner.core.vocabulary import Vocabulary
from miner.errors import InputError
from miner.kernels import lookup
from miner.options.input import Inputs


class Pile:
    def __init__(self, inputs: Inputs) -> None:
        self._inputs = inputs
        self._batches: list[Batch] = []
        #: By load, the index of its newest batch that has a basket.
        self._newest: dict[int, int] = {}
        self.vocabulary = Vocabulary()
        self.labels: dict[str, str] = {}
        self.shapes: dict[str, None] = {}
        #: The rows and baskets that do not count, by cause.
        self.dropped: Counter[str] = Counter()

    def add(self, delivery: Delivery) -> None:
        batch = delivery.batch.without(self._inputs.exclude)
        if delivery.amends in self._newest:  # its last basket comes again, in full
            cut_short = self._batches[index := self._newest[delivery.amends]]
            self._batches[index] = cut_short.slice(0, len(cut_short) - 1)
        if len(batch):
            ids = self.vocabulary.encode(batch.names)
            self._newest[delivery.advances[0].load] = len(self._batches)
            self._batches.append(replace(batch, baskets=batch.baskets.renumbered(ids), names=()))
        self.labels |= batch.labels
        for advance in delivery.advances:
            self.shapes |= {advance.shape: None} if advance.shape else {}
            self.dropped += advance.dropped

    def baskets(self) -> Sets:
        """Those with the same key merged, and then those over `--max-basket` set aside."""
        keyed = [batch for batch in self._batches if batch.keys is not None]
        parts = [batch.baskets for batch in self._batches if batch.keys is None]
        parts += [self._merged(keyed)] if len(keyed) > 1 else [batch.baskets for batch in keyed]
        sets, self._batches = Sets.concat(parts), []
        if self._inputs.max_basket:
            small = sets.sizes <= self._inputs.max_basket
            self.dropped += Counter({"baskets over --max-basket": int((~small).sum())})
            sets = sets.take(small)
        return sets

    def _merged(self, batches: list[Batch]) -> Sets:
        sets = Sets.concat([batch.baskets for batch in batches])
        parts = (batch.keys for batch in batches if batch.keys is not None)
        keys = pa.concat_arrays([part.cast(pa.large_string()) for part in parts])
        coded = keys.dictionary_encode()
        if len(coded.dictionary) == len(keys):
            return sets
        codes = arrow.to_numpy(coded.indices)
        order = np.argsort(codes, kind="stable")
        starts = np.flatnonzero(np.diff(codes[order], prepend=-1))
        together = sets.take(order)
        offsets = np.append(together.offsets[starts], together.offsets[-1])
        merged = lookup.without_repeats(Sets(offsets, together.items), len(self.vocabulary.names))
        reused = _reused(batches, order, starts, merged.sizes > together.sizes[starts])
        if reused.any():
            raise InputError(
                f"{reused.sum():,} ids, such as {coded.dictionary[reused.argmax()].as_py()!r}, "
                "stand for different baskets in different files; if the numbers start again each "
                "day or in each shop, give --basket two columns"
            )
        self.dropped["baskets merged with earlier ones"] += len(sets) - len(merged)
        return merged


def _reused(batches: list[Batch], order: Array, starts: Array, grown: Array) -> Array:
    """Which keys seem to be used twice: by their times, or because many baskets have grown."""
    times = [batch.instants for batch in batches if batch.instants is not None]
    if len(times) < len(batches):
        return grown & (grown.sum() > max(2 * len(batches), len(grown) // 10))
    instants = np.concatenate(times)[order]
    apart = np.maximum.reduceat(instants, starts) - np.minimum.reduceat(instants, starts)
    return apart > LONGEST_VISIT
