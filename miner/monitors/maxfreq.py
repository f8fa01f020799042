"""`maxfreq`: each itemset's highest frequency over the windows that end now, exactly.

The measure is that of Calders, Dexters and Goethals, as Panigrahi et al. use it. With a shortest
window `L`, a window starts no later than just after the *horizon* `t - L`, so borders are built
and dropped on the stream up to there. The borders up to the *settled* position are carried from
commit to commit; later ones are found again in the kept baskets.

A watched itemset is settled up to the horizon. Otherwise the last `L` before the horizon are not:
a start is worth keeping only while its frequency up to the horizon reaches `s`, so a start that is
`D` or more before it belongs to an itemset with `s * D` occurrences since, which mining finds.
"""

from fractions import Fraction
from math import ceil
from typing import Any

import numpy as np

from miner.core import arrow
from miner.core.sets import Array, Sets
from miner.kernels import bitmaps, eclat, hulls, lookup, occurrences
from miner.kernels.hulls import Hulls
from miner.monitors import tables
from miner.monitors.base import Monitor, Outcome
from miner.monitors.windows.base import Extent
from miner.store import schema
from miner.store.baskets import Retention

_LEAST_BUDGET = 100_000  # of candidates, which are mined at down to half the support
_PATIENCE = 100_000  # baskets, besides eight shortest windows


