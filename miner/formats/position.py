"""How far a load has read a file or a pipe, and what is needed to know that file again."""

from __future__ import annotations

from dataclasses import dataclass, field, fields
from typing import Any


@dataclass(frozen=True)
class Position:
    """It is stored as a JSON object with these keys. Bytes are those of the text as UTF-8."""

    #: The load has read up to here, and this is the digest of all before. None before any line.
    bytes: int = 0
    digest: str | None = None
    lines: int = 0
    baskets: int = 0
    #: The parser's state.
    form: dict[str, Any] = field(default_factory=dict)
    #: The load that this one goes on from, or 0 if it began at the top. None if not recorded.
    after: int | None = None
    #: Whether it began at the top on purpose, though the store may have held those bytes.
    repeats: bool = False
    #: The length and digest of each half copy, under another name, that this load has replaced.
    halves: list[list[Any]] = field(default_factory=list)
    #: The file's inode, size and times, by which an untouched file is known unopened.
    stamp: str | None = None
    #: Of tables that are sorted together, how far they are delivered, until all of them are.
    stage: dict[str, Any] | None = None
    #: Of a followed file: its inode, the log that it is or was, a digest of its first bytes, and
    #: the time up to which that log's rotated files predate the following.
    file: int | None = None
    family: str | None = None
    head: str | None = None
    since: int | None = None

    @staticmethod
    def of(stored: dict[str, Any]) -> Position:
        """That of any other kind of source has no digest, and so matches no file."""
        return Position(**{k: v for k, v in stored.items() if k in _KEYS and v is not None})

    def stored(self) -> dict[str, Any]:
        return {key: value for key, value in vars(self).items() if value not in (None, [])}


_KEYS = {one.name for one in fields(Position)}
