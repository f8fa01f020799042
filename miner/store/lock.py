"""The locks that give a store one writer, and let another ask it for a turn.

DuckDB's own lock belongs to the process, which loses it on closing any handle on the file. These
belong to a handle. Each is on a file beside the store that names its holder and goes when it is
released. Only the lock counts, so a file that a crash left means nothing.
"""

import fcntl
import os
import struct
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from miner.store import copying

#: Endings of the sidecars. The first is held by the writer, the second by a process that asks it
#: for a turn, and the third by a writer that has let go for such a turn and will be back.
WRITER, KNOCK, LENT = ".lock", ".knock.lock", ".lent.lock"
_ATTEMPTS = 200
_PINNED_BYTE = 1 << 62  # beyond any file's end
#: The handles that hold locks for this process.
_handles: set[int] = set()


def holder(store: Path, ending: str) -> str | None:
    """Who holds a sidecar, if anyone does. Asking takes only read access."""
    with suppress(OSError), open(f"{store}{ending}", "rb") as file:
        if not copying.try_lock(file.fileno(), fcntl.LOCK_SH):
            return file.read(100).decode(errors="replace").strip() or "another process"
        fcntl.flock(file, fcntl.LOCK_UN)
    return None


@contextmanager
def holding(store: Path, ending: str) -> Iterator[bool]:
    """Holds a sidecar, unless another does. Tells whether."""
    if (handle := _take(store, ending)) is None:
        yield False
        return
    _handles.add(handle)
    try:
        with suppress(OSError):  # a full disk
            os.ftruncate(handle, 0)
            os.write(handle, os.fsencode(f"{_program()} (PID {os.getpid()})\n"))
        yield True
    finally:
        if handle in _handles:
            _handles.remove(handle)
            with suppress(OSError):
                os.unlink(f"{store}{ending}")  # first, while no other can be holding it
            fcntl.flock(handle, fcntl.LOCK_UN)
            os.close(handle)


def _program() -> str:
    return os.path.basename(sys.argv[0] if os.path.isfile(sys.argv[0]) else sys.executable)


def _take(store: Path, ending: str) -> int | None:
    """Tries again if the file was being deleted, or only being looked at by `holder`."""
    for _ in range(_ATTEMPTS):
        handle = _open(store, f"{store}{ending}")
        if handle is not None:
            if copying.try_lock(handle, fcntl.LOCK_EX) and os.fstat(handle).st_nlink:
                return handle
            os.close(handle)
        if holder(store, ending):
            break
        time.sleep(0.005)
    return None


def _open(store: Path, sidecar: str) -> int | None:
    """A new sidecar is open to those who may open the store. None if an old one has just gone."""
    try:
        handle = os.open(sidecar, os.O_RDWR | os.O_CREAT | os.O_EXCL, 0o666)
    except FileExistsError:
        access = os.O_RDWR if os.access(sidecar, os.W_OK) else os.O_RDONLY
        try:
            return os.open(sidecar, access | os.O_NOFOLLOW)
        except FileNotFoundError:
            return None
    with suppress(OSError):
        status = store.stat()
        os.fchmod(handle, status.st_mode & 0o666)
        os.fchown(handle, status.st_uid if os.geteuid() == 0 else -1, status.st_gid)
    return handle


@contextmanager
def gate_for_copiers(store: Path) -> Iterator[None]:
    """Provides the file that `copying.gate` locks, and clears away what crashed writers left."""
    if (handle := _open(store, copying.gate_of(store))) is not None:
        os.close(handle)
    process = os.getpid()
    for ending in (KNOCK, LENT):
        if os.path.exists(f"{store}{ending}"):
            with suppress(OSError), holding(store, ending):
                pass
    try:
        yield
    finally:
        if os.getpid() == process:
            with suppress(OSError):
                os.unlink(copying.gate_of(store))


@contextmanager
def pinning(store: Path, *, shared: bool) -> Iterator[None]:
    """On Linux, keeps stock clients out even if DuckDB's lock, which must be held now, is lost.

    They lock the whole file. So one byte of DuckDB's lock is traded for a lock of the same kind
    that belongs to a handle, and the rest keeps them out meanwhile.
    """
    if sys.platform != "linux":
        yield
        return

    def set_lock(kind: int) -> None:
        request = struct.pack("hhqqi4x", kind, os.SEEK_SET, _PINNED_BYTE, 1, 0)
        with suppress(OSError):  # not every file system has such locks
            fcntl.fcntl(handle, fcntl.F_OFD_SETLK, request)

    handle = os.open(store, os.O_RDONLY if shared else os.O_RDWR)
    _handles.add(handle)
    try:
        with suppress(OSError):
            fcntl.lockf(handle, fcntl.LOCK_UN, 1, _PINNED_BYTE)
        set_lock(fcntl.F_RDLCK if shared else fcntl.F_WRLCK)
        yield
    finally:
        if handle in _handles:
            _handles.remove(handle)
            set_lock(fcntl.F_UNLCK)
            os.close(handle)


def _leave_to_parent() -> None:
    """A forked child must neither keep its parent's locks alive nor release them."""
    while _handles:
        os.close(_handles.pop())


os.register_at_fork(after_in_child=_leave_to_parent)
