"""Copies of a store that a writer holds: a reader's own, and the one that `--publish` keeps."""

import os
import stat
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from miner.errors import StoreError
from miner.store import copying
from miner.store.database import Database
from miner.store.files import NoStoreError

_CREATION_SECONDS = 30  # a writer's first start includes a compile


def version(store: Path) -> list[tuple[int, int, int]]:
    """Differs after any commit."""
    marks = []
    for file in (store, copying.log_of(store.resolve())):
        try:
            status = os.stat(file)
        except FileNotFoundError:
            continue
        marks.append((status.st_ino, status.st_size, status.st_mtime_ns))
    return marks


def copy(store: Path, target: Path, remedy: str) -> None:
    """Leaves the store as of its last commit in `target` and that file's write-ahead log."""
    command = [sys.executable, "-I", "-S", copying.__file__, str(store.resolve()), str(target)]
    done = subprocess.run(command, capture_output=True, text=True, start_new_session=True)
    if done.returncode:
        cause = done.stderr.strip().rpartition("\n")[2] or "the copy was stopped"
        raise StoreError(f"cannot copy {store} to {target.parent.parent}: {cause}; {remedy}")


class PrivateCopy(Database):
    """The store as of its last commit, in a file that no other user can read and no name keeps."""

    def __init__(self, store: Path) -> None:
        self._folder = tempfile.TemporaryDirectory(prefix="miner-")
        file = Path(self._folder.name, "copy.duckdb")
        try:
            copy(store, file, "try again, or set TMPDIR to a folder with room for it")
            super().__init__(store, read_only=True, file=file)
        except BaseException:
            self._folder.cleanup()
            raise
        for name in file.parent.iterdir():
            name.unlink()  # the space comes back even if this process is killed

    def close(self) -> None:
        super().close()
        self._folder.cleanup()


def open_private(store: Path) -> Database:
    """A private copy. A store that is just being created is waited for."""
    deadline = time.monotonic() + _CREATION_SECONDS
    while time.monotonic() < deadline:
        try:
            db = PrivateCopy(store)
        except NoStoreError:
            pass
        else:
            if db.rows("store/in_use")[0].in_use:
                return db
            db.close()
        time.sleep(0.1)
    return PrivateCopy(store)


def seal(file: Path, store: Path) -> None:
    """Makes a copy one durable file that nobody may write, and only the store's readers read."""
    with Database(file) as db:
        db.checkpoint()  # takes in the write-ahead log
    # A log that held only part of a commit is emptied, but left.
    Path(copying.log_of(file)).unlink(missing_ok=True)
    status = store.stat()
    mode = status.st_mode & 0o444
    try:
        os.chown(file, -1, status.st_gid)
    except PermissionError:
        mode &= stat.S_IRUSR
    with file.open("rb") as written:
        os.fchmod(written.fileno(), mode)
        os.fsync(written.fileno())
