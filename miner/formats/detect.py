"""Tells the shape of a text from its first bytes, its name and the input options.

Basket lines are recognised and read without loading any of the code for tables.
"""

from __future__ import annotations

import codecs
import json
import logging
import re
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from miner.errors import InputError
from miner.formats.head import Head
from miner.formats.lines import MARKS, Lines, departs, find_separator, sample
from miner.formats.parser import Parser
from miner.formats.remembered import Remembered
from miner.formats.screen import is_utf8
from miner.formats.table import shapes
from miner.formats.table.shapes import Header

if TYPE_CHECKING:
    from miner.formats.context import Context
    from miner.options.input import Inputs

log = logging.getLogger("miner")
_SAMPLE_LINES = 200
_FEW_LINES = 10  # so many may be bad rows, even if they are all that there is
_FEW_DEPARTURES = 2  # lines with another separator
_UTF16 = re.compile(rb"(\xff\xfe|[^\0]\0)([^\0]\0){3}|(\xfe\xff|\0[^\0])(\0[^\0]){3}")
_BINARY = {b"PAR1": "Parquet", b"PK\x03\x04": "a workbook or an archive"}
# What may stand above basket lines: Excel's note of the separator, and `Item 1,Item 2,...`.
_ABOVE_LINES = re.compile(rb'(?i)(sep=.\s*\n)?(("?(item|product)[ _]?\d+"?[\t;,|]){2}.*\n)?')
_TITLE = re.compile(
    rb"(?P<comments>(# .*\n)*)((?P<title>[^\t;,|\r\n]+)[\t;,|]*\r?\n(?P<gap>[\s,;|]*\n)?)?"
)


def recognise(
    head: Head | bytes, name: str, context: Context, saved: dict[str, Any] | None = None
) -> Parser:
    """`saved` is the state of the parser that read the same source up to where it goes on."""
    head = head if isinstance(head, Head) else Head(head)
    if not saved:
        _check_text(head.text, name, context.inputs.encoding)
    parser = _parser(head.text, name, context, saved or {})
    parser.start = head.offset(parser.start)
    return parser


def contradiction(
    parser: Lines, head: bytes, name: str, context: Context, *, is_live: bool
) -> Parser | None:
    """The parser that a longer head asks for, where it shows basket lines to be a wrong guess.

    In a live source whose bad rows are skipped, a few lines overturn nothing: `parser` is told
    that they are bad.
    """
    skips, parser.foreign = is_live and context.inputs.skip_bad_rows, None
    try:
        guess = _parser(head, name, context, {}, notes=False)
    except InputError:
        if skips:
            return None
        raise
    if not isinstance(guess, Lines) or (guess.spmf is not None and head.startswith(b"@")):
        return guess if parser.spmf is None else None
    if not (parser.separator and guess.separator) or guess.separator == parser.separator:
        return None
    if skips and guess.is_guessed:
        lines = sample(head)
        against = sum(departs(line, parser.separator, guess.separator) for line in lines)
        if against <= max(len(lines) / 2, _FEW_DEPARTURES):
            parser.foreign = guess.separator if guess.separator in MARKS else None
            return None
    return guess


def _parser(
    head: bytes, name: str, context: Context, saved: dict[str, Any], *, notes: bool = True
) -> Parser:
    inputs = context.inputs
    start = len(codecs.BOM_UTF8) * head.startswith(codecs.BOM_UTF8)
    body, separator = head[start:], saved.get("separator") or inputs.separator
    told = saved.get("format") or inputs.format
    separator = separator or ("\t" if told == "tsv" else None)
    if told == "jsonl" or (told in (None, "long", "table", "onehot") and _is_json(body, name)):
        from miner.formats.json_lines import JsonLines
        from miner.formats.table.table import Table

        return JsonLines(Table(name, context, saved, ragged=True), start)
    text, store = body.decode(errors="surrogateescape"), Remembered(context)
    if inputs.has_columns or told in ("long", "table", "onehot") or saved.get("format") == "csv":
        header = _told_header(text, name, inputs, separator, store)
    else:
        lines = _as_lines(body, separator, saved, start)
        lines.spmf = lines.spmf if told != "spmf" else lines.spmf or {}
        lines.is_guessed = saved.get("guessed", False) if saved else not (told or separator)
        is_plain = told in ("lines", "spmf") or lines.spmf is not None or lines.start > start + 8
        if is_plain or not (found := _found_header(text, name, separator, store)):
            lines.separator = lines.separator or store.separator_of(head[lines.start :], name)
            if not is_plain:
                store.check_lines(text, name, lines.separator)
                lines.start += _title_length(head[lines.start :], name, lines.separator, notes)
            return lines
        header = found
    from miner.formats.table.delimited import Delimited
    from miner.formats.table.table import Table

    if re.search("[\udc80-\udcff]", "".join(header.names)):
        raise _not_utf8(name)
    start += len(text[: header.end].encode(errors="surrogateescape"))
    is_eager = context.follow and inputs.skip_bad_rows
    return Delimited(Table(name, context, saved), header, start, is_eager=is_eager)


def _not_utf8(name: str, example: str = "cp1252", encoding: str | None = None) -> InputError:
    return InputError(
        f"{name} is not {encoding or 'UTF-8'}; name its encoding with --encoding, such as {example}"
    )


