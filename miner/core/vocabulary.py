"""Item names and their ids. Ids are dense, so kernels use them as array indices."""

from collections.abc import Iterable, Sequence
from itertools import repeat

import numpy as np

from miner.core.sets import Array


class Vocabulary:
    def __init__(self, ids: Sequence[int] = (), names: Sequence[str] = ()) -> None:
        self.ids = dict(zip(names, ids, strict=True))
        #: By id. The entry of an id that is not in use is empty.
        self.names = [""] * (max(ids, default=-1) + 1)
        for item, name in zip(ids, names, strict=True):
            self.names[item] = name
        self._free = sorted(set(range(len(self.names))).difference(ids), reverse=True)
        #: The ids given out since this list was last cleared.
        self.added: list[int] = []

    def __len__(self) -> int:
        return len(self.ids)

    def encode(self, names: Sequence[str]) -> Array:
        """The ids of distinct names; a new name gets the lowest free id."""
        names = list(names)
        ids = np.fromiter(map(self.ids.get, names, repeat(-1)), np.int32, len(names))
        unknown = np.flatnonzero(ids < 0)
        new = [names[index] for index in unknown.tolist()]
        reused = [self._free.pop() for _ in new[: len(self._free)]]
        for item, name in zip(reused, new, strict=False):
            self.names[item] = name
        given = [*reused, *range(len(self.names), len(self.names) + len(new) - len(reused))]
        self.names += new[len(reused) :]
        self.ids.update(zip(new, given, strict=True))
        self.added += given
        ids[unknown] = given
        return ids

    def release(self, ids: Iterable[int]) -> None:
        """Frees ids that nothing refers to any more."""
        for item in ids:
            del self.ids[self.names[item]]
            self.names[item] = ""
            self._free.append(item)
        self._free.sort(reverse=True)
