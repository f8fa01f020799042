"""Files, folders and globs to a list of files, and what was passed over on the way."""

import glob
import logging
import os
import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from miner.errors import InputError
from miner.formats.context import Context
from miner.sources.files.names import spelled

log = logging.getLogger("miner")
Sources = Sequence[str | os.PathLike[str]]
_MOST_NAMED = 5
#: What else a folder of exports holds. The first two kinds may be folders too.
_NO_INPUT = {
    "hidden": r"^\.",
    "a marker or scratch name": r"^_[a-z][^.]*$",  # Spark's `_SUCCESS` and `_temporary`
    "temporary": r"^~\$|\.(tmp|partial|filepart|crdownload|lock)$|^(?!\d+\.part$).*\.part$",
    "a backup": r"~$|\.bak$",
    "a note": r"^(readme|licen[sc]e)(\.(txt|rst))?$|\.(md|html|pdf)$",
    "a system file": r"^(thumbs\.db|desktop\.ini)$",
    "a checksum": r"\.(md5|sha256)$",
    "a store": r"\.duckdb(\..*)?$",
}
_FILE_RULES = [(cause, re.compile(pattern, re.IGNORECASE)) for cause, pattern in _NO_INPUT.items()]
_FOLDER_RULES = _FILE_RULES[:2]


class Listing:
    """The files in the order given; those of a folder or glob by name, `day2` before `day10`."""

    def __init__(self, sources: Sources, store: Path | None, *, may_lack: bool = False) -> None:
        """With `may_lack`, a source that is not there has no files, and is no error."""
        self._store = store.resolve() if store else None
        self.files: list[Path] = []
        #: Those that a source names itself.
        self.named: set[Path] = set()
        #: Why each other thing is not read.
        self.passed_over: dict[Path, str] = {}
        for source in sources:
            self._add(Path(source).expanduser(), may_lack)

    def _add(self, path: Path, may_lack: bool) -> None:
        if path.is_dir():
            _refuse_managed([path.resolve(), *path.resolve().parents])
            self.files += sorted(self._walk(path, set()), key=_natural)
        elif path.exists():
            if ending := belongs_to(self._store, path.resolve()):
                raise InputError(
                    f"{path} is the store itself; name the input after the store"
                    if ending == "store"
                    else f"{path} is named like the store's own files; rename it or the store"
                )
            self.files.append(path)
            self.named.add(path)
        elif found := [Path(name) for name in glob.glob(str(path), recursive=True)]:
            self.files += sorted(self._matched(found), key=_natural)
        elif not may_lack:
            raise InputError(f"{path} does not exist; check the path")

    def _matched(self, found: list[Path]) -> Iterator[Path]:
        parents = {one.parent for one in found}
        above = {up for parent in map(Path.resolve, parents) for up in (parent, *parent.parents)}
        _refuse_managed(sorted(above))
        spilled = [folder for folder in above if belongs_to(self._store, folder) == "tmp"]
        for path in found:
            real = Path(os.path.realpath(path))
            if belongs_to(self._store, real) or any(map(real.is_relative_to, spilled)):
                continue
            if path.is_file():
                yield path
            elif path not in parents:
                self.passed_over[path] = "a folder" if path.is_dir() else "not a file"

    def _walk(self, folder: Path, seen: set[Path]) -> Iterator[Path]:
        """Follows links, and enters each folder once."""
        if (real := folder.resolve()) in seen:
            return
        seen.add(real)
        try:
            with os.scandir(folder) as scan:
                entries = sorted(scan, key=lambda entry: (entry.is_symlink(), entry.name))
        except OSError as error:
            self.passed_over[folder] = f"unreadable: {error.strerror}"
            return
        _refuse_managed([folder])
        for entry in entries:
            path, is_link = folder / entry.name, entry.is_symlink()
            target = Path(os.path.realpath(path)) if is_link else real / entry.name
            if belongs_to(self._store, target):
                continue
            is_folder = os.path.isdir(path)
            rules = _FOLDER_RULES if is_folder else _FILE_RULES
            if cause := next((cause for cause, rule in rules if rule.search(entry.name)), None):
                self.passed_over[path] = cause
            elif is_folder:
                yield from self._walk(path, seen)
            elif os.path.isfile(path):
                yield path
            else:
                self.passed_over[path] = "a broken link" if is_link else "unreadable or not a file"


def belongs_to(store: Path | None, real: Path) -> str | None:
    """`store` for the store, and the ending of a file that miner puts beside it. Paths are real."""
    if store is None or real.parent != store.parent or not real.name.startswith(store.name):
        return None
    own = re.fullmatch(r"|\.(wal|tmp|(?:\w+\.)?lock)", real.name[len(store.name) :])
    return own and (own[1] or "store")


def listed(sources: Sources, context: Context) -> Listing:
    """The listing for a command that reads it once, with its notes."""
    listing = Listing(sources, context.store)
    tell_passed_over(listing.passed_over, context)
    if not listing.files:
        tell_no_file(sources, context)
    return listing


def tell_passed_over(causes: Mapping[Path, str], context: Context) -> None:
    """Logs one note, which names what is unreadable first, and has the store record all."""
    told = [(spelled(path), cause) for path, cause in causes.items()]
    context.passed_over.extend((spelled(path.absolute()), why) for path, why in causes.items())
    told.sort(key=lambda one: not one[1].startswith("unreadable"))
    if told:
        named = ", ".join(f"{name} ({cause})" for name, cause in told[:_MOST_NAMED])
        more = f" and {len(told) - _MOST_NAMED:,} more" * (len(told) > _MOST_NAMED)
        level = logging.WARNING if told[0][1].startswith("unreadable") else logging.INFO
        log.log(level, "Passed over %s: %s%s.", f"{len(told):,}", named, more)


def tell_no_file(sources: Sources, context: Context) -> None:
    log.warning("There is no file to read in %s.", ", ".join(map(spelled, sources)))
    context.passed_over.extend((spelled(Path(s).absolute()), "no file to read") for s in sources)


def _refuse_managed(folders: Sequence[Path]) -> None:
    """Such a table keeps old and new files side by side, and only its log says which count."""
    for folder in folders:
        is_delta = os.path.isdir(folder / "_delta_log")
        if is_delta or glob.glob("metadata/*.metadata.json*", root_dir=folder):
            raise InputError(
                f"{folder} is {'a Delta Lake' if is_delta else 'an Iceberg'} table, whose files "
                "may hold a row twice; export its rows to Parquet or CSV, and load that"
            )


def _natural(path: Path) -> list[str | int]:
    parts = re.split(r"([0-9]+)", str(path))
    return [int(part) if index % 2 else part for index, part in enumerate(parts)]
