"""Copies a store while a writer holds it: `python copying.py STORE COPY [--lend]`.

Between two checkpoints DuckDB only appends to the write-ahead log and fills unused blocks. So the
log followed by the file is what a crash would leave, and it opens at the last commit. Copiers
share a lock on a file beside the store, and a writer puts off its checkpoint while they hold it.

The copy is made in a process of its own, because a process that closes any handle on the file
loses its DuckDB lock. Hence this module imports nothing but the standard library.
"""

import fcntl
import os
import shutil
import signal
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress

#: A DuckDB file begins with three headers. Every checkpoint ends by rewriting one.
HEADER_BYTES = 3 * 4096
_ATTEMPTS = 20


def log_of(store: str | os.PathLike[str]) -> str:
    return f"{os.fspath(store)}.wal"


def gate_of(store: str | os.PathLike[str]) -> str:
    return f"{os.fspath(store)}.copy.lock"


@contextmanager
def gate(store: str | os.PathLike[str], *, shared: bool, patience: float) -> Iterator[bool]:
    """Locks the writer's gate, if that can be done within so many seconds. Tells whether."""
    kind, deadline = fcntl.LOCK_SH if shared else fcntl.LOCK_EX, time.monotonic() + patience
    with ExitStack() as stack:
        free = True
        with suppress(OSError):  # a gate that is missing or cannot be locked holds nobody up
            handle = os.open(gate_of(store), os.O_RDONLY)
            stack.callback(os.close, handle)
            while not (free := try_lock(handle, kind)) and time.monotonic() < deadline:
                time.sleep(0.005)
            stack.callback(fcntl.flock, handle, fcntl.LOCK_UN)  # a fork may share the handle
        yield free


def try_lock(handle: int, kind: int) -> bool:
    try:
        fcntl.flock(handle, kind | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


def _state(store: str) -> tuple[bytes, int | None]:
    """Differs after any checkpoint, and is the same after any commit to an existing log."""
    with open(store, "rb") as file:
        headers = file.read(HEADER_BYTES)
    try:
        return headers, os.stat(log_of(store)).st_ino
    except FileNotFoundError:
        return headers, None


def _copy_once(store: str, target: str) -> bool:
    """False if a checkpoint came between, from a writer that would not wait or is not miner."""
    headers, log = _state(store)
    with suppress(FileNotFoundError):
        os.unlink(log_of(target))
    if log is not None:
        with suppress(FileNotFoundError):
            shutil.copyfile(log_of(store), log_of(target))
    shutil.copyfile(store, target)
    headers_now, log_now = _state(store)
    return headers_now == headers and log in (None, log_now)


def main(store: str, target: str) -> str | None:
    """Returns what went wrong."""
    try:
        for _ in range(_ATTEMPTS):
            with gate(store, shared=True, patience=5):
                if _copy_once(store, target):
                    return None
    except OSError as error:
        return error.strerror
    return "it changes too fast"


def lend(store: str, target: str) -> str | None:
    """Copies into a new private folder, and deletes that once the caller has opened the copy.

    A line on stdout says that the copy is ready, and one on stdin that it is open. Stdin also
    ends when the caller dies, however it dies.
    """
    signal.signal(signal.SIGTERM, signal.SIG_IGN)  # a service manager signals every process
    try:
        os.mkdir(folder := os.path.dirname(target), 0o700)
    except OSError as error:
        return error.strerror
    try:
        if not (failure := main(store, target)):
            print(flush=True)
            sys.stdin.readline()
        return failure
    finally:
        shutil.rmtree(folder)


if __name__ == "__main__":
    sys.exit((lend if sys.argv[3:] == ["--lend"] else main)(*sys.argv[1:3]))
