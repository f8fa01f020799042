"""Reads one followed file as it grows."""

import os
import time
from collections.abc import Iterator
from typing import IO

from miner.core.batch import Batch, Delivery, LoadProgress
from miner.core.sets import Sets
from miner.formats.context import Context
from miner.formats.lines import Lines
from miner.sources import live, streams
from miner.sources.files import lineage
from miner.sources.files.identity import Place
from miner.sources.files.rotation import ListedFile

_OVERLAP = 1024  # bytes that are read again, to notice a file that was truncated and has regrown
_STALL_SECONDS = 10


class Tail:
    """Holds the file open, so that it can be drained after it is renamed or deleted."""

    def __init__(
        self, file: IO[bytes], found: ListedFile, place: Place, head: bytes, context: Context
    ) -> None:
        self._file, self._context, self.found = file, context, found
        self.cursor, self._earlier = place.cursor, place.earlier
        self._start = place.earlier.position if place.earlier else {}
        self._head = head[: self.cursor.offset]
        saved = self._start.get("form") if self._head else None
        self.shaper = live.Shaper(str(found.path), context, saved, self._head)
        self.cursor.extra = {
            "followed": True,
            "file": found.inode,
            "family": str(found.family),
            "head": lineage.head_digest(self._head),
        }
        self._recode = live.recoder(context.inputs.encoding)
        # The cursor counts bytes of UTF-8, so other encodings are read again up to its place.
        self._skip = 0 if self._recode is bytes else self.cursor.offset
        self._at = self.cursor.offset - self._skip
        self._overlap = os.pread(
            file.fileno(), min(self._at, _OVERLAP), max(self._at - _OVERLAP, 0)
        )
        self._seen: tuple[int, int] | None = None
        self.is_truncated = self._has_delivered = self._has_stalled = False
        self.active_at = time.monotonic()

    def close(self) -> None:
        self._file.close()

    @property
    def status(self) -> os.stat_result:
        return os.fstat(self._file.fileno())

    @property
    def separator(self) -> str | None:
        return self.shaper.parser.separator if isinstance(self.shaper.parser, Lines) else None

    def has_stalled(self) -> bool:
        """True once for a file whose last line has long been without its end."""
        is_quiet = time.monotonic() - self.active_at > _STALL_SECONDS
        if self._has_stalled or not (is_quiet and self.cursor.held.strip()):
            return False
        self._has_stalled = True
        return True

    def claim(self) -> Iterator[Delivery]:
        """Records whose load this is even if nothing was read, so that a restart finds the file."""
        earlier, cursor = self._earlier, self.cursor
        identity = {name: cursor.extra[name] for name in ("file", "family")}
        is_known = earlier and earlier.id == cursor.load and identity.items() <= self._start.items()
        if not (is_known or self._has_delivered):
            finished = bool(earlier and earlier.finished and self.found.is_rotated)
            advance = LoadProgress(cursor.load, cursor.source, self._start | cursor.extra, finished)
            yield Delivery(Batch(Sets.of()), [advance])

    def drain(self) -> Iterator[Delivery]:
        """Delivers the whole lines that the file holds by now."""
        status = self.status
        if self._seen == (status.st_size, status.st_mtime_ns):
            return
        self._seen, self.active_at = (status.st_size, status.st_mtime_ns), time.monotonic()
        while True:
            known, wanted = len(self._overlap), min(status.st_size - self._at, live.MOST_BYTES)
            data = os.pread(self._file.fileno(), known + max(wanted, 0), self._at - known)
            self.is_truncated = status.st_size < self._at or not data.startswith(self._overlap)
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
            for chunk, _ in streams.whole_lines(stream, *streams.CHUNK_BYTES):
                yield from self._deliver(chunk)

    def finish(self) -> Iterator[Delivery]:
        """No more will come, so a last line without a line end is whole."""
        was_finished = self._earlier and self._earlier.finished and not self._has_delivered
        if self.cursor.held or not was_finished:
            yield from self._deliver(b"", last=True)

    def _deliver(self, chunk: bytes, *, last: bool = False) -> Iterator[Delivery]:
        if len(self._head) < lineage.SAMPLE_BYTES:
            self._head += chunk[: lineage.SAMPLE_BYTES]
            self.cursor.extra["head"] = lineage.head_digest(self._head)
        if chunk or last:
            for delivery in self.shaper.deliver(self.cursor, chunk, last=last):
                self._has_delivered = True
                yield delivery
