"""Copies of a store that a writer holds: a reader's own, and the one that `--publish` keeps."""

import os
import stat
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from miner.errors import StoreError
from miner.store import copying
from miner.store.database import Database
from miner.store.files import NoStoreError
from miner.store.sharing import marks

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


def _start_copier(store: Path, target: Path, *flags: str) -> subprocess.Popen[str]:
    script = [sys.executable, "-I", "-S", copying.__file__]
    return subprocess.Popen(
        [*script, str(store.resolve()), str(target), *flags],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
    )


def _failure(store: Path, target: Path, said: str, remedy: str) -> StoreError:
    cause = said.strip().rpartition("\n")[2] or "the copy was stopped"
    return StoreError(f"cannot copy {store} to {target.parent.parent}: {cause}; {remedy}")


def copy(store: Path, target: Path, remedy: str) -> None:
    """Leaves the store as of its last commit in `target` and that file's write-ahead log."""
    with _start_copier(store, target) as copier:
        _, said = copier.communicate()
    if copier.returncode:
        raise _failure(store, target, said, remedy)


@contextmanager
def _lent_copy(store: Path) -> Iterator[Path]:
    """A copy whose name goes at the end of this block, even if this process is killed."""
    target = Path(tempfile.gettempdir(), f"miner-{os.urandom(8).hex()}", "copy.duckdb")
    with _start_copier(store, target, "--lend") as copier:
        assert copier.stdout
        try:
            if is_ready := bool(copier.stdout.readline()):
                yield target
        finally:
            _, said = copier.communicate("\n")
    if not is_ready:
        raise _failure(store, target, said, "try again, or set TMPDIR to a folder with room for it")


class PrivateCopy(Database):
    """The store as of its last commit, in a file that no other user can read and no name keeps."""

    def __init__(self, store: Path) -> None:
        with _lent_copy(store) as file:
            super().__init__(store, read_only=True, file=file)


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
    """Makes a copy one durable, marked file that nobody writes and the store's readers read."""
    with Database(file) as db:
        db.checkpoint()  # takes in the write-ahead log
    # A log that held only part of a commit is emptied, but left.
    Path(copying.log_of(file)).unlink(missing_ok=True)
    marks.add(file)
    status = store.stat()
    mode = status.st_mode & 0o444
    try:
        os.chown(file, -1, status.st_gid)
    except PermissionError:
        mode &= stat.S_IRUSR
    with file.open("rb") as written:
        os.fchmod(written.fileno(), mode)
        os.fsync(written.fileno())
