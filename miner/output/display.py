"""Rows as people read them: aligned text for a terminal, HTML for a notebook."""

import html
import math
import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime
from typing import Any

_CONTROLS = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069]")
_SHARES = ("support", "support_before", "confidence", "min_frequency")
_ITEM_LISTS = ("items", "antecedent", "consequent")


def printable(text: str) -> str:
    """With control characters spelled out, so that a user's text cannot steer the terminal."""
    return _CONTROLS.sub(lambda match: ascii(match[0])[1:-1], text)


def item_names(items: Iterable[Any], labels: Mapping[str, str]) -> str:
    """Each item by its label and key, or by its key alone."""
    named = (f"{labels[item]} [{item}]" if item in labels else str(item) for item in items)
    return ", ".join(f'"{name}"' if ", " in name else name for name in named)


def cell(column: str, value: Any, labels: Mapping[str, str]) -> str:
    if value is None:
        return ""
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, float) and math.isfinite(value):
        if column in _SHARES and 0 <= value <= 1:
            return f"{value:.2%}" if value >= 0.001 or not value else f"{100 * value:.2g}%"
        return f"{value:.4g}" if abs(value) < 1000 else f"{value:.2f}"
    if isinstance(value, list):
        if value and isinstance(value[0], tuple):
            return ", ".join(f"{key}={entry}" for key, entry in value)
        return item_names(value, labels) if column in _ITEM_LISTS else item_names(value, {})
    return str(value.replace(microsecond=0) if isinstance(value, datetime) else value)


def _grid(
    columns: Sequence[str], rows: Sequence[Mapping[str, Any]], labels: Mapping[str, str]
) -> tuple[list[list[str]], list[bool]]:
    """The header and the cells, and which columns hold numbers."""
    cells = [[cell(column, row[column], labels) for column in columns] for row in rows]
    numeric = [any(type(row[column]) in (int, float) for row in rows[:50]) for column in columns]
    return [list(columns), *cells], numeric


def _width(text: str) -> int:
    if text.isascii():
        return len(text)
    letters = (letter for letter in text if not unicodedata.combining(letter))
    return sum(1 + (unicodedata.east_asian_width(letter) in "WF") for letter in letters)


def as_text(
    columns: Sequence[str], rows: Sequence[Mapping[str, Any]], labels: Mapping[str, str]
) -> str:
    grid, numeric = _grid(columns, rows, labels)
    grid = [[printable(text) for text in line] for line in grid]
    widths = [min(max(map(_width, column)), 80) for column in zip(*grid, strict=True)]
    grid.insert(1, ["-" * width for width in widths])
    lines = []
    for line in grid:
        padded = []
        for text, width, right in zip(line, widths, numeric, strict=True):
            padding = " " * (width - _width(text))
            padded.append(padding + text if right else text + padding)
        lines.append("  ".join(padded).rstrip())
    return "\n".join(lines)


def as_html(
    columns: Sequence[str], rows: Sequence[Mapping[str, Any]], labels: Mapping[str, str]
) -> str:
    grid, numeric = _grid(columns, rows, labels)
    lines = []
    for index, line in enumerate(grid):
        tag = "td" if index else "th"
        cells = (
            f'<{tag} style="text-align:{"right" if right else "left"}">{html.escape(text)}</{tag}>'
            for text, right in zip(line, numeric, strict=True)
        )
        lines.append(f"<tr>{''.join(cells)}</tr>")
    return f"<table>{''.join(lines)}</table>"
