"""The mark of a published copy: a line after its last block, where DuckDB does not look.

The line holds a digest of the file's headers, which every checkpoint changes. So a copy that was
restored and written to is a store again, and has lost its mark.
"""

import hashlib
import os
from pathlib import Path
from typing import IO

from miner.store.copying import HEADER_BYTES


def _mark(file: IO[bytes]) -> bytes:
    digest = hashlib.sha256(file.read(HEADER_BYTES)).hexdigest()
    return f"\nA copy published by miner, {digest}\n".encode()


def add(path: Path) -> None:
    with path.open("r+b") as file:
        mark = _mark(file)
        file.seek(0, os.SEEK_END)
        file.write(mark)


def is_marked(path: Path) -> bool:
    try:
        with path.open("rb") as file:
            mark = _mark(file)
            file.seek(-len(mark), os.SEEK_END)
            return file.read() == mark
    except OSError:
        return False
