"""Standard input and other pipes, which cannot be read twice and may stay open for ever."""

from __future__ import annotations

import fcntl
import io
import logging
import os
import select
import sys
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from miner.core.batch import Delivery
from miner.errors import InputError
from miner.formats.context import Context
from miner.formats.cursor import Cursor
from miner.sources import live, streams

log = logging.getLogger("miner")
_PIPE_BYTES = 1 << 20


def read(source: str | os.PathLike[str], context: Context) -> Iterator[Delivery]:
    """Reads `-` or a named pipe to its end, or until asked to stop."""
    if source == "-":
        if sys.stdin is None:
            raise InputError("stdin is closed; name a file, or pipe the baskets in")
        yield from _read(sys.stdin.buffer, "-", context)
        return
    # Opening a pipe would otherwise wait for its writer, deaf to a request to stop.
    with open(os.open(Path(source).expanduser(), os.O_RDONLY | os.O_NONBLOCK), "rb") as pipe:
        os.set_blocking(pipe.fileno(), True)
        yield from _read(pipe, os.fspath(source), context)


def _read(stream: Any, name: str, context: Context) -> Iterator[Delivery]:
    cursor = Cursor(context.new_load(), name, context, is_pipe=True)
    shaper = live.Shaper(cursor.name, context)
    for chunk, last in _chunks(Pipe(stream, context), cursor.name, context):
        if chunk or (last and (cursor.offset or cursor.held)):
            yield from shaper.deliver(cursor, chunk, last=last)
    if cursor.held.strip():
        log.warning("Stopped within a line: its first %s bytes are left out.", len(cursor.held))


def _chunks(pipe: Pipe, name: str, context: Context) -> Iterator[tuple[bytes, bool]]:
    """UTF-8 as it arrives, each chunk with whether the pipe ends there."""
    encoding, chunk = context.inputs.encoding, b""
    while not chunk and pipe.is_open:
        chunk = pipe.gather()
    if live.is_compressed(chunk):
        pipe.put_back(chunk)
        with streams.decoded(io.BufferedReader(pipe), name, encoding) as stream:
            yield from streams.whole_lines(stream, *streams.CHUNK_BYTES)
        return
    recode = streams.recoder(name, encoding)
    yield recode(chunk), pipe.ended
    while pipe.is_open:
        chunk = pipe.gather()
        yield recode(chunk), pipe.ended


class Pipe(io.RawIOBase):
    """Reads a stream without ever waiting long for it."""

    def __init__(self, stream: Any, context: Context) -> None:
        self._stream, self._context, self._next = stream, context, memoryview(b"")
        self.ended = self._stopped = False
        self._poll: select.poll | None = None
        with suppress(io.UnsupportedOperation):  # a stream in memory is always ready
            descriptor, self._poll = stream.fileno(), select.poll()
            self._poll.register(descriptor, select.POLLIN)
            with suppress(OSError, AttributeError):  # on Linux, fewer and larger reads
                fcntl.fcntl(descriptor, fcntl.F_SETPIPE_SZ, _PIPE_BYTES)

    @property
    def is_open(self) -> bool:
        return not (self.ended or self._stopped)

    def gather(self) -> bytes:
        """What arrives within a tick. After a request to stop, that is the last to be read."""
        self._stopped, parts, size = self._context.stopping, [], 0
        start, least = time.monotonic(), live.TICK * (1 if self._context.follow else 2)
        while size < live.MOST_BYTES and (left := self._context.pace.left(start, least)):
            if self._poll and not self._poll.poll(left * 1000):
                continue
            if not (part := self._stream.read1(_PIPE_BYTES)):
                # Ctrl-C ends the pipe's writer too, perhaps within a line.
                self._stopped = self._context.stopping
                self.ended = not self._stopped
                break
            parts.append(part)
            size += len(part)
        return b"".join(parts)

    def put_back(self, chunk: bytes) -> None:
        self._next = memoryview(chunk)

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        while not self._next and self.is_open:
            self.put_back(self.gather())
        size = min(len(buffer), len(self._next))
        memoryview(buffer).cast("B")[:size], self._next = self._next[:size], self._next[size:]
        return size
