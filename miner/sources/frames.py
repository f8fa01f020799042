"""Tables that have typed columns: Parquet files, and pandas, Polars and Arrow objects."""

from collections import Counter
from collections.abc import Callable, Generator, Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import pyarrow as pa

from miner.core.batch import Delivery, LoadProgress
from miner.errors import InputError
from miner.formats import lists
from miner.formats.context import Context
from miner.formats.cursor import by_cause
from miner.formats.table.roles import TableRows
from miner.formats.table.table import Table
from miner.sources.staging.stage import Member

_CELLS_AT_A_TIME = 3_000_000
_SMALL = 16 << 20  # bytes of a file whose baskets may be held whole


def parquet(path: Path, advance: LoadProgress, context: Context) -> Member:
    import pyarrow.parquet as pq

    table = Table(str(path), context, advance.position.get("form", {}))

    def batches() -> Iterator[pa.RecordBatch]:
        try:
            with pa.OSFile(bytes(path)) as raw, pq.ParquetFile(raw, pre_buffer=False) as file:
                names = file.schema_arrow.names
                wanted = [names[place] for place in table.roles.wanted(names)]
                yield from file.iter_batches(_rows_at_a_time(wanted), columns=wanted)
        except (pa.ArrowException, OSError) as error:
            reason = str(error).partition("\n")[0]
            raise InputError(f"cannot read {path} as Parquet: {reason}") from None

    member, inputs = _member(table, batches, advance, "Parquet"), context.inputs
    member.advance = replace(advance, finished=True)
    member.can_wait = bool(inputs.item or inputs.columns) and advance.position["bytes"] < _SMALL
    return member


def frame(source: Any, advance: LoadProgress, context: Context) -> Member:
    table = Table(f"the {advance.source}", context, {})
    if hasattr(source, "iloc"):
        source = source.reset_index() if any(source.index.names) else source
        names = list(map(str, source.columns))
        wanted = table.roles.wanted(names)
        rows = pa.table({names[place]: _from_pandas(source.iloc[:, place]) for place in wanted})
    else:
        rows = pa.table(
            source.collect()
            if hasattr(source, "collect_schema") and not hasattr(source, "height")
            else source
        )
        rows = rows.select(table.roles.wanted(rows.column_names))
    step = _rows_at_a_time(rows.column_names)
    return _member(
        table, lambda: (rows[at : at + step] for at in range(0, len(rows), step)), advance, "frame"
    )


def _from_pandas(series: Any) -> pa.Array:
    """A column may mix types: a spreadsheet's 536365 stands beside its C536379."""
    dense = series.sparse.to_dense() if hasattr(series.dtype, "fill_value") else series
    try:
        return pa.array(dense, from_pandas=True)
    except (pa.ArrowException, OverflowError):
        cells = dense.astype(object).where(dense.notna(), None)
        if any(isinstance(cell, list | tuple | set) for cell in cells):
            return pa.array([lists.checked(cell or ()) for cell in cells])
        return pa.array(
            [None if cell is None else lists.as_text(cell) for cell in cells], pa.string()
        )


def _rows_at_a_time(columns: list[str]) -> int:
    return max(_CELLS_AT_A_TIME // max(len(columns), 4), 1000)


def _member(
    table: Table, parts: Callable[[], Iterable[Any]], advance: LoadProgress, container: str
) -> Member:
    def advanced(rows: int, dropped: Counter[str], bad_rows: list[Any]) -> list[LoadProgress]:
        position, shape = advance.position | {"form": table.state()}, f"{container}, {table.shape}"
        done = replace(advance, position=position, finished=True, shape=shape)
        return [replace(done, rows=rows, dropped=dropped, bad_rows=bad_rows)]

    def read() -> Generator[Delivery]:
        before = 0
        for part in parts():
            columns = dict(zip(part.column_names, map(_whole, part.columns), strict=True))
            parsed = table.parse(TableRows(columns, len(part)))
            bad_rows = [
                (before + row + 1, cause, f"{part[row : row + 1].to_pylist()[0]!s:.200}")
                for row, cause in parsed.bad
            ]
            dropped = parsed.dropped + by_cause(bad_rows)
            yield Delivery(parsed.batch, advanced(len(part), dropped, bad_rows))
            before += len(part)
        yield Delivery(table.parse(TableRows({}, 0)).batch, advanced(0, Counter(), []))

    return Member(table, read, "row")


def _whole(column: pa.Array | pa.ChunkedArray) -> pa.Array:
    return column.combine_chunks() if isinstance(column, pa.ChunkedArray) else column
