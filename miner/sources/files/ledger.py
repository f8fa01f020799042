"""The store's loads with their positions, kept up to date with what the command reads."""

from __future__ import annotations

import bisect
import shlex
from collections.abc import Collection, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from miner.core.batch import LoadProgress
from miner.core.load import Load
from miner.formats.position import Position
from miner.sources.files.names import spelled

LEAST_TO_CONTINUE = 100  # baskets; a shorter likeness between two files may be chance


class Entry(NamedTuple):
    load: Load
    position: Position

    @property
    def id(self) -> int:
        return self.load.id

    @property
    def is_long(self) -> bool:
        return self.position.baskets >= LEAST_TO_CONTINUE

    @property
    def is_followed(self) -> bool:
        return self.position.family is not None

    @property
    def stage(self) -> int | None:
        """The first load of the tables that this one was sorted with, if they are unfinished."""
        return self.position.stage["first"] if self.position.stage else None


class Ledger:
    def __init__(self, loads: list[Load]) -> None:
        """`loads` is the context's list, which is changed in place."""
        self._loads = loads
        self._entries = {load.id: Entry(load, Position.of(load.position)) for load in loads}
        #: The loads that later bytes of their file have shown to be wrong.
        self.misread: set[int] = set()

    @property
    def entries(self) -> list[Entry]:
        """Oldest first."""
        return [self._entries[load.id] for load in self._loads]

    @property
    def followed(self) -> list[Entry]:
        return [entry for entry in self.entries if entry.is_followed]

    def get(self, load: int | None) -> Entry | None:
        return self._entries.get(load or 0)

    def latest_of(self, source: str) -> Entry | None:
        return self.get(next((one.id for one in reversed(self._loads) if one.source == source), 0))

    def record(self, advance: LoadProgress) -> None:
        known = self.get(advance.load)
        load = replace(
            known.load if known else Load(advance.load, advance.source, origin=advance.origin),
            source=advance.source,
            position=advance.position,
            finished=advance.finished,
        )
        index = bisect.bisect_left(self._loads, load.id, key=lambda one: one.id)
        self._loads[index : index + bool(known)] = [load]
        self._entries[load.id] = Entry(load, Position.of(load.position))

    def forget(self, loads: Collection[int]) -> None:
        if loads:
            self._loads[:] = [load for load in self._loads if load.id not in loads]
            self._entries = {load.id: self._entries[load.id] for load in self._loads}

    def chain(self, entry: Entry | None) -> list[Entry]:
        """The loads that tile a file from its top to where this one ends."""
        chain = []
        while entry:
            chain.append(entry)
            entry = self._before(entry)
        return chain[::-1]

    def _before(self, entry: Entry) -> Entry | None:
        origin = entry.load.origin
        if entry.position.after is not None or origin is None:
            return self.get(entry.position.after)
        earlier = (
            one
            for one in reversed(self.entries)
            if origin in (one.id, one.load.origin)
            and one.id < entry.id
            and one.position.bytes <= entry.position.bytes
        )
        return next(earlier, None)

    def last_reader(self, entry: Entry) -> Entry:
        """The load that read the last bytes before this one's end: itself, unless it read none."""
        return next(one for one in self.chain(entry) if one.position.bytes >= entry.position.bytes)

    def going_on_from(self, load: int) -> list[Entry]:
        return [entry for entry in self._entries.values() if entry.position.after == load]

    def stage(self, first: int) -> list[Entry]:
        return [entry for entry in self.entries if entry.stage == first]


def command(verb: str, store: Path | None, words: Sequence[object]) -> str:
    """A command line for a message to advise."""
    return f"`{shlex.join(['miner', verb, spelled(store or 'DB'), *map(str, words)])}`"
