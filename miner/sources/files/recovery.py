"""Looks for a followed file that is not beside its log under the usual names.

With logrotate's `olddir` it is in a folder nearby, and with `extension` it is `app.1.log`. Other
logs have such names too, so a place counts only once a file there proves to be the lost one.
"""

import os
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from miner.errors import InputError
from miner.sources.files import content
from miner.sources.files.ledger import Entry, Ledger
from miner.sources.files.names import path_of
from miner.sources.files.rotation import Archive, Families, ListedFile, logs_named_by, look


class Recovery:
    def __init__(self, families: Families, ledger: Ledger, encoding: str | None) -> None:
        self._families, self._ledger, self._encoding = families, ledger, encoding
        #: By a log's folder and name, the files nearby that are named as its rotations.
        self._nearby: dict[Path, dict[str, list[tuple[Path, str]]]] = {}

    def lost(self, listed: Sequence[ListedFile]) -> list[Entry]:
        """The unfinished loads whose files cannot be found. `Families` learns of any that can."""
        files: dict[Path | int | None, list[ListedFile]] = defaultdict(list)
        for one in listed:
            files[one.family].append(one)
            files[one.inode].append(one)
        entries = [one for one in self._ledger.followed if self._families.covers(_log_of(one))]
        newest = {entry.position.family: entry for entry in entries if entry.position.bytes}
        lost = []
        for entry in entries:
            if entry.load.finished and entry is not newest.get(entry.position.family):
                continue
            known = dict.fromkeys(files[entry.position.file] + files[_log_of(entry)])
            holder = next((one for one in known if self._holds(one, entry)), None)
            if holder and not holder.is_rotated:
                continue
            if not (self.search(entry) or holder or entry.load.finished):
                lost.append(entry)
        return lost

    def search(self, entry: Entry) -> bool:
        """Whether the load's file is found. It is listed from now on, with those rotated later."""
        log = _log_of(entry)
        alike = self._rotations_near(log.parent).get(log.name, [])
        files = [(one, style) for path, style in alike if (one := look(path, log))]
        for one, style in sorted(files, key=lambda pair: pair[0].age, reverse=True):
            is_anothers = one.path.parent != log.parent and one.path.with_name(log.name).exists()
            if not is_anothers and self._holds(one, entry):
                self._families.add(Archive(log, one.path.parent, style), one)
                return True
        return False

    def _holds(self, found: ListedFile, entry: Entry) -> bool:
        if not entry.position.bytes:
            return found.inode == entry.position.file
        with suppress(InputError):
            return content.begins_with(found.path, self._encoding, entry)
        return False

    def _rotations_near(self, folder: Path) -> dict[str, list[tuple[Path, str]]]:
        if folder not in self._nearby:
            found = self._nearby[folder] = defaultdict[str, list[tuple[Path, str]]](list)
            for place in {folder, *_inside(folder, True), *_inside(folder.parent, True)}:
                for path in _inside(place, False):
                    for name, style in logs_named_by(path.name):
                        found[name].append((path, style))
        return self._nearby[folder]


def _log_of(entry: Entry) -> Path:
    return path_of(entry.position.family or "")


def _inside(folder: Path, folders: bool) -> Iterator[Path]:
    """Its subfolders, or else its files."""
    with suppress(OSError), os.scandir(folder) as entries:
        yield from (Path(entry) for entry in entries if os.path.isdir(entry) == folders)
