"""Which column of a table is what, and the items that each row stands for."""

import logging
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from miner.core import arrow
from miner.core.sets import Array, Sets
from miner.errors import InputError, UsageError
from miner.formats.parser import LARGEST_BASKET, TOO_MANY_ITEMS, WHOLE_LINE
from miner.formats.table import shapes, spellings, where
from miner.formats.table.columns import Column, elements, is_list
from miner.formats.table.shapes import ATTRIBUTES, LONG, ONE_HOT, folded
from miner.options.input import Inputs

log = logging.getLogger("miner")
_SAMPLE_ROWS = 1000
_INDEX = re.compile(r"|unnamed: \d+|__index_level_\d+__")  # as R and pandas write row numbers


class TableRows:
    """Some rows of a table. A column that they lack is empty."""

    def __init__(self, cells: Mapping[str, pa.Array], count: int) -> None:
        self.names, self.count = list(cells), count
        self._cells = {folded(name): column for name, column in cells.items()}
        self._columns: dict[str, Column] = {}

    def cells(self, name: str) -> pa.Array:
        return self._cells[folded(name)] if folded(name) in self._cells else pa.nulls(self.count)

    def single_cells(self, name: str) -> pa.Array:
        """The cells of a column that must not hold lists."""
        cells = self.cells(name)
        if is_list(cells.type):
            raise UsageError(f"{name} holds lists, so only --item or --columns can name it")
        return cells.cast(pa.large_string()) if pa.types.is_string_view(cells.type) else cells

    def column(self, name: str) -> Column:
        if folded(name) not in self._columns:
            self._columns[folded(name)] = Column.of(self.single_cells(name))
        return self._columns[folded(name)]

    def elements(self, name: str) -> tuple[Array, Column]:
        if is_list(self.cells(name).type):
            return elements(self.cells(name))
        return np.ones(self.count, np.int64), self.column(name)


