"""Seeded streams in the style of IBM's Quest generator, with drift."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from miner.core import arrow
from miner.core.sets import Sets
from miner.errors import UsageError
from miner.kernels import lookup, quest
from miner.options import values

_DEFAULTS = {"T": 10.0, "I": 4.0, "D": 100_000.0, "N": 1000.0, "L": 2000.0}
_MOST = {"T": 1000, "I": 100, "D": 10**12, "N": 10**7, "L": 10**6}
_SCALES = {"": 1, "K": 10**3, "M": 10**6}
_TERM = r"([TIDNL])(\d+(?:\.\d+)?)([KM]?)\.?"
_ITEMS_AT_A_TIME = 2_000_000


def generate(spec: str = "T10.I4.D100K", *, seed: int = 0, drift: int = 0) -> Generated:
    """A stream such as `T5.I4.D1000K`; iterate over it for baskets.

    `D` baskets of `T` items on average are filled from `L` patterns (default 2000) of `I` items
    on average, out of `N` items (default 1000). At each of `drift` evenly spaced points, half of
    the patterns give way to new ones.

    >>> len(list(miner.generate("T5.I4.D1K", seed=1)))
    1000
    """
    if not re.fullmatch(f"({_TERM})+", spec.upper()):
        raise UsageError(f"{spec} is not a stream's description; write one like T5.I4.D1000K")
    terms = re.findall(_TERM, spec.upper())
    shape = _DEFAULTS | {name: float(number) * _SCALES[scale] for name, number, scale in terms}
    for name, number in shape.items():
        if not 1 <= number <= _MOST[name]:
            raise UsageError(f"{name} in {spec} must be from 1 to {_MOST[name]:,}")
    if (drift := values.count("drift", drift, 0)) >= shape["D"]:
        raise UsageError("--drift takes a number of changes, fewer than the baskets")
    return Generated(shape, values.count("seed", seed, 0), drift)


@dataclass(frozen=True)
class Generated:
    """The same baskets each time that it is read."""

    shape: dict[str, float]
    seed: int
    drift: int

    def __len__(self) -> int:
        return int(self.shape["D"])

    def __iter__(self) -> Iterator[list[str]]:
        for baskets in self.parts():
            yield from ([str(item) for item in basket] for basket in baskets.to_lists())

    def lines(self) -> Iterator[bytes]:
        """The stream as basket lines, in chunks."""
        import pyarrow as pa
        import pyarrow.compute as pc

        space, nothing, line_end = arrow.strings([" ", "", "\n"])
        for baskets in self.parts():
            names = arrow.lists(baskets, arrow.array(baskets.flat).cast(pa.large_string()))
            lines = pc.binary_join_element_wise(pc.binary_join(names, space), nothing, line_end)
            _, ends, text = lines.buffers()
            yield text[: np.frombuffer(ends, np.int64)[len(lines)]].to_pybytes()

    def parts(self) -> Iterator[Sets]:
        rng, count = np.random.default_rng(self.seed), int(self.shape["L"])
        patterns = self._patterns(rng, count)
        weights = rng.exponential(size=count)
        corruption = rng.normal(0.5, 0.1**0.5, count).clip(0, 1)
        step = int(_ITEMS_AT_A_TIME / self.shape["T"])
        bounds = (len(self) * era // (self.drift + 1) for era in range(self.drift + 2))
        for first, last in pairwise(bounds):
            for start in range(first, last, step):
                sizes = 1 + rng.poisson(self.shape["T"] - 1, min(step, last - start))
                baskets = quest.fill(rng, sizes, Sets.of(patterns), weights, corruption)
                yield lookup.without_repeats(baskets, int(self.shape["N"]))
            replaced = rng.permutation(count)[: (count + 1) // 2]
            for index, pattern in zip(replaced, self._patterns(rng, len(replaced)), strict=True):
                patterns[index] = pattern

    def _patterns(self, rng: np.random.Generator, count: int) -> list[list[int]]:
        """Each shares some items with the one before it, and draws the others by weight."""
        odds = np.cumsum(rng.exponential(size=int(self.shape["N"])))
        patterns: list[list[int]] = [[]]
        for size in (1 + rng.poisson(self.shape["I"] - 1, count)).tolist():
            shared = rng.permutation(patterns[-1])[: round(size * min(rng.exponential(0.5), 1))]
            drawn = odds[:-1].searchsorted(rng.random(size - len(shared)) * odds[-1])
            patterns.append(sorted({*shared.tolist(), *drawn.tolist()}))
        return patterns[1:]
