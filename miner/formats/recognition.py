"""Tells the shape of a text from its first bytes, its name and the input options."""

from __future__ import annotations

import codecs
from typing import TYPE_CHECKING, Any

from miner.formats.form import Form
from miner.formats.lines import Lines, find_separator

if TYPE_CHECKING:
    from miner.sources.context import Context

HEAD_BYTES = 1 << 18


def recognise(
    head: bytes, name: str, context: Context, saved: dict[str, Any] | None = None
) -> Form:
    separator = (saved or {}).get("separator") or context.inputs.separator
    start = len(codecs.BOM_UTF8) * head.startswith(codecs.BOM_UTF8)
    return Lines(separator or find_separator(head[start:], name), start)