def _check_text(head: bytes, name: str, encoding: str | None) -> None:
    """Refuses what is not text as a whole. A few lines that are not are bad rows."""
    for magic, kind in _BINARY.items():
        if head.startswith(magic) and b"\0" in head:
            raise InputError(
                f"{name} is {kind}, which cannot be read this way; give it as a plain file"
            )
    if head[8:12] == b"DUCK":
        raise InputError(f"{name} is a DuckDB file; export the rows to Parquet or CSV")
    is_marked = head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    wide_ends = max(head.count(b"\n\0"), head.count(b"\0\n"))
    if _UTF16.match(head) or (is_marked and 2 * wide_ends > head.count(b"\n")):
        raise _not_utf8(name, "utf-16", encoding)
    if not is_utf8(head):
        lines = head.splitlines()[:_SAMPLE_LINES]
        if sum(not is_utf8(line) for line in lines) > max(len(lines) / 2, _FEW_LINES):
            raise _not_utf8(name, encoding=encoding)


def _is_json(body: bytes, name: str) -> bool:
    """By most of the first lines, as any one may be a bad row; or else by the first."""
    lines = [line.rstrip() for line in body.strip().splitlines()[:_SAMPLE_LINES] if line.strip()]
    rows = [_is_json_row(line) for line in lines]
    if 2 * sum(rows) > len(rows):
        return True
    if not lines or not lines[0].startswith((b"{", b"[")):
        return bool(re.search(r"\.(jsonl|ndjson)\b", name.lower()))
    if re.fullmatch(rb"[\[{]\s*\{?", lines[0]) or re.match(rb"\[\s*[\[{]", lines[0]):
        if any(rows[1:-2]):
            return True
        raise InputError(
            f"{name} is one JSON document; write a row a line instead, as `jq -c '.[]'` does"
        )
    is_named = re.search(r"\.(nd)?jsonl?\b", name.lower())
    return bool(rows[0] or is_named or re.match(rb'\{\s*"', lines[0]))


def _is_json_row(line: bytes) -> bool:
    """An object, or an array of names."""
    if line.startswith((b"{", b"[")) and not re.match(rb"\[\s*[\[{]", line):
        with suppress(ValueError, RecursionError):
            json.loads(line)
            return True
    return False


def _as_lines(body: bytes, separator: str | None, saved: dict[str, Any], start: int) -> Lines:
    is_declared = not saved and re.search(rb"(?m)^@(ITEM=|CONVERTED_FROM)", body[:4096])
    if is_declared or "spmf" in saved:
        return Lines(" ", start, dict(saved.get("spmf", {})))
    above = _ABOVE_LINES.match(body)
    skipped = above.end() if above else 0
    if (
        above
        and above[2]
        and any(cell in body[skipped:] for cell in re.findall(rb"\w+ ?\d", above[2]))
    ):
        skipped = above.start(2)  # they are items after all
    return Lines(separator, start + skipped)


def _title_length(body: bytes, name: str, separator: str | None, notes: bool) -> int:
    """How many bytes above basket lines are comments, or a title that is unlike any basket."""
    found = _TITLE.match(body)
    assert found
    length, title, rest = found.end("comments"), found["title"], body[found.end() :]
    if title and _is_unlike(title, rest, separator):
        is_set_off = found["gap"] and not re.search(rb"\n[\s,;|]*\n", rest.rstrip())
        if is_set_off or not re.search(b"[A-Za-z]", rest):
            length = found.end()
        elif notes and separator != " " and len(title.split()) > 2:
            log.info("%s: its first line is read as a basket; if it is a title, delete it.", name)
    if notes and length:
        log.info("%s: the title is left out; --format lines reads it as a basket.", name)
    return length


def _is_unlike(line: bytes, rest: bytes, separator: str | None) -> bool:
    """Whether a line is a phrase, and none of its names is in the many baskets that follow."""
    words = [word for word in line.split() if re.fullmatch(rb"[A-Za-z]+", word)]
    names = words if separator == " " else [line]
    is_phrase = bool(words) and len(line.split()) > 1
    return is_phrase and rest.count(b"\n") >= 10 and not any(name in rest for name in names)


def _found_header(text: str, name: str, told: str | None, store: Remembered) -> Header | None:
    """The header of a table that was given without options; None of basket lines."""
    if re.match(r"[-\d ]* -1 -2\s", text):
        raise InputError(f"{name} holds SPMF sequences, not baskets; write a basket a line")
    start = text[:4096]
    marks = told or "".join(mark for mark in MARKS if mark in start) or " "
    if header := store.header_of(text, marks):
        return header
    for mark in marks:
        if (header := shapes.find_header(text, mark)) and shapes.is_table(header):
            return header
    separator = told or find_separator(text.encode(errors="surrogateescape"), name)
    is_usual = store.is_lines and separator == store.separator
    header = shapes.find_header(text, separator) if separator and not is_usual else None
    if header and shapes.lacks_header(header):
        raise InputError(
            f"{name} looks like a long table without a header; number its columns, as in "
            "--basket 1 --item 2, or add --format lines if each line is a basket"
        )
    words = re.findall(r"\w+", start.lower())
    if 2 * (words.count("true") + words.count("false")) > len(words) > 20:
        raise InputError(
            f"{name} looks like a one-hot table, but no row names all of its columns; mend the "
            "header, or add --format lines if each line is a basket"
        )
    return None


def _told_header(
    text: str, name: str, inputs: Inputs, separator: str | None, store: Remembered
) -> Header:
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
        if shapes.is_table(header) or store.has_had(header.names):
            return header._replace(names=numbers, renamed=header.names)
        return header._replace(names=numbers, end=0)
    return header
