"""DuckDB's errors, as one line that says what to do."""

import os
import re
from pathlib import Path

from miner.errors import StoreError
from miner.store.files import HeldError


def explain(path: Path, cause: BaseException | None) -> StoreError:
    message = str(cause).strip().partition("\n")[0]
    if "Could not set lock" in message:
        if holder := re.search(r"held in (.+) \(PID (\d+)\)", message):
            return HeldError(path, f"{os.path.basename(holder[1])} (PID {holder[2]})")
        return HeldError(path)
    if re.search("No space left|File too large|quota exceeded", str(cause)):
        return StoreError(
            f"the disk that holds {path} is full; free some space and run the same command again"
        )
    if re.search("Corrupt|Could not read enough bytes|not a valid DuckDB", message):
        return StoreError(f"{path} is damaged ({message}); restore it from a backup")
    if "Trying to read a database file with version" in message:
        return StoreError(f"{path} was written by a newer DuckDB; upgrade miner and duckdb")
    return StoreError(f"{path}: {message}")
