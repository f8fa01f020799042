"""Looks at a store's file before DuckDB is given it."""

import os
from pathlib import Path

from miner.errors import StoreBusyError, StoreError
from miner.store.copying import HEADER_BYTES, log_of


class NoStoreError(StoreError):
    """The file is missing, or its creation never finished."""

    def __init__(self, path: Path) -> None:
        super().__init__(f"there is no store at {path}; create one with `miner ingest`")


class HeldError(StoreBusyError):
    """Another process holds the file, so waiting may help."""

    def __init__(self, path: Path, holder: str = "another process") -> None:
        self.held = f"{path} is in use by {holder}"
        super().__init__(f"{self.held}; wait for it to finish, or stop it")


class OutdatedError(StoreBusyError):
    """The store has an older format and this reader may not write it, so it needs a copy."""

    def __init__(self, path: Path) -> None:
        super().__init__(f"{path} has an older format and is write-protected; upgrade a copy")


def is_sealed(file: Path) -> bool:
    """Whether nobody may write the file, as is so of a published copy."""
    return file.is_file() and not file.stat().st_mode & 0o222


def has_database(file: Path, path: Path) -> bool:
    """False if the file is missing or empty. Refuses a file of another kind, or one cut short.

    No connection of this process may be open on the file: this would drop its lock.
    """
    try:
        if file.exists() and not file.is_file():
            raise StoreError(f"{path} is not a file; name a store, such as shop.duckdb")
        with file.open("rb") as opened:
            headers = opened.read(HEADER_BYTES)
    except FileNotFoundError:
        return False
    except OSError as error:
        raise StoreError(f"cannot open {path}: {error.strerror}; name a store file") from None
    if headers and headers[8:12] != b"DUCK":
        raise StoreError(f"{path} is not a miner store; the store comes first, then the input")
    if len(headers) < HEADER_BYTES and (headers or os.path.exists(log_of(file))):
        raise StoreError(
            f"{path} is damaged (it ends after {len(headers):,} bytes); restore it from a backup, "
            "or delete it to start anew"
        )
    return bool(headers)
