"""A file's path as a store records it: valid Unicode, whatever bytes the name has."""

import os
import re
from pathlib import Path


def spelled(path: str | os.PathLike[str]) -> str:
    r"""A byte that is not UTF-8 is written as `\xe9`."""
    return os.fsencode(path).decode(errors="backslashreplace")


def source_of(path: Path) -> str:
    return spelled(path.resolve())


def path_of(source: str) -> Path:
    """The path that is `spelled` so."""
    if "\\x" not in source or os.path.lexists(source):
        return Path(source)
    escaped = re.compile(rb"\\x([89a-f][0-9a-f])")
    return Path(os.fsdecode(escaped.sub(lambda byte: bytes([int(byte[1], 16)]), source.encode())))
