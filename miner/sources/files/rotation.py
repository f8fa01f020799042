"""Which files a follower reads. A log and the files that it was rotated to are a family."""

import os
import re
import stat
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from miner.formats.context import Context
from miner.sources.files import paths
from miner.sources.files.ledger import Ledger
from miner.sources.files.names import path_of, spelled

#: Where a rotation's number stands: `app.log.1` and `app.log-20240131`, or `app.1.log`.
AT_THE_END, BEFORE_EXTENSION = "at the end", "before the extension"
_NUMBER = re.compile(r"(?=[.-]\d[\d._T-]*?(\.[A-Za-z]\w*)?$)")
_PACKED = (".gz", ".zst", ".bz2", ".xz")


def logs_named_by(name: str) -> Iterator[tuple[str, str]]:
    """The logs of which a file with this name could be a rotation, each with the style."""
    for number in _NUMBER.finditer(name.rpartition(".")[0] if name.endswith(_PACKED) else name, 1):
        extension = number[1] or ""
        yield name[: number.start()] + extension, BEFORE_EXTENSION if extension else AT_THE_END


class Archive(NamedTuple):
    """A place that a log is rotated to, other than beside it with a number at the end."""

    log: Path
    folder: Path
    style: str

    def has(self, path: Path) -> bool:
        return path.parent == self.folder and (self.log.name, self.style) in logs_named_by(
            path.name
        )


@dataclass(frozen=True)
class ListedFile:
    path: Path
    status: os.stat_result
    #: The path of the log that is being written.
    family: Path
    #: Whether a source names it, and not only its folder or a glob.
    is_named: bool = False

    @property
    def inode(self) -> int:
        return self.status.st_ino

    @property
    def is_rotated(self) -> bool:
        return self.path != self.family

    @property
    def is_numbered(self) -> bool:
        """Whether it is named as a rotation of its family."""
        return any(name == self.family.name for name, _ in logs_named_by(self.path.name))

    @property
    def version(self) -> tuple[Path, int, int, int]:
        return self.path, self.inode, self.status.st_size, self.status.st_mtime_ns

    @property
    def age(self) -> tuple[int, int]:
        """Of two that were last written at one time, `app.log.2` is older than `app.log.1`."""
        number = re.search(r"\.(\d{1,3})(\.\D+\d?)?$", self.path.name)
        return self.status.st_mtime_ns, -int(number[1]) if number else 0


