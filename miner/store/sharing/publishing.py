"""Keeps a copy of a store for clients that hold a file open, such as dashboards."""

import logging
import os
import shutil
import threading
import time
from pathlib import Path

from miner.errors import MinerError, StoreError, UsageError
from miner.store import copying, files
from miner.store.sharing import copies, marks

log = logging.getLogger("miner")
_LEAST_PAUSE = 1.0
_REST = 25  # times as long as a copy took
_BYTES_A_SECOND = 750_000  # that the copies may write, on average
#: Copies in these formats were published without a mark.
_UNMARKED_FORMATS = ("0001", "0002")


def checked_target(store: Path, target: str | os.PathLike[str]) -> Path:
    """The place for the copy. Only an earlier copy is ever overwritten."""
    path = Path(target).expanduser().resolve()
    if str(path) in (str(store.resolve()), copying.log_of(store.resolve())):
        raise UsageError("--publish names the store itself; give the copy a path of its own")
    if not os.access(path.parent, os.W_OK) or not path.parent.is_dir():
        raise UsageError(f"--publish cannot write in {path.parent}; name a folder that you can")
    if path.exists() and not (_is_copy(path) or _may_be_unmarked_copy(path, store)):
        raise UsageError(
            f"--publish would overwrite {target}, which is not a published copy; delete it, or "
            "name another path"
        )
    return path


def _is_copy(path: Path) -> bool:
    return files.is_sealed(path) and marks.is_marked(path)


def _may_be_unmarked_copy(path: Path, store: Path) -> bool:
    """Whether it is a write-protected state of this very store, from before copies were marked."""
    try:
        if not (files.is_sealed(path) and files.has_database(path, path)):
            return False
        with copies.PrivateCopy(path) as old:
            if old.upgraded_from not in _UNMARKED_FORMATS:
                return False
            with copies.PrivateCopy(store) as new:
                return old.rows("store/first_load") == new.rows("store/first_load")
    except StoreError:
        return False


def _set_aside(path: Path) -> None:
    """Keeps an unmarked file under a second name, as nothing tells it from a backup."""
    kept = path.with_name(f"{path.name}.{time.strftime('%Y%m%d-%H%M%S')}")
    try:
        shutil.copy2(path, kept)
    except OSError as error:
        raise StoreError(f"cannot keep {path} as {kept}: {error.strerror}; delete it") from None
    log.warning("%s has no mark of a published copy, so it is kept as %s.", path, kept.name)


def pause_after(seconds: float, size: int) -> float:
    """How long to wait after a copy of so many bytes that took so long."""
    return _LEAST_PAUSE * max(1, _REST * seconds, size / _BYTES_A_SECOND)


class Publisher:
    """Replaces the copy, whole and at once, soon after the store changes.

    It works from the files alone, so it never holds up the writer. Unless told to copy `every` so
    many seconds, it copies a larger store less often.
    """

    def __init__(self, store: Path, target: str | os.PathLike[str], every: float | None) -> None:
        self._every = every
        self._store, self._target = store.resolve(), checked_target(store, target)
        if self._target.exists() and not _is_copy(self._target):
            _set_aside(self._target)
        self._closed = threading.Event()
        self._thread = threading.Thread(target=self._run, name="miner-publisher", daemon=True)
        self._thread.start()

    def close(self) -> None:
        """Publishes one last time."""
        self._closed.set()
        self._thread.join()
        self._publish()

    def _run(self) -> None:
        published, failure, pause = None, "", _LEAST_PAUSE
        while not self._closed.wait(pause):
            start, version, pause = time.monotonic(), copies.version(self._store), _LEAST_PAUSE
            if version != published:
                try:
                    self._publish()
                    published, failure = version, ""
                except MinerError as error:
                    if str(error) != failure:
                        log.warning("%s is falling behind: %s", self._target, error)
                    failure = str(error)
                pause = self._every or pause_after(
                    time.monotonic() - start, sum(s for _, s, _ in version)
                )

    def _publish(self) -> None:
        target = self._target
        folder = target.with_name(f".{target.name}.next")  # one name: a crash leaves one at most
        try:
            shutil.rmtree(folder, ignore_errors=True)
            folder.mkdir(mode=0o700)
            copies.copy(self._store, folder / "copy", "free some space, or publish elsewhere")
            copies.seal(folder / "copy", self._store)
            # A client that opened the last copy for writing left a log that would spoil this one.
            Path(copying.log_of(target)).unlink(missing_ok=True)
            os.replace(folder / "copy", target)
        except OSError as error:
            raise StoreError(
                f"cannot publish {target}: {error.strerror}; check its folder"
            ) from None
        finally:
            shutil.rmtree(folder, ignore_errors=True)
