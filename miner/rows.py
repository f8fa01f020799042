"""The result of a query."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import pyarrow as pa


@dataclass(frozen=True)
class Rows:
    """Rows that iterate as dictionaries, with notes on what they are worth."""

    table: pa.Table
    notes: Sequence[str] = ()
    #: What to show for an item, by name.
    labels: Mapping[str, str] = field(default_factory=dict)
    #: False if the budget cut the answer that these rows come from.
    complete: bool = True

    def __len__(self) -> int:
        return len(self.table)

    def __iter__(self) -> Iterator[dict[str, Any]]:
        for batch in self.table.to_batches(10_000):
            yield from batch.to_pylist()

    def __getitem__(self, index: int) -> dict[str, Any]:
        return self.table.slice(range(len(self))[index], 1).to_pylist()[0]

    def to_arrow(self) -> pa.Table:
        return self.table

    def to_pandas(self) -> Any:
        return self.table.to_pandas()
