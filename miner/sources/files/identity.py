"""Finds how much of a file the store already holds. Files are told apart by their content."""

import time
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from miner.core.batch import LoadProgress
from miner.core.load import Load
from miner.errors import InputError
from miner.formats.context import Context
from miner.formats.cursor import Cursor, line_start
from miner.sources import streams

LEAST_TO_CONTINUE = 100  # baskets; a shorter likeness between two paths is chance
_CLOCK_TICK = 20_000_000  # nanoseconds within which a second write may leave a file's times alone
_BLOCK_BYTES = 1 << 20


class Place(NamedTuple):
    #: The load whose content the file begins with, if any.
    earlier: Load | None
    #: After that content.
    cursor: Cursor
    #: Whether the file goes on.
    more: bool


def stamp(path: Path) -> str | None:
    """What changes whenever a file does. None for a file so fresh that this might not hold."""
    stat = path.stat()
    if abs(time.time_ns() - stat.st_ctime_ns) < _CLOCK_TICK:
        return None
    return f"{stat.st_ino}:{stat.st_size}:{stat.st_mtime_ns}:{stat.st_ctime_ns}"


class Places:
    def __init__(self, context: Context) -> None:
        self._context = context
        self._stamps = {
            (load.source, load.position.get("stamp")) for load in context.loads if load.finished
        }

    def is_unchanged(self, path: Path) -> bool:
        """Whether the file is loaded and has not been touched since. It is not opened."""
        now = None if self._context.again else stamp(path)
        return now is not None and (str(path.resolve()), now) in self._stamps

    def record(self, advance: LoadProgress) -> None:
        """Takes note of what this command has read."""
        loads = self._context.loads
        load = Load(advance.load, advance.source, advance.shape, advance.position, advance.finished)
        index = next((i for i in reversed(range(len(loads))) if loads[i].id <= load.id), -1)
        if index >= 0 and loads[index].id == load.id:
            loads[index] = replace(load, baskets=loads[index].baskets)
        else:
            loads.insert(index + 1, load)

    def load_for(self, place: Place) -> int:
        """An unfinished load goes on; what follows a finished one is a new load."""
        earlier = place.earlier
        return earlier.id if earlier and not earlier.finished else self._context.new_load()

    def start(self, path: Path) -> Place:
        return Place(None, Cursor(0, str(path.resolve()), self._context), True)

    def find(self, path: Path, *, text: bool = True) -> Place:
        """The furthest place that a load has reached. Only `text` goes on from a place."""
        again, place = self._context.again, self.start(path)
        source, matched = place.cursor.source, set()
        for match in self.matches(path, text=text):
            load = match.earlier
            assert load
            matched.add(load.id)
            related = load.source == source or load.position["baskets"] >= LEAST_TO_CONTINUE
            if not match.more or (related and text):
                place = match
        if again:
            place = self._interrupted(path, text)
        latest = next((load for load in self._context.loads[::-1] if load.source == source), None)
        if latest and not (latest.finished or latest.position.get("followed")):  # noqa: SIM102
            if latest.id not in matched and "digest" in latest.position and not again:
                raise InputError(
                    f"{path} was partly loaded, and that part has changed since; put it back, or "
                    "add --again to load the whole file on top of that part"
                )
        return place

    def _interrupted(self, path: Path, text: bool) -> Place:
        """With `again` a file is read from the top, unless its last load is unfinished."""
        matches = self.matches(path, text=text)
        last = max(matches, key=lambda match: match.cursor.amends or 0, default=None)
        return last if last and last.earlier and not last.earlier.finished else self.start(path)

    def matches(self, path: Path, *, text: bool = True) -> Iterator[Place]:
        """A place for each load whose content the file begins with, from short to long."""
        loads = [load for load in self._context.loads if load.position.get("digest")]
        if not loads:
            return
        cursor, block, at = self.start(path).cursor, b"", 0
        encoding = self._context.inputs.encoding if text else None
        with streams.open_bytes(path, encoding, growing=True) as stream:
            for load in sorted(loads, key=lambda load: load.position["bytes"]):
                position = load.position
                while cursor.offset < position["bytes"] or at == len(block):
                    if at == len(block):
                        cursor.open_line = _open_line(cursor.open_line, block, at)
                        block, at = stream.read(_BLOCK_BYTES), 0
                        if not block:
                            break
                    step = min(position["bytes"] - cursor.offset, len(block) - at)
                    cursor.digest.update(memoryview(block)[at : at + step])
                    cursor.offset, at = cursor.offset + step, at + step
                if cursor.offset < position["bytes"]:
                    return
                if cursor.digest.hexdigest() == position["digest"]:
                    found = cursor.copy()
                    found.lines, found.baskets = position["lines"], position["baskets"]
                    found.open_line = _open_line(cursor.open_line, block, at)
                    found.amends = load.id
                    yield Place(load, found, bool(block))


def _open_line(before: bytes, block: bytes, at: int) -> bytes:
    """The text between the last line end and `at`, where `before` is that of the block's start."""
    start = line_start(block, at)
    return block[start:at] if start else before + block[:at]
