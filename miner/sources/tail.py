"""Reads one followed file as it grows."""

from __future__ import annotations

import os
import time
from collections.abc import Iterator
from typing import IO

from miner.batch import Batch, Delivery, Mark
from miner.formats.lines import Lines
from miner.sets import Sets
from miner.sources import lineage, live, streams
from miner.sources.context import Context
from miner.sources.places import Place
from miner.sources.rotation import Found

_OVERLAP = 1024  # bytes that are read again, to notice a file that was truncated and has regrown


class Tail:
    """Holds the file open, so that it can be drained after it is renamed or deleted."""

    def __init__(
        self, file: IO[bytes], found: Found, place: Place, head: bytes, context: Context
    ) -> None:
        self._file, self._context, self.found = file, context, found
        self.cursor, self._earlier = place.cursor, place.earlier
        self._position = place.earlier.position if place.earlier else {}
        self._head = head[: self.cursor.offset]
        self.shaper = live.Shaper(str(found.path), context, self._position.get("form"), self._head)
        self._recode = live.recoder(context.inputs.encoding)
        # The cursor counts bytes of UTF-8, so other encodings are read again up to its place.
        self._skip = 0 if self._recode is bytes else self.cursor.offset
        self._at = self.cursor.offset - self._skip
        self._overlap = os.pread(
            file.fileno(), min(self._at, _OVERLAP), max(self._at - _OVERLAP, 0)
        )
        self._seen: tuple[int, int] | None = None
        self.is_truncated = False
        self.active_at = time.monotonic()

    def close(self) -> None:
        self._file.close()

    @property
    def status(self) -> os.stat_result:
        return os.fstat(self._file.fileno())

    @property
    def separator(self) -> str | None:
        return self.shaper.form.separator if isinstance(self.shaper.form, Lines) else None

    def claim(self, since: int) -> Iterator[Delivery]:
        """Records whose load this is before it is read, so that a restart finds the file again."""
        identity = {"file": self.found.inode, "family": str(self.found.family)}
        head = lineage.head_digest(self._head)
        self.cursor.extra = identity | {"followed": True, "since": since, "head": head}
        is_same_load = self._earlier is not None and self._earlier.id == self.cursor.load
        if not (is_same_load and identity.items() <= self._position.items()):
            self._position = self._position | self.cursor.extra
            mark = Mark(self.cursor.load, self.cursor.source, self._position)
            yield Delivery(Batch(Sets.of()), [mark])

    def drain(self) -> Iterator[Delivery]:
        """Delivers the whole lines that the file holds by now."""
        status = self.status
        if self._seen == (status.st_size, status.st_mtime_ns):
            return
        self._seen, self.active_at = (status.st_size, status.st_mtime_ns), time.monotonic()
        while True:
            known, wanted = len(self._overlap), min(status.st_size - self._at, live.MOST_BYTES)
            data = os.pread(self._file.fileno(), known + max(wanted, 0), self._at - known)
            self.is_truncated = not data.startswith(self._overlap)
            if self.is_truncated or len(data) == known:
                return
            self._at, self._overlap = self._at + len(data) - known, data[-_OVERLAP:]
            chunk = self._recode(data[known:])
            chunk, self._skip = chunk[self._skip :], max(self._skip - len(chunk), 0)
            yield from self._deliver(chunk)

    def unpack(self) -> Iterator[Delivery]:
        """Delivers the rest of a file that was compressed after its rotation."""
        path, encoding = self.found.path, self._context.inputs.encoding
        with streams.open_bytes(path, encoding, self.cursor.offset) as stream:
            for chunk, _ in streams.whole_lines(stream):
                yield from self._deliver(chunk)

    def finish(self) -> Iterator[Delivery]:
        """No more will come, so a last line without a line end is whole."""
        earlier = self._earlier
        is_done = earlier and earlier.finished and earlier.position is self._position
        if self.cursor.held or not (is_done and self.cursor.offset == self._position["bytes"]):
            yield from self.shaper.deliver(self.cursor, b"", last=True)

    def _deliver(self, chunk: bytes) -> Iterator[Delivery]:
        if len(self._head) < lineage.SAMPLE_BYTES:
            self._head += chunk[: lineage.SAMPLE_BYTES]
            self.cursor.extra["head"] = lineage.head_digest(self._head)
        if chunk:
            yield from self.shaper.deliver(self.cursor, chunk)
