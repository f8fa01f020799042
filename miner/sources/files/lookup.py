"""From a path to the loads that read it, and from a load to its file."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import xxhash

from miner.core.load import Load
from miner.errors import InputError
from miner.formats.position import Position
from miner.sources import streams
from miner.sources.files import content
from miner.sources.files.content import Prefix
from miner.sources.files.ledger import Entry, Ledger
from miner.sources.files.names import path_of, source_of


def loads_of(path: str | os.PathLike[str], loads: Sequence[Load]) -> list[int]:
    """The loads that brought what the path last held, oldest first, less the unloaded ones.

    Those are its latest load, the ones that this goes on from, and repeats of the same content.
    The file may be gone, or may have been loaded under another name.
    """
    path, ledger = Path(path).expanduser(), Ledger(sorted(loads, key=lambda load: load.id))
    source, prefixes = source_of(path), _prefixes(path, ledger)
    whole = [prefix.entry for prefix in prefixes if not prefix.following]
    own = [prefix.entry for prefix in prefixes if prefix.entry.load.source == source]
    if latest := ledger.latest_of(source):
        ends = whole + own if whole or latest in own else [latest]
    else:
        ends = whole or [prefix.entry for prefix in prefixes if prefix.entry.is_long][-1:]
    digests = {entry.position.digest for entry in ends} - {None}
    ends += [entry for entry in ledger.entries if entry.position.digest in digests]
    return sorted({one.id for end in ends for one in ledger.chain(end) if not one.load.unloaded})


def unchanged_file(load: Load, encoding: str | None) -> Path | None:
    """The load's file, if it still begins with what the load read."""
    path, entry = path_of(load.source), Entry(load, Position.of(load.position))
    if not (path.is_absolute() and path.is_file()):
        return None
    try:
        is_unread = entry.is_followed and not entry.position.bytes
        return path if is_unread or content.begins_with(path, encoding, entry) else None
    except InputError:
        return None


def position_when_unloaded(load: Load) -> dict[str, Any]:
    """That of the whole file, so that the rest of one that was only partly loaded is not read."""
    position, encoding = Position.of(load.position), load.options.get("encoding")
    is_partial = not (load.finished or position.stage or position.family)
    if is_partial and (path := unchanged_file(load, encoding)):
        digest, size, lines = xxhash.xxh3_128(), 0, 0
        with streams.open_bytes(path, encoding) as stream:
            for chunk, _ in streams.whole_lines(stream, *streams.CHUNK_BYTES):
                digest.update(chunk)
                size, lines = size + len(chunk), lines + chunk.count(b"\n")
        whole = replace(position, bytes=size, digest=digest.hexdigest(), lines=lines)
        return whole.stored()
    return load.position


def _prefixes(path: Path, ledger: Ledger) -> list[Prefix]:
    """Each load is compared in the encoding that it was read in."""
    found: list[Prefix] = []
    for encoding in {entry.load.options.get("encoding") for entry in ledger.entries}:
        alike = [one for one in ledger.entries if one.load.options.get("encoding") == encoding]
        try:
            found += content.prefixes(path, encoding, alike) if path.is_file() else []
        except InputError:
            continue
    return sorted(found, key=lambda prefix: prefix.entry.position.bytes)
