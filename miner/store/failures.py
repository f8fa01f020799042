"""DuckDB's and the system's errors, as one line that says what to do."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from miner.errors import StoreError
from miner.store.files import HeldError

_FULL = "No space left|File too large|quota exceeded"


@contextmanager
def beside(path: Path) -> Iterator[None]:
    """For work on the files that a writer keeps beside the store."""
    try:
        yield
    except OSError as error:
        if re.search(_FULL, str(error)):
            raise explain(path, error) from None
        raise StoreError(
            f"cannot write {error.filename or path}: {error.strerror}; a writer needs write "
            "access to the store's folder, on a local disk"
        ) from None


def explain(path: Path, cause: BaseException | None) -> StoreError:
    message = str(cause).strip().partition("\n")[0]
    if "Could not set lock" in message:
        if holder := re.search(r"held in (.+) \(PID (\d+)\)", message):
            return HeldError(path, f"{os.path.basename(holder[1])} (PID {holder[2]})")
        return HeldError(path)
    if re.search(_FULL, str(cause)):
        return StoreError(
            f"the disk that holds {path} is full; free some space and run the same command again"
        )
    if "Out of Memory" in message:
        return StoreError(f"memory ran out for {path}; allow more, or ask for less at a time")
    if re.search("Corrupt|Could not read enough bytes|not a valid DuckDB", message):
        return StoreError(f"{path} is damaged ({message}); restore it from a backup")
    if "Trying to read a database file with version" in message:
        return StoreError(f"{path} was written by a newer DuckDB; upgrade miner and duckdb")
    return StoreError(f"{path}: {message}")
