"""Answers in the shapes that other libraries take."""

from typing import Any

import numpy as np
import pyarrow as pa

from miner.errors import UsageError


def to_mlxtend(table: pa.Table) -> Any:
    """The pandas frame that mlxtend's `fpgrowth`, or its `association_rules`, would return."""
    columns = set(table.column_names)
    if {"antecedent", "consequent", "support", "confidence", "lift", "conviction"} <= columns:
        return _rules(table)
    if not {"items", "support"} <= columns:
        raise UsageError("only itemsets and rules have a form in mlxtend; use to_pandas()")
    return _frame(table, "support").assign(itemsets=_frozen(table["items"]))


def _frame(table: pa.Table, *columns: str) -> Any:
    """With the column that tells groups apart, if there is one."""
    return table.select([c for c in ("group", *columns) if c in table.column_names]).to_pandas()


def _frozen(column: pa.ChunkedArray) -> np.ndarray:
    return np.array([frozenset(items) for items in column.to_pylist()], object)


def _rules(table: pa.Table) -> Any:
    frame = _frame(table, "support", "confidence", "lift", "leverage", "conviction")
    frame.insert(0, "antecedents", _frozen(table["antecedent"]))
    frame.insert(1, "consequents", _frozen(table["consequent"]))
    frame.insert(2, "antecedent support", frame["support"] / frame["confidence"])
    frame.insert(3, "consequent support", frame["confidence"] / frame["lift"])
    return frame.fillna({"conviction": np.inf})
