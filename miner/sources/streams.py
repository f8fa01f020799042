"""Opens a file as UTF-8 bytes, and cuts bytes into chunks of whole lines."""

import codecs
import io
import lzma
import os
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from functools import partial
from itertools import chain
from pathlib import Path
from typing import IO, Any

import pyarrow as pa

from miner.errors import InputError
from miner.formats.context import Context
from miner.formats.detect import recognise
from miner.formats.head import HEAD_BYTES, Head
from miner.formats.parser import Parser

#: The least and the most to read for one commit.
CHUNK_BYTES = (8 << 20, 56 << 20)
_LINE_BYTES = 1 << 16  # how far to look for the end of a chunk's last line
_COMPRESSIONS = {b"\x1f\x8b\x08": "gzip", b"\x28\xb5\x2f\xfd": "zstd", b"BZh91AY": "bz2"}
_XZ = b"\xfd7zXZ\0"
PARQUET, WORKBOOK = "Parquet", "workbook"
_CONTAINERS = {b"PAR1\x15": PARQUET, b"PK\x03\x04": WORKBOOK, b"\xd0\xcf\x11\xe0": WORKBOOK}
#: The text of the workbook that was opened last, by its path and time: a file is opened thrice.
_workbook: dict[tuple[Path, int], bytes] = {}
#: What does not decode becomes a byte that is not UTF-8, and so makes its row a bad one.
_AS_BAD_BYTE = "miner.bad_byte"
codecs.register_error(_AS_BAD_BYTE, lambda error: ("\udcff", getattr(error, "end", 0)))


def container(path: Path) -> str | None:
    """What a regular file is, if not text."""
    with _explained(path, None), path.open("rb") as file:
        magic = file.read(8)
    return next((kind for start, kind in _CONTAINERS.items() if magic.startswith(start)), None)


def _workbook_text(path: Path, file: IO[bytes]) -> bytes:
    from miner.formats.table import workbooks

    if (text := _workbook.get(key := (path.resolve(), path.stat().st_ctime_ns))) is None:
        _workbook.clear()
        text = _workbook[key] = workbooks.to_text(file, path)
    return text


@contextmanager
def _explained(name: object, encoding: str | None) -> Iterator[None]:
    try:
        yield
    except UnicodeError:
        raise InputError(
            f"{name} is not {encoding or 'UTF-8'}; name its encoding with --encoding"
        ) from None
    except (OSError, EOFError, lzma.LZMAError) as error:
        raise InputError(
            f"cannot read {name}: {getattr(error, 'strerror', None) or error}; check the file and "
            "run the same command again"
        ) from None


def recoder(name: object, encoding: str | None) -> Callable[..., bytes]:
    """Makes UTF-8 of one stream's chunks, which may end within a character unless `final`."""
    if encoding in (None, "utf-8"):
        return lambda chunk, final=False: chunk
    decoder = codecs.getincrementaldecoder(encoding)(_AS_BAD_BYTE)

    def recode(chunk: bytes, final: bool = False) -> bytes:
        with _explained(name, encoding):
            return decoder.decode(chunk, final).encode(errors="surrogateescape")

    return recode


class _Xz(lzma.LZMAFile):
    def seekable(self) -> bool:
        """A step back would decompress all of it again."""
        return False


class _Recoded(io.RawIOBase):
    def __init__(self, stream: IO[bytes], recode: Callable[..., bytes], growing: bool) -> None:
        parts = chain(iter(partial(stream.read, _LINE_BYTES), b""), [b""] * (not growing))
        self._parts = filter(None, (recode(part, not part) for part in parts))
        self._part = io.BytesIO()

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        if not (count := self._part.readinto(buffer)):
            self._part = io.BytesIO(next(self._parts, b""))
        return count or self._part.readinto(buffer)


@contextmanager
def decoded(
    stream: io.BufferedReader, name: object, encoding: str | None, *, growing: bool = False
) -> Iterator[IO[bytes]]:
    """Decompressed, and recoded if `encoding` is given. Failures to read become `InputError`.

    A stream that is `growing` may end within a character.
    """
    with _explained(name, encoding):
        magic = stream.peek(8)
        wrapped: Any = stream
        for start, compression in _COMPRESSIONS.items():
            if magic.startswith(start):
                wrapped = pa.CompressedInputStream(stream, compression)
        if magic.startswith(_XZ):
            wrapped = _Xz(stream)
        if encoding and encoding != "utf-8":
            wrapped = _Recoded(wrapped, recoder(name, encoding), growing)
        yield stream if wrapped is stream else io.BufferedReader(wrapped)


@contextmanager
def open_bytes(
    path: Path, encoding: str | None, offset: int = 0, *, growing: bool = False
) -> Iterator[IO[bytes]]:
    """A file as `decoded` gives it, or a workbook's text, from `offset` of those bytes on."""
    with _explained(path, encoding), path.open("rb") as file:
        opened: AbstractContextManager[IO[bytes]] = decoded(file, path, encoding, growing=growing)
        if path.is_file() and container(path) == WORKBOOK:
            opened = io.BytesIO(_workbook_text(path, file))
        with opened as stream:
            if stream.seekable():
                stream.seek(offset)
            else:
                for start in range(0, offset, CHUNK_BYTES[0]):
                    stream.read(min(CHUNK_BYTES[0], offset - start))
            yield stream


def whole_lines(
    stream: IO[bytes], size: int, largest: int, limit: int | None = None
) -> Iterator[tuple[bytes, bool]]:
    """A chunk of `size` and then of `largest`, up to `limit` in all; and whether each is the last.

    A chunk ends with a line unless that is very long, which spares its reader a copy.
    """
    left, last = 2**62 if limit is None else limit, False
    while not last:
        if stream.seekable():
            here = stream.tell()
            stream.seek(size, os.SEEK_CUR)
            size += len(stream.readline(_LINE_BYTES))
            stream.seek(here)
            chunk = stream.read(min(size, left))
        else:
            chunk = stream.read(size)
            chunk = (chunk + stream.readline(_LINE_BYTES))[:left]
        left -= len(chunk)
        last, size = len(chunk) < size or not left, largest
        yield chunk, last
        del chunk  # before the next is read


def head_of(path: Path, encoding: str | None, *, growing: bool = False, size: int = 2**62) -> Head:
    """The head of a text file or workbook, or of its first `size` bytes."""
    head = Head()
    with open_bytes(path, encoding, growing=growing) as stream:
        while not head.is_full and (chunk := stream.read(min(HEAD_BYTES, size))):
            head.add(chunk)
            size -= len(chunk)
    return head


def parser_of(path: Path, context: Context, saved: dict | None) -> Parser | None:
    """The parser for a text file or workbook, by its first bytes. None if it is blank."""
    head = head_of(path, context.inputs.encoding)
    if not head.is_full and not head.text.strip(b" \t\r\n\xef\xbb\xbf"):
        return None
    if container(path) == WORKBOOK:
        saved = (saved or {}) | {"separator": "\t"}
    return recognise(head, str(path), context, saved)
