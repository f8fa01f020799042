"""Tells the shape of a text from its first bytes, its name and the input options.

Basket lines are recognised and read without loading any of the code for tables.
"""

from __future__ import annotations

import codecs
import json
import logging
import re
from typing import TYPE_CHECKING, Any

from miner.errors import InputError
from miner.formats.lines import MARKS, Lines, find_separator
from miner.formats.parser import Parser
from miner.formats.table import shapes
from miner.formats.table.shapes import Header

if TYPE_CHECKING:
    from miner.formats.context import Context
    from miner.options.input import Inputs

log = logging.getLogger("miner")
HEAD_BYTES = 1 << 18
_BINARY = {b"PAR1": "Parquet", b"PK\x03\x04": "a workbook or an archive", b"\xfd7zXZ": "xz"}
# What may stand above basket lines: Excel's note of the separator, and `Item 1,Item 2,...`.
_ABOVE_LINES = re.compile(rb'(?i)(sep=.\s*\n)?(("?(item|product)[ _]?\d+"?[\t;,|]){2}.*\n)?')
_TITLE = re.compile(
    rb"(?P<comments>(# .*\n)*)((?P<title>[^\t;,|\r\n]+)[\t;,|]*\r?\n(?P<gap>[\s,;|]*\n)?)?"
)


def recognise(
    head: bytes, name: str, context: Context, saved: dict[str, Any] | None = None
) -> Parser:
    """`saved` is the state of the parser that read the same source up to where it goes on."""
    inputs, saved = context.inputs, saved or {}
    _check_text(head, name)
    start = len(codecs.BOM_UTF8) * head.startswith(codecs.BOM_UTF8)
    body, separator = head[start:], saved.get("separator") or inputs.separator
    told = saved.get("format") or inputs.format
    separator = separator or ("\t" if told == "tsv" else None)
    if told == "jsonl" or (told in (None, "long", "table", "onehot") and _is_json(body, name)):
        from miner.formats.json_lines import JsonLines
        from miner.formats.table.table import Table

        return JsonLines(Table(name, context, saved, ragged=True), start)
    text = body.decode(errors="surrogateescape")
    text = text[: text.rfind("\n") + 1] or text if len(head) >= HEAD_BYTES else text
    if inputs.has_columns or told in ("long", "table", "onehot") or saved.get("format") == "csv":
        header = _told_header(text, name, inputs, separator)
    elif (lines := _as_lines(body, name, separator, saved, start)) and (
        told in ("lines", "spmf") or lines.spmf is not None or lines.start > start + 8
    ):
        lines.spmf = lines.spmf if told != "spmf" else lines.spmf or {}
        return lines
    elif not (found := _found_header(text, name, lines.separator, separator)):
        lines.start += _title_length(head[lines.start :], name, lines.separator)
        return lines
    else:
        header = found
    from miner.formats.table.delimited import Delimited
    from miner.formats.table.table import Table

    try:
        start += len(text[: header.end].encode())
    except UnicodeEncodeError:
        raise _not_utf8(name) from None
    return Delimited(Table(name, context, saved), header.separator, header.names, start)


def _not_utf8(name: str, example: str = "cp1252") -> InputError:
    return InputError(f"{name} is not UTF-8; name its encoding with --encoding, such as {example}")


def _check_text(head: bytes, name: str) -> None:
    for magic, kind in _BINARY.items():
        if head.startswith(magic) and b"\0" in head:
            raise InputError(
                f"{name} is {kind}, which cannot be read this way; give it as a plain file"
            )
    if head[8:12] == b"DUCK":
        raise InputError(f"{name} is a DuckDB file; export the rows to Parquet or CSV")
    if head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) or head[:200].count(0) > 1:
        raise _not_utf8(name, "utf-16")


def _is_json(body: bytes, name: str) -> bool:
    first = body.lstrip()[:1]
    if first not in (b"{", b"["):
        return bool(re.search(r"\.(jsonl|ndjson)\b", name.lower()))
    lines = body.strip().splitlines()
    if re.fullmatch(rb"[\[{]\s*\{?", lines[0]) or re.match(rb"\[\s*[\[{]", lines[0]):
        raise InputError(
            f"{name} is one JSON document; write a row a line instead, as `jq -c '.[]'` does"
        )
    try:
        json.loads(lines[0])
    except (ValueError, RecursionError):
        return bool(re.match(rb'\{\s*"', lines[0]) or re.search(r"\.(nd)?jsonl?\b", name.lower()))
    return True