class Families:
    def __init__(self, sources: paths.Sources, ledger: Ledger, context: Context) -> None:
        self._sources = [Path(source).expanduser() for source in sources]
        self._ledger, self._store = ledger, context.store.resolve() if context.store else None
        #: By family: rotated files that were last written by then predate the following.
        self.since: dict[Path, int] = {}
        #: Each with the time after which its files are read, and the inodes of older ones to read.
        self._archives: dict[Archive, tuple[float, set[int]]] = {}
        #: Why the sources' other files are not read, as of the last listing.
        self.passed_over: dict[Path, str] = {}
        for load, position in ledger.followed:
            self.since[log := path_of(position.family or "")] = position.since or 0
            self._learn(log, path_of(load.source))

    def covers(self, log: Path) -> bool:
        """Whether the sources would name this file, if it were there."""
        return any(
            log.is_relative_to(source.resolve()) if source.is_dir() else _fits(log, source)
            for source in self._sources
        )

    def add(self, archive: Archive, first: ListedFile) -> None:
        """From now on `first` is listed, and so is what was rotated to the archive after it."""
        time, inodes = self._archives.get(archive, (float("inf"), set()))
        later = {one.inode for one in self._archived(archive) if one.age >= first.age}
        self._archives[archive] = min(time, first.status.st_mtime_ns), inodes | later

    def _learn(self, log: Path, path: Path) -> None:
        """Notes that the log was rotated to this path, so that files like it are of its family."""
        for name, style in logs_named_by(path.name):
            if name == log.name and (path.parent, style) != (log.parent, AT_THE_END):
                self._archives.setdefault(Archive(log, path.parent, style), (float("inf"), set()))

    def find_all(self) -> list[ListedFile]:
        """The files to read: what was rotated first, from old to new."""
        named, logs = self._named()
        read = {(entry.position.file, entry.position.family) for entry in self._ledger.followed}
        found = self._in_families(named, {*named, *logs, *self.since}, dict(read))
        for log in logs:
            found += [one for one in self._rotated(log, read) if one.path not in named]
        for archive, (time, inodes) in self._archives.items():
            files = self._archived(archive) if inodes else ()
            found += [one for one in files if one.inode in inodes or one.status.st_mtime_ns > time]
        present = {one.path for one in found}
        found = [one for one in found if not _is_being_packed(one.path, present)]
        rotated = sorted((one for one in found if one.is_rotated), key=lambda one: one.age)
        ordered = rotated + [one for one in found if not one.is_rotated]
        return list({one.inode: one for one in ordered}.values())

    def _named(self) -> tuple[dict[Path, bool], set[Path]]:
        """The files that the sources name now, and the logs whose rotations they may not name.

        Each file comes with whether it is named itself. A log is missing while it is rotated.
        """
        named, logs, self.passed_over = dict[Path, bool](), set[Path](), {}
        for source in self._sources:
            listing = paths.Listing([source], self._store, may_lack=True)
            listed = {
                one.parent.resolve() / one.name: one in listing.named for one in listing.files
            }
            named |= listed
            self.passed_over |= listing.passed_over
            if not source.is_dir():
                logs |= {*listed, *(log for log in self.since if _fits(log, source))}
        return named, {log for log in logs if self._family(log, logs) == log}

    def _in_families(
        self, named: dict[Path, bool], logs: set[Path], read: dict[int | None, str | None]
    ) -> list[ListedFile]:
        """`read` has the family under which an inode was followed."""
        found = [one for path in named if (one := look(path, path))]
        for one in found:
            if (family := read.get(one.inode)) and family != spelled(one.path):
                self._learn(path_of(family), one.path)
        return [
            ListedFile(one.path, one.status, self._family(one.path, logs), named[one.path])
            for one in found
        ]

    def _family(self, path: Path, logs: set[Path]) -> Path:
        for name, style in logs_named_by(path.name):
            if style == AT_THE_END and (log := path.with_name(name)) in logs:
                return log
        return next((archive.log for archive in self._archives if archive.has(path)), path)

    def _archived(self, archive: Archive) -> list[ListedFile]:
        return [one for one in self._alike(archive.log, archive.folder) if archive.has(one.path)]

    def _alike(self, log: Path, folder: Path) -> list[ListedFile]:
        """The files there whose names begin as the log's does."""
        alike, stem = list[ListedFile](), log.name.partition(".")[0]
        with suppress(OSError), os.scandir(folder) as entries:
            for path in (Path(entry) for entry in entries if entry.name.startswith(stem)):
                if path != log and not paths.belongs_to(self._store, path):
                    alike += filter(None, [look(path, log)])
        return alike

    def _rotated(self, log: Path, read: set[tuple[int | None, str | None]]) -> list[ListedFile]:
        """Beside the log: files with its rotated names, and any that it was renamed to."""
        alike, usual = self._alike(log, log.parent), Archive(log, log.parent, AT_THE_END)
        times = {one.inode: one.status.st_mtime_ns for one in alike if usual.has(one.path)}
        since = self.since.setdefault(log, max(times.values(), default=0))
        return [
            one
            for one in alike
            if (one.inode, spelled(log)) in read or times.get(one.inode, since) > since
        ]


def _is_being_packed(path: Path, present: set[Path]) -> bool:
    return path.suffix in _PACKED and path.with_suffix("") in present


def _fits(log: Path, source: Path) -> bool:
    pattern = str(source.parent.resolve() / source.name)
    return str(log) == pattern or log.match(pattern)


def look(path: Path, family: Path) -> ListedFile | None:
    try:
        status = path.stat()
    except FileNotFoundError:
        return None
    return ListedFile(path, status, family) if stat.S_ISREG(status.st_mode) else None
