"""Reads one followed file as it grows."""

import os
import time
from collections.abc import Iterator
from dataclasses import replace
from typing import IO

from miner.core.batch import Batch, Delivery
from miner.core.sets import Sets
from miner.formats.context import Context
from miner.sources import live, streams
from miner.sources.files import content
from miner.sources.files.ledger import Ledger
from miner.sources.files.matcher import Match
from miner.sources.files.names import spelled
from miner.sources.files.rotation import ListedFile

_OVERLAP = 1024  # bytes that are read again, to notice a file that was truncated and has regrown
_STALL_SECONDS = 10


class Tail:
    """Holds the file open, so that it can be drained after it is renamed or deleted."""

    def __init__(
        self, file: IO[bytes], found: ListedFile, match: Match, ledger: Ledger, context: Context
    ) -> None:
        self._file, self._context, self._ledger, self.found = file, context, ledger, found
        self._earlier, own = match.earlier, [entry.id for entry in match.chain]
        #: The digests of the loads that the file is known to begin with.
        self._passed = {prefix.entry.position.digest for prefix in match.prefixes.values()}
        self.cursor, encoding = match.begin(), context.inputs.encoding
        head = streams.head_of(found.path, encoding, growing=True)
        offset, self._form = self.cursor.offset, match.form or {}
        self._head = head.text[: min(offset, content.SAMPLE_BYTES)]
        own.append(self.cursor.load)
        self._shaper = live.Shaper(str(found.path), context, match.form, head, own, offset)
        self.cursor.marks = replace(
            self.cursor.marks,
            file=found.inode,
            family=spelled(found.family),
            head=content.head_digest(self._head),
        )
        self._recode = streams.recoder(found.path, encoding)
        # The cursor counts bytes of UTF-8, so other encodings are read again up to its place.
        self._skip = 0 if encoding in (None, "utf-8") else self.cursor.offset
        self._at = self.cursor.offset - self._skip
        self._overlap = os.pread(
            file.fileno(), min(self._at, _OVERLAP), max(self._at - _OVERLAP, 0)
        )
        self._seen: tuple[int, int] | None = None
        self.is_truncated = self._has_delivered = self._has_stalled = False
        #: Whether the file has grown into what another load has read, and must be matched anew.
        self.is_recognised = False
        self.active_at = time.monotonic()

    def close(self) -> None:
        self._file.close()

    @property
    def status(self) -> os.stat_result:
        return os.fstat(self._file.fileno())

    def has_stalled(self) -> bool:
        """True once for a file whose last line has long been without its end."""
        is_quiet = time.monotonic() - self.active_at > _STALL_SECONDS
        if self._has_stalled or not (is_quiet and self.cursor.held.strip()):
            return False
        self._has_stalled = True
        return True

    def claim(self) -> Iterator[Delivery]:
        """Records whose load this is even if nothing was read, so that a restart finds the file."""
        earlier, cursor, marks = self._earlier, self.cursor, self.cursor.marks
        is_known = (
            earlier
            and earlier.id == cursor.load
            and (earlier.position.file, earlier.position.family) == (marks.file, marks.family)
        )
        if not self._has_delivered and (cursor.withdraws or not is_known):
            yield self._no_rows(bool(earlier and earlier.load.finished and self.found.is_rotated))

    def _no_rows(self, finished: bool) -> Delivery:
        self._has_delivered = True
        return Delivery(Batch(Sets.of()), [self.cursor.progress(self._form, finished=finished)])

    def drain(self, *, may_match: bool) -> Iterator[Delivery]:
        """Delivers the whole lines that the file holds by now.

        If it `may_match`, as it can be opened again, it stops short of what another load has read.
        """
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
            self.is_recognised = may_match and self._completes_a_load(chunk)
            if self.is_recognised:
                return
            yield from self._deliver(chunk)

    def _completes_a_load(self, chunk: bytes) -> bool:
        """Whether with these next bytes the file begins with all that another load has read."""
        cursor, data = self.cursor, memoryview(self.cursor.held + chunk)
        ends: dict[int, set[str | None]] = {}
        for load, position in () if self.found.is_rotated else self._ledger.entries:
            end = position.bytes - cursor.offset
            if 0 < end <= len(data) and load.id != cursor.load:
                ends.setdefault(end, set()).add(position.digest)
        digest, at = cursor.digest.copy(), 0
        for end in sorted(ends):
            digest.update(data[at:end])
            if digest.hexdigest() in ends[at := end] - self._passed:
                return True
        return False

    def unpack(self) -> Iterator[Delivery]:
        """Delivers the rest of a file that was compressed after its rotation."""
        path, encoding = self.found.path, self._context.inputs.encoding
        with streams.open_bytes(path, encoding, self.cursor.offset) as stream:
            for chunk, _ in streams.whole_lines(stream, *streams.CHUNK_BYTES):
                yield from self._deliver(chunk)

    def finish(self) -> Iterator[Delivery]:
        """No more will come, so a last line without a line end is whole."""
        was_finished = self._earlier and self._earlier.load.finished and not self._has_delivered
        if self.cursor.held.strip() or (self._shaper.parser and not was_finished):
            yield from self._deliver(b"", last=True)
        elif not was_finished:
            yield self._no_rows(finished=True)

    def _deliver(self, chunk: bytes, *, last: bool = False) -> Iterator[Delivery]:
        if len(self._head) < content.SAMPLE_BYTES:
            self._head += chunk[: content.SAMPLE_BYTES]
            self.cursor.marks = replace(self.cursor.marks, head=content.head_digest(self._head))
        if chunk or last:
            for delivery in self._shaper.deliver(self.cursor, chunk, last=last):
                self._has_delivered = True
                yield delivery
