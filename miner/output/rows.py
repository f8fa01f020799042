"""The result of a query."""

from __future__ import annotations

import html
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import count
from typing import TYPE_CHECKING, Any, overload

from miner.output import display

if TYPE_CHECKING:
    import pyarrow as pa

_PREVIEW = 40


@dataclass(frozen=True, repr=False)
class Rows:
    """Rows that iterate as dictionaries, with notes on what they are worth."""

    table: pa.Table
    notes: Sequence[str] = ()
    #: What to show for an item, by name.
    labels: Mapping[str, str] = field(default_factory=dict)
    #: False if the budget cut the answer that these rows come from.
    complete: bool = True

    def __post_init__(self) -> None:
        """A column that repeats an earlier one's name gets a number, or a row would lose it."""
        names: list[str] = []
        for name in self.table.column_names:
            choices = (f"{name}_{number}" if number else name for number in count())
            names.append(next(choice for choice in choices if choice not in names))
        object.__setattr__(self, "table", self.table.rename_columns(names))

    def __len__(self) -> int:
        return len(self.table)

    def __iter__(self) -> Iterator[dict[str, Any]]:
        for batch in self.table.to_batches(10_000):
            yield from batch.to_pylist()

    @overload
    def __getitem__(self, index: int) -> dict[str, Any]: ...
    @overload
    def __getitem__(self, index: slice) -> list[dict[str, Any]]: ...
    def __getitem__(self, index: int | slice) -> Any:
        if isinstance(index, slice):
            return [self[one] for one in range(len(self))[index]]
        return self.table.slice(range(len(self))[index], 1).to_pylist()[0]

    def to_arrow(self) -> pa.Table:
        return self.table

    def to_pandas(self) -> Any:
        return self.table.to_pandas()

    def to_mlxtend(self) -> Any:
        """The pandas frame that mlxtend's functions take, of itemsets or of rules."""
        from miner.output import frames

        return frames.to_mlxtend(self.table)

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        """Lets Polars, DuckDB and other Arrow libraries take the rows as they are."""
        return self.table.__arrow_c_stream__(requested_schema)

    def shown_columns(self) -> list[str]:
        """The columns worth a reader's eye: bounds that only repeat the count are not."""
        names = self.table.column_names
        bounds = ["count_low", "count_high"]
        if {"count", *bounds} <= set(names):
            counts, *others = self.table.select(["count", *bounds]).columns
            if all(one.equals(counts) or one.null_count == len(self) for one in others):
                return [name for name in names if name not in bounds]
        return names

    def _preview(self) -> tuple[list[dict[str, Any]], list[str]]:
        more = [f"{len(self) - _PREVIEW:,} more rows."] if len(self) > _PREVIEW else []
        return self.table.slice(0, _PREVIEW).to_pylist(), [*more, *self.notes]

    def __repr__(self) -> str:
        rows, notes = self._preview()
        table = display.as_text(self.shown_columns(), rows, self.labels)
        return "\n".join([table, *map(display.printable, notes)])

    def _repr_html_(self) -> str:
        rows, notes = self._preview()
        table = display.as_html(self.shown_columns(), rows, self.labels)
        return table + "".join(f"<p>{html.escape(note)}</p>" for note in notes)
