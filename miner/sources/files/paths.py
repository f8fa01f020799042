"""Files, folders and globs to a list of files."""

import glob
import os
import re
from collections.abc import Sequence
from pathlib import Path

from miner.errors import InputError

#: What else a folder of exports holds: files being written, backups, notes, sums and stores.
_NO_INPUT = re.compile(
    r"(?i)^(readme|license|thumbs\.db|desktop\.ini)|~$"
    r"|\.(tmp|part|partial|filepart|crdownload|bak|lock|md|html|pdf|md5|sha256|duckdb(\..*)?)$"
)


def expand(sources: Sequence[str | os.PathLike[str]], store: Path | None = None) -> list[Path]:
    """The files in the order given; those of a folder or glob by name, `day2` before `day10`."""
    files: list[Path] = []
    for source in sources:
        path = Path(source).expanduser()
        if path.is_dir():
            found = [one for one in path.rglob("*") if _may_be_input(one.relative_to(path))]
        elif path.exists():
            if _belongs_to(store, path):
                raise InputError(f"{path} is the store itself; name the input after the store")
            files.append(path)
            continue
        elif not (found := [Path(name) for name in glob.glob(str(path), recursive=True)]):
            raise InputError(f"{path} does not exist; check the path")
        found = [one for one in found if one.is_file() and not _belongs_to(store, one)]
        files += sorted(found, key=_natural)
    return files


def _may_be_input(path: Path) -> bool:
    hidden = any(part.startswith((".", "~$", "_")) for part in path.parts)
    return not hidden and not _NO_INPUT.search(path.name)


def _belongs_to(store: Path | None, path: Path) -> bool:
    """Whether this is the store, or one of the files that stand beside it under its name."""
    if store is None:
        return False
    real, own = path.resolve(), store.resolve()
    return real.parent == own.parent and real.name in (own.name, own.name + ".wal")


def _natural(path: Path) -> list[str | int]:
    parts = re.split(r"([0-9]+)", str(path))
    return [int(part) if index % 2 else part for index, part in enumerate(parts)]