class Roles:
    def __init__(
        self, source: str, inputs: Inputs, earlier: Sequence[dict[str, Any]], *, ragged: bool
    ) -> None:
        """`earlier` holds the source's own saved state, and then those of the store's loads.

        `ragged` rows may lack columns.
        """
        self._source, self._inputs, self._ragged = source, inputs, ragged
        self.condition = where.parse(inputs.where, inputs.time) if inputs.where else None
        self._filtered = [use.column for use in self.condition.uses] if self.condition else []
        self._named = [*inputs.named_columns(), *self._filtered]
        self.shape = LONG if inputs.item else ATTRIBUTES if inputs.columns else None
        if inputs.format in (ONE_HOT, ATTRIBUTES):
            self.shape = inputs.format
        self.item = inputs.item
        #: The columns that make items, as the first source with such a column spelled them.
        self.columns = list(inputs.columns)
        self._earlier = [state for state in earlier if state.get("columns")]
        self._spelled = {folded(n): n for state in self._earlier[::-1] for n in state["columns"]}
        #: The columns of a one-hot table that make no items.
        self._left_out: list[str] = []
        self.skips, self.goes_on = inputs.skip_bad_rows, bool(earlier[0])
        if not (inputs.item or inputs.columns):
            self._restore(earlier[0])

    def _restore(self, saved: dict[str, Any]) -> None:
        """The rest of a source is read as its start was, whatever row comes next."""
        if saved.get("columns") and self.shape in (None, saved["shape"]):
            taken = set(map(folded, (*self._inputs.basket, *self._inputs.time)))
            self.shape, self._left_out = saved["shape"], saved.get("left_out", [])
            self.columns = [name for name in saved["columns"] if folded(name) not in taken]
        elif self._ragged and saved.get("shape") == LONG and not (self.shape or self._named):
            self.shape, self.item = LONG, WHOLE_LINE

    def state(self) -> dict[str, Any]:
        own = self.shape != LONG and not self._inputs.columns
        state = {"shape": self.shape} | ({"columns": list(self.columns)} if own else {})
        return state | ({"left_out": self._left_out} if self._left_out else {})

    def is_single(self, name: str) -> bool:
        """Whether this column must not hold lists."""
        inputs = self._inputs
        labelled = [inputs.label, inputs.item] if inputs.label and inputs.item else []
        single = (*inputs.basket, *inputs.time, *inputs.attribute, *self._filtered, *labelled)
        return folded(name) in map(folded, single)

    def wanted(self, names: Sequence[str]) -> list[int]:
        """The places of the columns to read among `names`, which must hold the named ones."""
        inputs, have = self._inputs, [folded(name) for name in names]
        named = self._named
        missing = [name for name in named if folded(name) not in have]
        needed = {*inputs.basket, *inputs.time, inputs.item}
        if missing and (not self._ragged or needed & {*missing} or len(missing) == len(named)):
            quotes = "; text in --where takes 'single quotes'" * (missing[0] in self._filtered)
            raise InputError(
                f"{self._source} has no column {missing[0]}; its columns are "
                f"{shapes.listed(names)}{quotes}"
            )
        if missing:
            log.info("The first rows of %s have no %s.", self._source, shapes.listed(missing))
        places = [place for place, name in enumerate(names) if self.reads(name)]
        if twice := [names[place] for place in places if have.index(have[place]) != place]:
            raise InputError(f"{self._source} has two columns named {twice[0]}; rename one")
        return places

    def reads(self, name: str) -> bool:
        if self._inputs.item or self._inputs.columns:
            return folded(name) in map(folded, self._named)
        return self._ragged or not _INDEX.fullmatch(folded(name))

    def is_spelled(self, name: str) -> bool:
        """Whether it can matter how a number in this column is written. In a time it cannot."""
        uses = [named for named in map(folded, self._named) if named == folded(name)]
        is_time = len(uses) == 1 and uses[0] in map(folded, self._inputs.time)
        return self.reads(name) and not is_time

    def infer(self, rows: TableRows) -> None:
        """Works out from the first rows what the options leave open."""
        inputs = self._inputs
        if self.item:
            if not (inputs.basket or self._ragged or is_list(rows.cells(self.item).type)):
                raise InputError(
                    f"{self._source}: --item needs --basket to say which rows go together"
                )
            return
        if inputs.columns or (self.columns and not self._ragged):
            return
        taken = {folded(name) for name in (*inputs.basket, *inputs.time, *self.columns)}
        free = [name for name in rows.names if folded(name) not in taken]
        if self.shape in (None, ONE_HOT) and not self.columns:
            free = self._recognise(rows, free)
        self.columns += [self._spelled.get(folded(name), name) for name in free]

    def _recognise(self, rows: TableRows, free: list[str]) -> list[str]:
        lists = [name for name in free if is_list(rows.cells(name).type)]
        if len(free) == 1 and lists and (not self._ragged or free == [WHOLE_LINE]):
            self.shape, self.item = LONG, lists[0]
            return []
        kept = {folded(name) for name in (*self._inputs.attribute, *self._filtered)}
        sample = {
            name: Column.of(rows.cells(name)[:_SAMPLE_ROWS]).cells().to_pylist()
            for name in free
            if name not in lists
        }
        own = {name: cells for name, cells in sample.items() if folded(name) not in kept}
        flags = [] if lists else shapes.one_hot_columns(sample) or shapes.one_hot_columns(own)
        earlier = shapes.same_table(free, self._earlier) if self.shape is None else None
        if earlier and earlier["shape"] == ONE_HOT and not lists:
            known = set(map(folded, earlier["columns"]))
            left_out = set(map(folded, earlier.get("left_out", ())))
            new = [name for name in own if folded(name) not in known | left_out]
            marked = {n for n in new if n in flags or None not in map(spellings.flag, own[n])}
            flags = [name for name in sample if folded(name) in known or name in marked]
        elif earlier and set(map(folded, earlier["columns"])) == set(map(folded, free)):
            self.shape = earlier["shape"]
            return free
        if flags or self.shape == ONE_HOT:
            self.shape = ONE_HOT
            self._left_out = [name for name in own if flags and name not in flags]
            if self._left_out:
                others = shapes.listed(self._left_out)
                log.info("%s: not one-hot, so left out: %s.", self._source, others)
            return flags or list(own)
        events = self._ragged and not shapes.looks_long(list(sample))
        if not free or not (events or shapes.has_attributes(sample)):
            raise shapes.ask_for_roles(self._source, rows.names)
        self.shape = ATTRIBUTES
        return free

    def items(self, rows: TableRows) -> tuple[Sets, Sequence[str], list[tuple[int, str]]]:
        """For each row its items, as codes for names; and the rows that are bad."""
        sets, names, bad = self._items(rows)
        if len(names) > LARGEST_BASKET and not self._inputs.max_basket:
            for row in np.flatnonzero(sets.sizes > LARGEST_BASKET).tolist():
                if len(np.unique(sets.slice(row, row + 1).flat)) > LARGEST_BASKET:
                    bad.append((row, TOO_MANY_ITEMS))
        return sets, names, bad

    def _items(self, rows: TableRows) -> tuple[Sets, Sequence[str], list[tuple[int, str]]]:
        if self.item:
            sizes, column = rows.elements(self.item)
            sets, empty = Sets.from_sizes(sizes, column.codes), column.empty
            return sets.keep_items(~empty) if empty.any() else sets, arrow.Texts(column.values), []
        owners, codes = [np.empty(0, np.int64)], [np.empty(0, np.int32)]
        bad: list[tuple[int, str]] = []
        distinct: dict[str, int] = {}
        for name in self.columns:
            sizes, column = rows.elements(name)
            owner, values = np.repeat(np.arange(rows.count), sizes), column.values.to_pylist()
            if self.shape == ONE_HOT:
                marks = list(map(_mark, values))
                names = [name if mark else "" for mark in marks]
                bad += _faults(name, column, owner, np.array([mark is None for mark in marks]))
            else:
                names = [value and f"{name}={value}" for value in values]
            known = [distinct.setdefault(item, len(distinct)) if item else -1 for item in names]
            found = np.array(known, np.int32)[column.codes]
            owners.append(owner[found >= 0])
            codes.append(found[found >= 0])
        owner = np.concatenate(owners)
        items = np.concatenate(codes)[np.argsort(owner, kind="stable")]
        return Sets.from_sizes(np.bincount(owner, minlength=rows.count), items), list(distinct), bad


def _mark(text: str) -> bool | None:
    """A one-hot cell: a truth value, or how many were bought."""
    if (flag := spellings.flag(text)) is not None or spellings.is_missing(text):
        return bool(flag)
    count = next((number for number in spellings.numbers(text) if number is not None), None)
    return None if count is None else count > 0


def _faults(name: str, column: Column, owner: Array, wrong: Array) -> Iterator[tuple[int, str]]:
    for at in np.flatnonzero(wrong[column.codes]).tolist():
        yield (
            int(owner[at]),
            f"a one-hot cell is neither true nor false: {name} is {column.text(at)!r:.60}",
        )
