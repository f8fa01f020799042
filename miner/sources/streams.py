"""Opens a file as UTF-8 bytes, and cuts bytes into chunks of whole lines."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path
from typing import IO

import pyarrow as pa

from miner.errors import InputError

#: The first chunk is small so that mining starts soon; later ones are large to spare commits.
CHUNK_BYTES = (8 << 20, 32 << 20)


def open_bytes(path: Path, encoding: str | None) -> IO[bytes]:
    """Decompressed as the name says, and recoded if `encoding` is given."""
    try:
        stream = pa.input_stream(str(path))
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror or error}") from None
    return pa.transcoding_input_stream(stream, encoding, "utf-8") if encoding else stream


def whole_lines(stream: IO[bytes]) -> Iterator[tuple[bytes, bool]]:
    """Chunks, each with whether it is the last. Only the last may end within a line."""
    size, rest = CHUNK_BYTES[0], b""
    while len(more := stream.read(size)) == size:
        end = max(more.rfind(b"\n"), more.rfind(b"\r", 0, -1)) + 1
        if end:
            yield b"".join((rest, memoryview(more)[:end])), False
        size, rest = CHUNK_BYTES[1], more[end:] if end else rest + more
    yield rest + more, True
