"""Which loads a file begins with. Files are told apart by their content, not their names."""

import time
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import xxhash

from miner.formats.cursor import open_line
from miner.formats.parser import LONGEST_LINE
from miner.sources import streams
from miner.sources.files.ledger import Entry

#: A followed file's position has a digest of this many first bytes, once there are as many.
SAMPLE_BYTES = 4096
_CLOCK_TICK = 20_000_000  # nanoseconds within which a second write may leave a file's times alone
_BLOCK_BYTES = 1 << 20


class Prefix(NamedTuple):
    """The start of a file, which is all that a load has read."""

    entry: Entry
    digest: Any
    #: What it has after its last line end.
    open_line: bytes
    #: The file's next byte, if it goes on.
    following: bytes

    @property
    def cuts_a_row(self) -> bool:
        """One that is too long is a bad row wherever it ends."""
        return 0 < len(self.open_line) <= LONGEST_LINE and self.following not in (b"", b"\r", b"\n")


def stamp(path: Path) -> str | None:
    """What changes whenever a file does. None for a file so fresh that this might not hold."""
    stat = path.stat()
    if abs(time.time_ns() - stat.st_ctime_ns) < _CLOCK_TICK:
        return None
    return f"{stat.st_ino}:{stat.st_size}:{stat.st_mtime_ns}:{stat.st_ctime_ns}"


def head_digest(head: bytes) -> str | None:
    return xxhash.xxh3_64_hexdigest(head[:SAMPLE_BYTES]) if len(head) >= SAMPLE_BYTES else None


def prefixes(path: Path, encoding: str | None, entries: Iterable[Entry]) -> Iterator[Prefix]:
    """From short to long. Of equally long ones, the latest that was not unloaded comes last."""
    wanted = [entry for entry in entries if entry.position.digest and entry.position.bytes]
    if not wanted:
        return
    wanted.sort(key=lambda entry: (entry.position.bytes, not entry.load.unloaded, entry.id))
    digest, offset, line, block, at = xxhash.xxh3_128(), 0, b"", b"", 0
    encoding = None if encoding and streams.container(path) == streams.PARQUET else encoding
    with streams.open_bytes(path, encoding, growing=True) as stream:
        for entry in wanted:
            end = entry.position.bytes
            while offset < end or at == len(block):
                if at == len(block):
                    line, block, at = open_line(line, block, at), stream.read(_BLOCK_BYTES), 0
                    if not block:
                        break
                step = min(end - offset, len(block) - at)
                digest.update(memoryview(block)[at : at + step])
                offset, at = offset + step, at + step
            if offset < end:
                return
            if digest.hexdigest() == entry.position.digest:
                yield Prefix(entry, digest.copy(), open_line(line, block, at), block[at : at + 1])


def begins_with(path: Path, encoding: str | None, entry: Entry) -> bool:
    return bool(list(prefixes(path, encoding, [entry])))


def replacer_of(path: Path, encoding: str | None, entries: Iterable[Entry]) -> Entry | None:
    """The load that has replaced this file, as a half copy of its own."""
    halves = [
        Entry(entry.load, replace(entry.position, bytes=length, digest=digest))
        for entry in entries
        for length, digest in entry.position.halves
    ]
    return next((p.entry for p in prefixes(path, encoding, halves) if not p.following), None)
