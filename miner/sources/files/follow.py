"""Follows files and folders as they grow, are rotated, and are truncated."""

import logging
import os
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, suppress
from pathlib import Path
from typing import IO

from miner.core.batch import Delivery
from miner.errors import InputError
from miner.formats.context import Context
from miner.formats.detect import HEAD_BYTES
from miner.sources import live, streams
from miner.sources.files.identity import Places
from miner.sources.files.lineage import Lineage
from miner.sources.files.read import read_files
from miner.sources.files.rotation import Families, ListedFile
from miner.sources.files.tail import Tail

log = logging.getLogger("miner")
_MOST_OPEN = 128  # files; a quiet one beyond these is found again by its content
_GRACE = 5.0  # seconds of quiet after which a rotated file's writer is taken to have left it
_UPLOAD = (1.0, 60.0)  # seconds of quiet after which a packed file is tried, and must be whole
_LISTING_REST = 200  # times the work of listing, unless a folder is seen to change
_CATCHING_UP = 2.0  # seconds


def read(sources: Sequence[str | os.PathLike[str]], context: Context) -> Iterator[Delivery]:
    """Until asked to stop. Then it catches up with what was written, unless that takes long."""
    with closing(Follower(sources, context)) as follower:
        deadline, is_last = None, False
        while not is_last:
            start, is_last = time.monotonic(), context.stopping
            for delivery in follower.poll(relist=is_last):
                yield delivery
                if context.stopping:
                    deadline = deadline or time.monotonic() + _CATCHING_UP
                    if time.monotonic() > deadline:
                        return
            while not context.stopping and (left := context.pace.left(start, live.TICK)):
                time.sleep(min(left, live.TICK))


