"""Reads a copy: a published one, or one made on the spot because a writer holds the store."""

import time
from datetime import timedelta
from pathlib import Path

from miner.api.reader import Reader
from miner.core.periods import now
from miner.errors import StoreBusyError
from miner.store import files
from miner.store.database import Database
from miner.store.sharing import copies
from miner.store.stream import Stream

_FRESH_SECONDS = 1.0


class CopyReader(Reader):
    """Never holds up a writer. A question that comes a second or more later gets a newer copy."""

    def __init__(self, path: Path) -> None:
        self._path, self._closed = path, False
        super().__init__(self._open())

    def _open(self) -> Database:
        version = copies.version(self._path)
        try:
            sealed = files.is_sealed(self._path)
            db = Database(self._path, read_only=True) if sealed else None
        except StoreBusyError:
            db = None
        db = db or copies.open_private(self._path)
        self._version, self._opened_at = version, time.monotonic()
        self._committed_at = Stream.load(db).committed_at
        return db

    def close(self) -> None:
        self._closed = True
        super().close()

    def _current(self) -> Database:
        due = not self._closed and time.monotonic() - self._opened_at >= _FRESH_SECONDS
        if due and copies.version(self._path) != self._version:
            self._db.close()
            self._db = self._open()
        return self._db

    def notes(self) -> list[str]:
        if files.is_sealed(self._path):
            what = f"{self._path} is a read-only copy"
        else:
            what = f"Read from a copy, as a writer held {self._path}"
        if self._committed_at is None:
            return [f"{what}; it has no commit yet."]
        seconds = max((now() - self._committed_at).total_seconds(), 0)
        age = f"{seconds:.1f} s" if seconds < 120 else timedelta(seconds=int(seconds))
        return [f"{what}; its last commit is {age} old."]