class MaxFrequency(Monitor):
    """A target is an itemset's presence or, for a watched one's min-frequency, its absence."""

    exact = True

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self._shortest = self.settings.min_window or 0
        self._budget = max(self.settings.max_itemsets, _LEAST_BUDGET)
        #: The size up to which this commit's mining was whole, unless it was to every size.
        self._cut: int | None = None
        self._at_settled: Array | None = None

    def _back(self, t: int, baskets: int) -> int:
        return max(t - baskets, self.state["start"])

    def retention(self) -> Retention:
        end = self.window.end
        if self.t == end and not self.settings.watch:
            return Retention(after=self.state["settled"])
        # Until the arriving baskets are in, it is not known whether a cut will hold them back.
        held_back = 0 if self.settings.watch else _PATIENCE + 7 * self._shortest
        return Retention(after=self._back(end, self._shortest + held_back))

    def pinned_items(self) -> Array:
        return self._itemsets.flat

    def reset(self) -> None:
        self.state = {"start": self.t, "settled": self.t, "cut": None}
        watched = [sorted(self.vocabulary.encode(names)) for names in self.settings.watch]
        self._itemsets, self._hulls = Sets.of(watched * 2), Hulls.empty(2 * len(watched))
        self._absent = np.repeat([False, True], len(watched))

    def load(self) -> None:
        """Reads the hulls as of the settled position."""
        settled, watching = self.state["settled"], bool(self.settings.watch)
        rows = self.db.arrow("maxfreq/targets", monitor=self.id, settled=settled, all=watching)
        corners = self.db.arrow("maxfreq/corners", monitor=self.id, settled=settled)
        self._itemsets = arrow.to_sets(rows["item_ids"])
        self._absent = arrow.to_numpy(rows["absent"])
        columns = rows["at_settled"], rows["corners"], corners["p"], corners["before"]
        self._hulls = Hulls(*map(arrow.to_numpy, columns))

    def advance(self, target: Extent) -> None:
        """Brings the hulls to the horizon."""
        self.extent, self._cut, self._at_settled, end = target, None, None, target.t
        at, horizon = self.state["settled"], self._back(end, self._shortest)
        if self.settings.watch:
            self._extend(at, horizon)
            self._settle(horizon)
            return
        # The distance to the horizon halves, so all the mining reads the batch about twice.
        for doublings in range((horizon - at).bit_length(), -1, -1):
            distance = self._shortest << doublings
            if (stop := horizon - distance) > at:
                if size := self._admit(at, horizon, distance):
                    self._note_cut(size, at, stop)
                self._extend(at, stop)
                at = stop
        self._settle(at)
        if self._is_ready() and (size := self._admit(at, end, self._shortest)):
            self._cut = min(size, self._cut or size)
        self._extend(at, horizon)

    def _is_ready(self) -> bool:
        return self.t - self.state["start"] >= max(self._shortest, 1)

    def _settle(self, at: int) -> None:
        """The next commit goes on from the first position that this one settles."""
        if self._at_settled is None:
            self.state["settled"], self._at_settled = at, self._hulls.counts

    def _note_cut(self, size: int, after: int, stop: int) -> None:
        """Itemsets larger than `size` may lack their borders in `(after, stop]`.

        Later baskets dilute a burst, so for a while these are kept and each commit tries again.
        After that the cut lasts for as long as one of the lost borders could.
        """
        if self.state["cut"] or self.t - after > _PATIENCE + 8 * self._shortest:
            self.state["cut"] = [min(size, (self.state["cut"] or [size])[0]), stop]
        else:
            self._settle(after)
            self._cut = min(size, self._cut or size)

    def _admit(self, after: int, end: int, length: int) -> int | None:
        """Makes a target of each itemset with enough occurrences in `(after, end]` for `length`.

        Returns the size up to which they fitted the budget, unless all did. Single items are never
        given up: they tell when a cut is over.
        """
        settings, baskets = self.settings, self.window.read(after, end, self.extent).baskets
        least = ceil(settings.min_support * length)
        found, _, complete = eclat.mine(baskets, least, settings.max_size, self._budget)
        if complete == 0:
            found, complete = eclat.mine(baskets, least, 1, len(baskets.flat)).itemsets, 1
        new = found.take(lookup.find(found, self._itemsets) < 0)
        fitting = eclat.sizes_that_fit(np.append(self._itemsets.sizes, new.sizes), self._budget)
        if fitting is not None and (too_large := new.sizes > max(fitting, 1)).any():
            new, complete = new.take(~too_large), max(fitting, 1)
        self._itemsets = Sets.concat([self._itemsets, new])
        self._absent = np.zeros(len(self._itemsets), bool)
        self._hulls = self._hulls.joined(Hulls.empty(len(new)))
        return complete

    def _extend(self, after: int, end: int) -> None:
        for piece in self.window.pieces(after, end, self.extent):
            for tile in bitmaps.tiles(self._itemsets, piece.baskets, int(piece.t[0]) - 1):
                self._hulls = hulls.extend(self._hulls, tile, self._absent)

    def write(self) -> Outcome:
        db, horizon, cut = self.db, self._back(self.t, self._shortest), self._cut
        self._write_borders(horizon)
        if self.state["cut"]:
            size, up_to = self.state["cut"]
            if db.rows("maxfreq/cut_matters", monitor=self.id, size=size, up_to=up_to)[0][0]:
                cut = min(size, cut or size)
            else:
                self.state["cut"] = None
        complete = self._write_answer(horizon, cut) if self._is_ready() else None
        if not self.settings.watch:
            db.run("maxfreq/drop_targets", monitor=self.id, settled=self.state["settled"])
            db.run("maxfreq/drop_borders", monitor=self.id)
        self.load()
        return Outcome("borders", complete)

    def _write_borders(self, horizon: int) -> None:
        assert self._at_settled is not None
        counts, sizes, p, before = self._hulls
        newest = self.window.read(horizon, self.t, self.extent).baskets
        recent = occurrences.count(self._itemsets, newest)
        ids = np.arange(len(counts))
        targets = arrow.table(
            id=ids,
            items=arrow.name_lists(self._itemsets, self.vocabulary.names),
            item_ids=self._itemsets,
            absent=self._absent,
            at_settled=np.pad(self._at_settled, (0, len(ids) - len(self._at_settled))),
            at_horizon=counts,
            at_t=counts + np.where(self._absent, self.t - horizon - recent, recent),
        )
        tables.replace(self, schema.targets, targets)
        corners = arrow.table(target=np.repeat(ids, sizes), p=p, before=before)
        tables.replace(self, schema.borders, corners)
        support = Fraction(0) if self.settings.watch else self.settings.min_support
        self.db.run(
            "maxfreq/prune_borders", monitor=self.id, horizon=horizon, **tables.as_ratio(support)
        )

    def _write_answer(self, horizon: int, cut: int | None) -> int | None:
        """Returns the size up to which the answer is whole, unless it is to every size."""
        db, settings = self.db, self.settings
        db.run(
            "maxfreq/answer",
            monitor=self.id,
            t=self.t,
            horizon=horizon,
            first=self.state["start"] + 1,
            **tables.as_ratio(settings.min_support),
        )
        sizes = arrow.to_numpy(db.arrow("maxfreq/answer_sizes", monitor=self.id)["size"])
        if cut and cut not in sizes:
            cut = None  # nothing larger can be frequent
        fitting = eclat.sizes_that_fit(sizes[sizes <= cut] if cut else sizes, settings.max_itemsets)
        complete = cut if fitting is None else fitting
        if complete is not None:
            db.run("maxfreq/cut_answer", monitor=self.id, largest=complete)
        return complete
