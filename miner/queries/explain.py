"""One itemset: its count, its history, the baskets behind it, and how to count it yourself."""

import html
from collections.abc import Sequence
from dataclasses import dataclass, replace

import pyarrow as pa

from miner.core import arrow, periods
from miner.output import display
from miner.output.rows import Rows
from miner.queries import counting, find, history, notes, stored
from miner.queries.answer import ITEMS
from miner.queries.scope import Scope, Span

_BARS = "▁▂▃▄▅▆▇█"
_WIDEST = 80


@dataclass(frozen=True, repr=False)
class Explanation:
    #: One row: `items`, `count`, `count_low`, `count_high`, `support`, `n` and `sql`.
    summary: Rows
    #: One row a step or snapshot, oldest first.
    history: Rows
    #: The newest baskets of the window that hold the itemset.
    examples: Rows

    @property
    def count(self) -> int:
        return self.summary[0]["count"]

    @property
    def sql(self) -> str:
        """A query over the views that gives `count`."""
        return self.summary[0]["sql"]

    def as_one_row(self) -> Rows:
        """The summary, with the history and the examples as lists."""
        table = self.summary.table
        for name, rows in (("history", self.history), ("examples", self.examples)):
            entries = rows.table.to_struct_array().combine_chunks()
            table = table.append_column(name, pa.ListArray.from_arrays([0, len(rows)], entries))
        return replace(self.summary, table=table)

    def text(self) -> str:
        """All but the notes, for a terminal."""
        row, labels = self.summary[0], self.summary.labels
        name = display.printable(display.item_names(row["items"], labels))
        low, high = row["count_low"], row["count_high"]
        bounds = f", truly {low:,} to {high:,}" if low != high else ""
        n = row["n"] - row.get("window_start", 1) + 1
        support = display.cell("support", row["support"], {})
        parts = [f"{name}: {row['count']:,} of {notes.number(n, 'basket')} ({support}){bounds}"]
        if len(self.history):
            parts.append(_history_text(list(self.history)[-_WIDEST:]))
        if len(self.examples):
            columns = self.examples.table.column_names
            parts.append("Newest baskets\n" + display.as_text(columns, list(self.examples), labels))
        parts.append(f"The count in SQL\n{display.printable(self.sql)}")
        return "\n\n".join(parts)

    def __repr__(self) -> str:
        return "\n".join([self.text(), *map(display.printable, self.summary.notes)])

    def _repr_html_(self) -> str:
        return f"<pre>{html.escape(repr(self))}</pre>"


def _history_text(steps: Sequence[dict]) -> str:
    supports = [step["support"] for step in steps]
    top = max((support for support in supports if support), default=0.0)
    bars = "".join(_bar(support, top) for support in supports)
    first, last = (
        f"{step['time']:%Y-%m-%d %H:%M}" if step["time"] else f"basket {step['t']:,}"
        for step in (steps[0], steps[-1])
    )
    return f"History, {first} to {last}, up to {display.cell('support', top, {})}\n{bars}"


def _bar(support: float | None, top: float) -> str:
    """A dot is for none at all, or too few for a snapshot."""
    return _BARS[min(int(support / top * len(_BARS)), len(_BARS) - 1)] if support else "·"


def explain(scope: Scope, names: Sequence[str], most: int) -> Explanation:
    figures, span = counting.figures(scope, names), scope.span
    sql = _counting_sql(scope, names, span) if span else _stored_sql(scope, names)
    summary = pa.Table.from_pylist([{"items": list(names), **figures, "sql": sql}])
    said = [f"{notes.window(scope)}.", *notes.caveats(scope, stored=span is None)]
    if span is None:
        said.append("This is the monitor's own count; the baskets shown are among those kept.")
    said += find.unknown(scope, names) if not figures["count"] else []
    examples = _examples(scope, names, span or scope.point, most)
    labels = scope.labels(summary) | scope.labels(examples)
    steps = history.history(scope, names)
    return Explanation(Rows(summary, said, labels), Rows(steps), Rows(examples, (), labels))


def _examples(scope: Scope, names: Sequence[str], span: Span, most: int) -> pa.Table:
    rows = scope.query("queries/examples", span, names, most=most)
    baskets, spelled = arrow.to_sets(rows["item_ids"]), scope.vocabulary.names
    texts = [name for ids in baskets.to_lists() for name in sorted(spelled[i] for i in ids)]
    items = arrow.lists(baskets, arrow.strings(texts)).cast(ITEMS)
    held = [name for name in ("id", "time", "attributes") if rows[name].null_count < len(rows)]
    return rows.select(["t", *held]).append_column("items", items)


def _literal(text: str) -> str:
    """Text in SQL that is safe to print and to paste: a control character is spelled `chr(n)`."""
    parts = ["'"]
    for letter in text:
        plain = display.printable(letter) == letter
        parts.append(letter.replace("'", "''") if plain else f"' || chr({ord(letter)}) || '")
    return "".join(parts) + "'"


def _list(texts: Sequence[str]) -> str:
    return f"[{', '.join(map(_literal, texts))}]"


def _counting_sql(scope: Scope, names: Sequence[str], span: Span) -> str:
    conditions = ["NOT set_aside"]
    if span.since is None or span.end < scope.stream.t:
        conditions.append(f"t BETWEEN {span.after + 1} AND {span.end}")
    for test, instant in ((">=", span.since), ("<", span.until)):
        if instant is not None:
            # The store's clock repeats an hour when it goes back.
            conditions.append(f"time_utc {test} '{periods.to_local(instant, periods.zone('UTC'))}'")
    for column, wanted in scope.question.for_.items():
        conditions.append(f"list_contains({_list(wanted)}, attributes[{_literal(column)}])")
    conditions.append(f"list_has_all(items, {_list(names)})")
    return f"SELECT count(*) FROM baskets WHERE {' AND '.join(conditions)}"


def _stored_sql(scope: Scope, names: Sequence[str]) -> str:
    where = f"monitor = {_literal(scope.monitor.name)} AND items = {_list(names)}"
    if taken := stored.snapshot_taken(scope):
        return f"SELECT count FROM itemset_snapshots WHERE {where} AND t = {taken.position}"
    return f"SELECT count FROM frequent_itemsets WHERE {where}"
