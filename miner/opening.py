"""Opens a store."""

from __future__ import annotations

import os
from pathlib import Path
from typing import Any

from miner import settings, values
from miner.errors import UsageError
from miner.reader import Reader
from miner.store.database import Database
from miner.writer import Store


def open(
    path: str | os.PathLike[str],
    *,
    read_only: bool = False,
    keep: Any = None,
    force: bool = False,
    **options: Any,
) -> Any:
    """Opens a store, and unless `read_only` creates it and its monitor `main` on first use.

    `options` are the monitor options. They are fixed once the store holds a basket. A `keep` that
    would delete kept baskets takes `force`.
    """
    if read_only:
        if options or keep is not None:
            raise UsageError("a read-only store takes no settings; leave them out")
        return open_reader(path)
    settings.parse_given(options)
    if keep is not None:
        values.span_or_all("keep", keep)
    if not os.path.exists(path):
        settings.Settings.parse(options)  # before a file is made
    store = open_writer(path)
    try:
        store.configure(keep=keep, force=force, **options)
    except BaseException:
        store.close()
        raise
    return store


def open_reader(path: str | os.PathLike[str]) -> Reader:
    return Reader(Database(Path(path), read_only=True))


def open_writer(path: str | os.PathLike[str]) -> Store:
    """Opens or creates a store, and adds no monitor."""
    return Store(Database(Path(path)))
