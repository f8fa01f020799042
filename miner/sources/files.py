"""Reads files, each once: what an earlier load has consumed is passed over."""

from __future__ import annotations

import logging
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import xxhash

from miner.batch import Delivery
from miner.errors import InputError
from miner.formats.lines import Lines
from miner.sources import streams
from miner.sources.context import Context
from miner.sources.cursor import Cursor
from miner.store.loads import Load

log = logging.getLogger("miner")
_LEAST_TO_CONTINUE = 100  # baskets; a shorter likeness between two paths is chance


def read(paths: Sequence[Path], context: Context) -> Iterator[Delivery]:
    known = {load.id: load for load in context.loads if "digest" in load.position}
    total, done = sum(path.stat().st_size for path in paths) or 1, 0
    for path in paths:
        size = path.stat().st_size
        for delivery in _read_file(path, list(known.values()), context):
            mark = delivery.marks[0]
            known[mark.load] = Load(mark.load, mark.source, None, mark.position, mark.finished)
            yield replace(delivery, progress=(done + min(mark.position["bytes"], size)) / total)
        done += size


def _read_file(path: Path, known: list[Load], context: Context) -> Iterator[Delivery]:
    inputs, source = context.inputs, str(path.resolve())
    earlier, cursor = _find_place(path, source, known, context)
    with streams.open_bytes(path, inputs.encoding) as stream:
        head = stream.read(1 << 20)
    separator = earlier.position["separator"] if earlier else inputs.separator
    form = Lines.recognise(head, separator)
    with streams.open_bytes(path, inputs.encoding) as stream:
        left = cursor.offset
        while left:
            left -= len(stream.read(min(left, 1 << 24)))
        for chunk, last in streams.whole_lines(stream):
            if (
                earlier
                and earlier.finished
                and not chunk
                and cursor.offset == earlier.position["bytes"]
            ):
                log.info("%s is already loaded; --again loads it all the same.", path)
                return
            yield from cursor.deliver(form, chunk, last=last)


def _find_place(
    path: Path, source: str, known: list[Load], context: Context
) -> tuple[Load | None, Cursor]:
    """The load that the file goes on from, if any, and the place after what that consumed."""
    latest = next((load for load in reversed(known) if load.source == source), None)
    candidates = [load for load in known if not (context.again and load.finished)]
    earlier, cursor = None, Cursor(0, source, context.inputs.skip_bad_rows)
    digest, offset, tail, latest_matches = xxhash.xxh3_128(), 0, b"", False
    with streams.open_bytes(path, context.inputs.encoding) as stream:
        ahead = stream.read(1)
        for load in sorted(candidates, key=lambda load: load.position["bytes"]):
            while ahead and offset < load.position["bytes"]:
                part = ahead + stream.read(min(load.position["bytes"] - offset, 1 << 24) - 1)
                digest.update(part)
                offset, ahead = offset + len(part), stream.read(1)
                end = max(part.rfind(b"\n"), part.rfind(b"\r")) + 1
                tail = part[end:] if end else tail + part
            if digest.hexdigest() != load.position["digest"]:
                continue
            latest_matches |= load is latest
            if load.source == source or not ahead or load.position["baskets"] >= _LEAST_TO_CONTINUE:
                earlier, cursor.digest, cursor.open_line = load, digest.copy(), tail
    if latest and not latest.finished and not latest_matches and not context.again:
        raise InputError(
            f"{path} was partly loaded, and that part has changed since; put it back, or add "
            "--again to load the whole file on top of that part"
        )
    cursor.load = earlier.id if earlier and not earlier.finished else context.new_load()
    if earlier:
        place = earlier.position
        cursor.offset, cursor.lines, cursor.baskets = (
            place["bytes"],
            place["lines"],
            place["baskets"],
        )
        cursor.amends = earlier.id
    return earlier, cursor