class Follower:
    def __init__(self, sources: Sequence[str | os.PathLike[str]], context: Context) -> None:
        self._context, self._families = context, Families(sources, context)
        self._folders = {Path(source).expanduser() for source in sources}
        self._places = Places(context)
        self._tails: dict[int, Tail] = {}  # by inode
        self._listed: list[ListedFile] = []
        self._listed_as: list[int] = []
        self._list_at = 0.0
        #: The versions of the files that are not open, and need no look until they change.
        self._done: set[tuple[Path, int, int, int]] = set()
        #: The inodes of the files to read from the top, whatever they begin with.
        self._anew: set[int] = set()
        self._separators: dict[Path, str] = {}  # by family
        if context.again:
            self._anew = {one.inode for one in self._families.find_all() if not one.is_rotated}

    def close(self) -> None:
        for tail in self._tails.values():
            if tail.cursor.held.strip():
                log.info("%s ends within a line, which is left for the next run.", tail.found.path)
            tail.close()

    def poll(self, *, relist: bool = False) -> Iterator[Delivery]:
        """Delivers what has come since the last poll, older files first."""
        for delivery in self._poll(relist or self._should_list()):
            for advance in delivery.advances:
                self._places.record(advance)
            yield delivery

    def _should_list(self) -> bool:
        times = []
        for folder in self._folders:
            with suppress(OSError):
                times.append((folder if folder.is_dir() else folder.parent).stat().st_mtime_ns)
        changed, self._listed_as = times != self._listed_as, times
        return changed or time.monotonic() >= self._list_at

    def _list(self) -> None:
        start = time.thread_time()
        self._listed = self._families.find_all()
        self._folders |= {one.path.parent for one in self._listed}
        self._done &= {one.version for one in self._listed}
        self._list_at = time.monotonic() + _LISTING_REST * (time.thread_time() - start)

    def _poll(self, relist: bool) -> Iterator[Delivery]:
        if not relist:
            for tail in sorted(self._tails.values(), key=lambda tail: not tail.found.is_rotated):
                yield from self._advance(tail)
            return
        self._list()
        for inode in self._tails.keys() - {one.inode for one in self._listed}:
            yield from self._advance(self._tails[inode], is_listed=False)
        for found in self._listed:
            if known := self._tails.get(found.inode):
                known.found = found
                yield from self._advance(known)
            elif found.version not in self._done:
                try:
                    yield from self._attach(found)
                except (InputError, OSError):
                    if not _has_moved(found):
                        raise
                    self._list_at = 0
                    return

    def _advance(self, tail: Tail, *, is_listed: bool = True) -> Iterator[Delivery]:
        status, found = tail.status, tail.found
        yield from tail.drain()
        if tail.is_truncated:
            log.info("%s was truncated; reading it from the top.", found.path)
            self._anew.add(found.inode)
            self._drop(tail)
        elif not status.st_nlink:
            if tail.cursor.held.strip():  # it is left to any file that goes on from this one
                log.warning("%s was deleted while it ended within a line.", found.path)
            self._drop(tail)
        elif (found.is_rotated or not is_listed) and time.time() - status.st_ctime >= _GRACE:
            yield from tail.finish()
            self._drop(tail)
            self._done.add(found.version)
        elif tail.has_stalled():
            log.info("%s ends within a line, which is read once it has a line end.", found.path)

    def _drop(self, tail: Tail) -> None:
        if tail.separator:
            self._separators[tail.found.family] = tail.separator
        self._tails.pop(tail.found.inode).close()
        self._list_at = 0

    def _attach(self, found: ListedFile) -> Iterator[Delivery]:
        with ExitStack() as stack:
            file = stack.enter_context(found.path.open("rb"))
            magic = os.pread(file.fileno(), 12, 0)
            if magic.endswith(b"DUCK"):
                self._done.add(found.version)  # another store, or a published copy
                return
            is_packed = live.is_compressed(magic)
            if streams.container(found.path) or (is_packed and not found.is_rotated):
                yield from self._read_whole(found)
                return
            if (tail := self._tail(file, found)) is None:
                return
            if is_packed:
                yield from tail.unpack()
                yield from tail.finish()
                yield from tail.claim()
                self._done.add(found.version)
                return
            stack.pop_all()
        self._make_room()
        self._tails[found.inode] = tail
        yield from self._advance(tail)
        yield from tail.claim()

    def _tail(self, file: IO[bytes], found: ListedFile) -> Tail | None:
        with streams.open_bytes(found.path, None) as stream:
            head = live.recoder(self._context.inputs.encoding)(stream.read(HEAD_BYTES))
        lineage = Lineage(found, self._listed, head, self._context)
        place = lineage.start() if found.inode in self._anew else lineage.place()
        if _has_moved(found) or os.fstat(file.fileno()).st_ino != found.inode:
            raise FileNotFoundError  # what was just read may have been another file
        if place is None:
            return None
        self._anew.discard(found.inode)
        for other in list(self._tails.values()):
            if other.cursor.load == place.cursor.load:
                self._drop(other)  # this is its copy, and it was truncated
            elif other.found.family == found.family and other.separator:
                self._separators[found.family] = other.separator
        tail = Tail(file, found, place, head, self._context)
        tail.cursor.extra["since"] = self._families.since.setdefault(found.family, 0)
        tail.shaper.likely = self._separators.get(found.family)
        return tail

    def _make_room(self) -> None:
        if len(self._tails) >= _MOST_OPEN:
            quietest = min(self._tails.values(), key=lambda tail: tail.active_at)
            self._drop(quietest)
            self._done.add(quietest.found.version)

    def _read_whole(self, found: ListedFile) -> Iterator[Delivery]:
        """A file that can be read only once it is complete."""
        quiet = time.time() - found.status.st_ctime
        if quiet < _UPLOAD[0]:
            return
        try:
            yield from read_files([found.path], self._context)
        except InputError:
            if quiet >= _UPLOAD[1]:
                raise
        else:
            self._done.add(found.version)


def _has_moved(found: ListedFile) -> bool:
    try:
        return found.path.stat().st_ino != found.inode
    except FileNotFoundError:
        return True
