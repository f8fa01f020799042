"""Which files a follower reads. A log and the files that it was rotated to are a family."""

import os
import re
import stat
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from miner.core.load import Load
from miner.errors import InputError
from miner.formats.context import Context
from miner.sources.files import paths

#: `app.log.1`, `app.log-20240131`, `app.log.2024-01-31_10` and `app.log.2.gz`.
_ROTATED = re.compile(r"(.+?)[.-]\d[\d._T-]*(?:\.(?:gz|zst|bz2))?")
_PACKED = (".gz", ".zst", ".bz2")


@dataclass(frozen=True)
class ListedFile:
    path: Path
    status: os.stat_result
    #: The path of the log that is being written.
    family: Path

    @property
    def inode(self) -> int:
        return self.status.st_ino

    @property
    def is_rotated(self) -> bool:
        return self.path != self.family

    @property
    def is_numbered(self) -> bool:
        """Whether it is named as a rotation of its family."""
        return self.is_rotated and _family(self.path, {self.family}) == self.family

    @property
    def version(self) -> tuple[Path, int, int, int]:
        return self.path, self.inode, self.status.st_size, self.status.st_mtime_ns


def followed(context: Context) -> list[Load]:
    """The loads that a follower made. In a position, `file` is the inode, and `family` the log."""
    return [load for load in context.loads if "family" in load.position]


class Families:
    def __init__(self, sources: Sequence[str | os.PathLike[str]], context: Context) -> None:
        self._sources, self._context = sources, context
        #: By family: rotated files that were last written by then predate the following.
        self.since: dict[Path, int] = {
            Path(load.position["family"]): load.position["since"]
            for load in followed(self._context)
        }

    def find_all(self) -> list[ListedFile]:
        """The files to read: what was rotated first, from old to new."""
        named, logs = self._named()
        known = {*named, *logs, *self.since}
        families = {path: _family(path, known) for path in named}
        found = [one for path in named if (one := _look(path, families[path]))]
        read = {(old.position["file"], old.position["family"]) for old in followed(self._context)}
        for log in logs:
            found += [one for one in self._rotated(log, read) if one.path not in families]
        present = {one.path for one in found}
        found = [one for one in found if not _is_being_packed(one.path, present)]
        rotated = sorted((one for one in found if one.is_rotated), key=_age)
        ordered = rotated + [one for one in found if not one.is_rotated]
        return list({one.inode: one for one in ordered}.values())

    def _named(self) -> tuple[list[Path], set[Path]]:
        """The files that the sources name now, and the logs whose rotations they may not name."""
        named, logs = [], set()
        for source in self._sources:
            path, listed = Path(source).expanduser(), []
            with suppress(InputError, FileNotFoundError):  # a log is missing while it is rotated
                expanded = paths.expand([source], self._context.store)
                listed = [one.parent.resolve() / one.name for one in expanded]
            named += listed
            if not path.is_dir():
                pattern = _pattern(path)
                known = (log for log in self.since if str(log) == pattern or log.match(pattern))
                logs |= {*listed, *known}
        logs = {log for log in logs if _family(log, logs) == log}
        return list(dict.fromkeys(named)), logs

    def _rotated(self, log: Path, read: set[tuple[int, str]]) -> list[ListedFile]:
        """Beside the log: files with its rotated names, and any that it was renamed to."""
        alike, stem = [], log.name.partition(".")[0]
        with suppress(OSError), os.scandir(log.parent) as entries:
            for entry in entries:
                if entry.name == log.name or not entry.name.startswith(stem):
                    continue
                if (one := _look(Path(entry), log)) and not self._is_store(one.path):
                    alike.append(one)
        times = [one.status.st_mtime_ns for one in alike if one.is_numbered]
        since = self.since.setdefault(log, max(times, default=0))
        return [
            one
            for one in alike
            if (one.inode, str(log)) in read or (one.is_numbered and one.status.st_mtime_ns > since)
        ]

    def _is_store(self, path: Path) -> bool:
        store = self._context.store
        return store is not None and path.name in (store.name, f"{store.name}.wal")


def _is_being_packed(path: Path, present: set[Path]) -> bool:
    return path.suffix in _PACKED and path.with_suffix("") in present


def _pattern(path: Path) -> str:
    return str(path.parent.resolve() / path.name)


def _family(path: Path, logs: set[Path]) -> Path:
    parts = _ROTATED.fullmatch(path.name)
    return log if parts and (log := path.with_name(parts[1])) in logs else path


def _look(path: Path, family: Path) -> ListedFile | None:
    try:
        status = path.stat()
    except FileNotFoundError:
        return None
    return ListedFile(path, status, family) if stat.S_ISREG(status.st_mode) else None


def _age(found: ListedFile) -> tuple[int, int]:
    """Of two that were last written at one time, `app.log.2` is older than `app.log.1`."""
    number = re.search(r"\.(\d{1,3})(\.\D+)?$", found.path.name)
    return found.status.st_mtime_ns, -int(number[1]) if number else 0