def _as_lines(
    body: bytes, name: str, separator: str | None, saved: dict[str, Any], start: int
) -> Lines:
    if "spmf" in saved or re.search(rb"(?m)^@(ITEM=|CONVERTED_FROM)", body[:4096]):
        return Lines(" ", start, dict(saved.get("spmf", {})))
    above = _ABOVE_LINES.match(body)
    skipped = above.end() if above else 0
    if (
        above
        and above[2]
        and any(cell in body[skipped:] for cell in re.findall(rb"\w+ ?\d", above[2]))
    ):
        skipped = above.start(2)  # they are items after all
    return Lines(separator or find_separator(body[skipped:], name), start + skipped)


def _title_length(body: bytes, name: str, separator: str | None) -> int:
    """How many bytes above basket lines are comments, or a title that is unlike any basket."""
    found = _TITLE.match(body)
    assert found
    length, title, rest = found.end("comments"), found["title"], body[found.end() :]
    if title and _is_unlike(title, rest, separator):
        is_set_off = found["gap"] and not re.search(rb"\n[\s,;|]*\n", rest.rstrip())
        if is_set_off or not re.search(b"[A-Za-z]", rest):
            length = found.end()
        elif separator != " " and len(title.split()) > 2:
            log.info("%s: its first line is read as a basket; if it is a title, delete it.", name)
    if length:
        log.info("%s: the title is left out; --format lines reads it as a basket.", name)
    return length


def _is_unlike(line: bytes, rest: bytes, separator: str | None) -> bool:
    """Whether a line is a phrase, and none of its names is in the many baskets that follow."""
    words = [word for word in line.split() if re.fullmatch(rb"[A-Za-z]+", word)]
    names = words if separator == " " else [line]
    is_phrase = bool(words) and len(line.split()) > 1
    return is_phrase and rest.count(b"\n") >= 10 and not any(name in rest for name in names)


def _found_header(text: str, name: str, separator: str | None, told: str | None) -> Header | None:
    """The header of a table that was given without options; None of basket lines."""
    if re.match(r"[-\d ]* -1 -2\s", text):
        raise InputError(f"{name} holds SPMF sequences, not baskets; write a basket a line")
    sample = text[:4096]
    marks = [mark for mark in MARKS if mark in sample] or [" "]
    for mark in [told] if told else marks:
        if (header := shapes.find_header(text, mark)) and shapes.is_table(header):
            return header
    header = shapes.find_header(text, separator) if separator else None
    if header and shapes.lacks_header(header):
        raise InputError(
            f"{name} looks like a long table without a header; number its columns, as in "
            "--basket 1 --item 2, or add --format lines if each line is a basket"
        )
    words = re.findall(r"\w+", sample.lower())
    if 2 * (words.count("true") + words.count("false")) > len(words) > 20:
        raise InputError(
            f"{name} looks like a one-hot table, but no row names all of its columns; mend the "
            "header, or add --format lines if each line is a basket"
        )
    return None


def _told_header(text: str, name: str, inputs: Inputs, separator: str | None) -> Header:
    """The header that has the named columns; failing that the likeliest, to say what it lacks."""
    named = inputs.named_columns()
    likeliest = separator or find_separator(text.encode(errors="replace"), name) or ","
    for mark in [separator] if separator else dict.fromkeys(likeliest + MARKS + " "):
        header = shapes.find_header(text, mark, named)
        if header and not all(map(str.isdigit, named)):
            return header
    header = shapes.find_header(text, likeliest)
    if header is None:
        raise InputError(f"{name} has no header; check the file and --separator")
    if named and all(map(str.isdigit, named)):
        numbers = [str(number + 1) for number in range(len(header.names))]
        return header._replace(names=numbers, end=header.end if shapes.is_table(header) else 0)
    return header
