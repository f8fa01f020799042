"""Opens a store."""

from __future__ import annotations

import logging
import os
import time
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, Unpack, overload

from miner.api.reader import Reader
from miner.core.periods import SECOND, Duration
from miner.errors import StoreBusyError, UsageError
from miner.options import values
from miner.options.declaring import read
from miner.options.monitor import MonitorOptions, Settings
from miner.store import failures, files, lock
from miner.store.database import Database

if TYPE_CHECKING:
    from miner.api.store import Store

log = logging.getLogger("miner")
AnyPath = str | os.PathLike[str]
Wait = float | str | None
_DEFAULT_WAIT = 60.0


@overload
def open(path: AnyPath, *, read_only: Literal[True]) -> Reader: ...


@overload
def open(
    path: AnyPath,
    *,
    read_only: Literal[False] = False,
    keep: int | str | None = None,
    force: bool = False,
    wait: Wait = None,
    publish: AnyPath | None = None,
    publish_every: str | None = None,
    **options: Unpack[MonitorOptions],
) -> Store: ...


@overload
def open(path: AnyPath, *, read_only: bool) -> Reader: ...


def open(
    path: AnyPath,
    *,
    read_only: bool = False,
    keep: int | str | None = None,
    force: bool = False,
    wait: Wait = None,
    publish: AnyPath | None = None,
    publish_every: str | None = None,
    **options: Unpack[MonitorOptions],
) -> Reader:
    """Opens a store, and unless `read_only` creates it and its monitor `main` on first use.

    `options` are the monitor options. They are fixed once the store holds a basket. A `keep` that
    would delete kept baskets takes `force`. A writer waits up to `wait` seconds (default 60) for
    another process to let go of the store; a reader never has to. `publish` names a copy to keep
    up to date until the store is closed, as often as its size allows or as `publish_every` says.

    >>> with miner.open("shop.duckdb", window="28d", min_support="0.5%") as store:
    ...     store.status()["monitors"][0]["window"]
    '28d'
    """
    if read_only:
        if options or keep is not None or publish is not None:
            raise UsageError("a read-only store takes no settings; leave them out")
        return open_reader(path)
    _check(_path(path), keep, publish, options)
    if publish_every is not None and publish is None:
        raise UsageError("--publish-every needs --publish PATH")
    every = publish_every and values.duration("publish_every", publish_every).length / SECOND
    store = open_writer(path, wait)
    try:
        store.configure(keep=keep, force=force, **options)
        if publish is not None:
            store.publish(publish, every or None)
    except BaseException:
        store.close()
        raise
    return store


def _path(path: AnyPath) -> Path:
    return Path(path).expanduser()


def _check(path: Path, keep: Any, publish: AnyPath | None, options: MonitorOptions) -> None:
    """Refuses what it can before a file is made or waited for."""
    read(MonitorOptions, options)
    if not os.path.exists(path):
        Settings.parse(options)
    if keep is not None:
        values.span_or_all("keep", keep)
    if publish is not None:
        from miner.store.sharing import publishing

        publishing.checked_target(path, publish)


def open_reader(path: AnyPath) -> Reader:
    """The store itself if no writer holds it; otherwise a copy as of its last commit."""
    try:
        if not files.is_sealed(_path(path)):
            return Reader(Database(_path(path), read_only=True))
    except StoreBusyError:
        pass
    from miner.api.copy_reader import CopyReader

    return CopyReader(_path(path))


def open_writer(path: AnyPath, wait: Wait = None, knock: bool = False) -> Store:
    """Opens or creates a store, and adds no monitor. A `knock` asks its holder to let go."""
    from miner.api.store import Store

    file, patience, start = _path(path), _seconds(wait), time.monotonic()
    is_knocking = told = False
    with ExitStack() as stack:
        while True:
            try:
                return Store(Database(file, borrows=knock))
            except files.HeldError as error:
                waited = time.monotonic() - start
                if waited >= patience:
                    raise StoreBusyError(
                        f"{error.held} after {patience:g} s; stop it, or allow a longer --wait"
                    ) from None
                if waited >= 2 and not told:
                    log.info("%s; waiting up to %g s.", error.held, patience)
                    told = True
            if knock and not is_knocking:  # one knocks at a time
                with failures.beside(file):
                    is_knocking = stack.enter_context(lock.holding(file.resolve(), lock.KNOCK))
            time.sleep(0.02)  # often, to slip in between readers


def _seconds(wait: Wait) -> float:
    if duration := Duration.parse(wait):
        return duration.length / SECOND
    try:
        if (seconds := _DEFAULT_WAIT if wait is None else float(str(wait).removesuffix("s"))) >= 0:
            return seconds
    except ValueError:
        pass
    raise UsageError(f"--wait takes seconds, or a duration such as 5m, not {wait}")
