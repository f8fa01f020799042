"""Rows of a table to baskets, whatever held the rows."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from miner.core import arrow, periods
from miner.core.basket_ids import LONGEST_VISIT, RETURNED
from miner.core.batch import Batch
from miner.core.sets import Array, Sets
from miner.errors import InputError
from miner.formats import lists, sessions
from miner.formats.parser import FILTERED, Parsed
from miner.formats.table.columns import Column
from miner.formats.table.roles import Roles, TableRows
from miner.formats.table.shapes import ATTRIBUTES, LONG, ONE_HOT, folded
from miner.formats.table.times import NO_TIME, Clock

if TYPE_CHECKING:
    from miner.core.load import Load
    from miner.formats.context import Context

NO_ITEM, HEADERS = "rows without an item", "repeated headers"
_SHAPES = {LONG: "long table", ONE_HOT: "one-hot table", ATTRIBUTES: "attribute table"}


def _standing(context: Context) -> list[Load]:
    return [load for load in context.loads if not load.unloaded]


def remembered_order(context: Context, shown: Iterable[str | None] = ()) -> str | None:
    """Day first or month first, if all earlier sources that show one agree, and those `shown`."""
    earlier = (load.form.get("dates") for load in _standing(context))
    orders = {*earlier, *shown} - {None}
    return orders.pop() if len(orders) == 1 else None


class _Sieve:
    """The rows that are left, and what became of the others."""

    def __init__(self, count: int) -> None:
        self.left = np.ones(count, bool)
        self.bad: list[tuple[int, str]] = []
        self.dropped: Counter[str] = Counter()

    def drop(self, mask: Array, cause: str) -> None:
        if count := int(np.count_nonzero(mask & self.left)):
            self.dropped[cause] += count
            self.left &= ~mask

    def reject(self, faults: Iterable[tuple[int, str]]) -> None:
        for row, cause in faults:
            if self.left[row]:
                self.left[row] = False
                self.bad.append((row, cause))

    def reject_values(self, mask: Array, cause: str, column: Column) -> None:
        rows = np.flatnonzero(mask & self.left).tolist()
        self.reject((row, f"{cause}: {column.text(row)!r:.60}") for row in rows)


class Table:
    """Reads one source, some rows at a time. A basket may go on in later rows."""

    def __init__(
        self, source: str, context: Context, saved: dict[str, Any], *, ragged: bool = False
    ) -> None:
        inputs = self._inputs = context.inputs
        earlier = [load.form for load in _standing(context)]
        self.source, self._context = source, context
        self.roles = Roles(source, inputs, [saved, *earlier], ragged=ragged)
        self.clock = Clock(
            source,
            inputs.timezone,
            inputs.time_format,
            saved.get("dates"),
            remembered_order(context),
        )
        #: The latest instant that is not a bad row, for a reader that must read alike each time.
        self.latest: int | None = None
        gap = periods.Duration.parse(inputs.session_gap)
        self._session_gap = gap.length if gap else None

    @property
    def shape(self) -> str:
        if self.roles.item and not self._inputs.basket:
            return "a basket a row"
        return _SHAPES.get(self.roles.shape or "", "table")

    def state(self) -> dict[str, Any]:
        return self.roles.state() | ({"dates": self.clock.order} if self.clock.order else {})

    def parse(self, rows: TableRows, *, headers: bool = False) -> Parsed:
        """Bad rows are told by their index. With `headers`, rows may repeat the header."""
        if not rows.count:
            return Parsed(Batch(Sets.of()), [], 0, Counter(), 0)
        try:
            return self._parse(rows, headers)
        except (pa.ArrowNotImplementedError, pa.ArrowInvalid) as error:
            raise InputError(
                f"{self.source} has a column that cannot be read as text ({error}); name the "
                "columns to read with --item or --columns"
            ) from None

    def _parse(self, rows: TableRows, headers: bool) -> Parsed:
        inputs, sieve = self._inputs, _Sieve(rows.count)
        self.roles.infer(rows)
        if headers:
            sieve.drop(_repeats_of_header(rows), HEADERS)
        if self.roles.condition:
            passed, faults = self.roles.condition.test(rows.column, rows.count, self.clock)
            sieve.reject(faults)
            sieve.drop(~passed, FILTERED)
        items, names, bad = self.roles.items(rows)
        sieve.reject(bad)
        if self.roles.shape != ONE_HOT:
            sieve.drop(items.sizes == 0, NO_ITEM)
        keys = self._keys(rows, sieve) if inputs.basket else None
        instants = self._instants(rows, sieve) if inputs.time else None
        unattended = self._context.follow and inputs.skip_bad_rows
        if unattended and keys is not None and instants is not None and not self._session_gap:
            self._reject_returns(keys, instants, sieve)
        batch = self._baskets(rows, np.flatnonzero(sieve.left), items, names, keys, instants)
        if keys is not None and self._context.replace and sieve.dropped:
            filtered = ~sieve.left
            filtered[[row for row, _ in sieve.bad]] = False
            batch = replace(batch, cancelled=self._cancelled(keys, filtered))
        return Parsed(batch, sorted(sieve.bad), rows.count, sieve.dropped, rows.count)

    def _keys(self, rows: TableRows, sieve: _Sieve) -> Column:
        parts = [rows.column(name) for name in self._inputs.basket]
        for name, part in zip(self._inputs.basket, parts, strict=True):
            missing = np.flatnonzero(part.empty & sieve.left).tolist()
            sieve.reject((row, f"no basket id: {name} is empty") for row in missing)
        if len(parts) > 1:
            parts = [part.replaced(r"[|\\]", r"\\\0") for part in parts]
        return Column.joined(parts, "|")

    def _instants(self, rows: TableRows, sieve: _Sieve) -> Array:
        parts = [rows.column(name) for name in self._inputs.time]
        if len(parts) > 1:  # spreadsheets give a date a time of day, and a time of day a date
            date = parts[0].replaced(r"[ T]0?0:00(:00(\.0+)?)?$", "")
            parts = [date, parts[1].replaced(r"^(1899|1900|1970)-\d\d-\d\d[ T]", "")]
        column = Column.joined(parts, " ")
        instants = self.clock.read(column.values)[column.codes]
        sieve.reject_values(instants == NO_TIME, "a time that cannot be read", column)
        future = instants > (self.latest or periods.latest_plausible())
        sieve.reject_values(future, "a time over a day in the future", column)
        return instants

    def _reject_returns(self, keys: Column, instants: Array, sieve: _Sieve) -> None:
        """The engine would refuse the whole basket, and that must not stop a follower."""
        firsts = np.full(len(keys.values), periods.END_OF_TIME)
        np.minimum.at(firsts, keys.codes[sieve.left], instants[sieve.left])
        sieve.reject_values(instants - firsts[keys.codes] > LONGEST_VISIT, RETURNED, keys)

    def _cancelled(self, keys: Column, filtered: Array) -> pa.Table | None:
        """The baskets that have rows here, none of which passed the filters."""
        size = len(keys.values)
        failed = np.bincount(keys.codes[filtered & ~keys.empty], minlength=size) > 0
        failed &= np.bincount(keys.codes[~filtered], minlength=size) == 0
        return pa.table({"key": keys.values.filter(arrow.array(failed))}) if failed.any() else None

    def _baskets(
        self,
        rows: TableRows,
        chosen: Array,
        items: Sets,
        names: Sequence[str],
        keys: Column | None,
        instants: Array | None,
    ) -> Batch:
        """The `chosen` rows, put together by key in the order in which the keys first occur."""
        if not len(chosen):
            return Batch(Sets.of())
        # As a rule every row counts and stands with its basket, and then nothing is copied.
        pick: Any = slice(None) if len(chosen) == rows.count else chosen
        if keys is None:
            heads = np.arange(len(chosen))
        elif self._session_gap and instants is not None:
            pick = chosen = chosen[np.lexsort((instants[chosen], keys.codes[chosen]))]
            ends = (np.diff(keys.codes[pick]) != 0) | (np.diff(instants[pick]) > self._session_gap)
            heads = np.flatnonzero(np.append(True, ends))
        else:
            codes = keys.codes[pick]
            if (codes[1:] < codes[:-1]).any():
                order = np.argsort(codes, kind="stable")
                pick, chosen, codes = chosen[order], chosen[order], codes[order]
            heads = np.flatnonzero(np.append(True, codes[1:] != codes[:-1]))
        picked = items if isinstance(pick, slice) else items.take(chosen)
        baskets = Sets(picked.offsets[np.append(heads, len(chosen))], picked.items)
        batch = replace(lists.compacted(baskets, names), labels=self._labels(rows, chosen))
        if keys is not None:
            batch = replace(batch, keys=keys.take(chosen[heads]).cells())
        if instants is not None:
            spread = instants[pick]
            first = last = spread[heads]
            steps = spread[1:] != spread[:-1]
            if np.count_nonzero(steps) > np.count_nonzero(steps[heads[1:] - 1]):  # within a basket
                first, last = np.minimum.reduceat(spread, heads), np.maximum.reduceat(spread, heads)
            batch = replace(batch, instants=first, last_instants=last)
        if self._inputs.attribute:
            batch = replace(batch, attributes=self._attributes(rows, chosen, heads))
        if self._session_gap:
            named = sessions.keys(batch.keys, first)
            batch = replace(batch, keys=named, instants=last, last_instants=None)
            batch = batch.at(np.argsort(last, kind="stable"))
        return batch

    def _labels(self, rows: TableRows, chosen: Array) -> dict[str, str]:
        """Each item's commonest label."""
        if not (self._inputs.label and self.roles.item):
            return {}
        items, labels = rows.column(self.roles.item), rows.column(self._inputs.label)
        chosen = chosen[~labels.empty[chosen]]
        pairs = items.codes[chosen].astype(np.int64) * len(labels.values) + labels.codes[chosen]
        pairs, counts = np.unique(pairs, return_counts=True)
        item, label = np.divmod(pairs[np.argsort(counts, kind="stable")], len(labels.values))
        names = items.values.take(arrow.array(item)).to_pylist()
        return dict(zip(names, labels.values.take(arrow.array(label)).to_pylist(), strict=True))

    def _attributes(self, rows: TableRows, chosen: Array, heads: Array) -> pa.Array:
        """For each basket and attribute, the first value that its rows have."""
        names, values, count = self._inputs.attribute, [], len(heads)
        for name in names:
            column = Column.of(rows.single_cells(name).take(arrow.array(chosen[heads])))
            if column.empty.any():  # the first row of some basket has none
                column = rows.column(name)
                known = np.where(column.empty[chosen], len(chosen) - 1, np.arange(len(chosen)))
                last = np.append(heads[1:], len(chosen)) - 1
                column = column.take(chosen[np.minimum(np.minimum.reduceat(known, heads), last)])
            values.append(column.values.take(arrow.array(column.codes, ~column.empty)))
        basket, name_index = np.divmod(np.arange(count * len(names)), len(names))
        return pa.MapArray.from_arrays(
            arrow.array(np.arange(count + 1, dtype=np.int32) * len(names)),
            arrow.strings(names).take(arrow.array(name_index)),
            pa.concat_arrays(values).take(arrow.array(name_index * count + basket)),
        )


def _repeats_of_header(rows: TableRows) -> Array:
    """Where exports were joined end to end."""
    repeats = np.ones(rows.count, bool)
    for name in sorted(rows.names, key=lambda name: len(rows.column(name).values)):
        column = rows.column(name)
        same = pc.is_in(pc.utf8_lower(column.values), arrow.strings([name.lower(), folded(name)]))
        if not (repeats := repeats & arrow.to_numpy(same)[column.codes]).any():
            break
    return repeats
