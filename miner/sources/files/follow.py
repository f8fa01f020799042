"""Follows files and folders as they grow, are rotated, and are truncated."""

import logging
import os
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, suppress
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import IO

from miner.core.batch import Batch, Delivery, LoadProgress
from miner.core.sets import Sets
from miner.errors import InputError
from miner.formats.context import Context
from miner.formats.parser import MisreadError
from miner.sources import live, streams
from miner.sources.files import paths
from miner.sources.files.content import SAMPLE_BYTES
from miner.sources.files.kinship import Kinship
from miner.sources.files.ledger import Entry, Ledger
from miner.sources.files.matcher import Match
from miner.sources.files.read import read_files, tell_unloaded
from miner.sources.files.recovery import Recovery
from miner.sources.files.rotation import Families, ListedFile
from miner.sources.files.tail import Tail

log = logging.getLogger("miner")
_MOST_OPEN = 128  # files; a quiet one beyond these is found again by its content
_GRACE = 5.0  # seconds of quiet after which a rotated file's writer is taken to have left it
_UPLOAD = (1.0, 60.0)  # seconds of quiet after which a packed file is tried, and must be whole
_LISTING_REST = 200  # times the work of listing, unless a folder is seen to change
_CATCHING_UP = 2.0  # seconds
VANISHED = "gone or overwritten while no follower ran, with an unknown rest"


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
        self._context, self._ledger = context, Ledger(context.loads)
        self._families = Families(sources, self._ledger, context)
        self._folders = {Path(source).expanduser() for source in sources}
        self._tails: dict[int, Tail] = {}  # by inode
        self._listed: list[ListedFile] = []
        self._listed_as: list[int] = []
        self._list_at = 0.0
        #: The versions of the files that are not open, and need no look until they change.
        self._done: set[tuple[Path, int, int, int]] = set()
        #: The inodes of the files that were seen to be truncated, and have not been opened since.
        self._truncated: set[int] = set()
        #: What has been said to be passed over, and is still there.
        self._told: set[Path] = set()
        self._stores: set[Path] = set()
        found = self._families.find_all()
        self._again = {one.inode for one in found if context.again and not one.is_rotated}
        self._lost = self._recovery().lost(found)
        latest = {(one.position.file, one.position.family): one.id for one in self._ledger.followed}
        #: The loads that a follower read to the end, as it saw their files being truncated.
        self._left = {entry.id for entry in self._lost} - set(latest.values())
        if not found:
            paths.tell_no_file(sources, context)

    def _recovery(self) -> Recovery:
        return Recovery(self._families, self._ledger, self._context.inputs.encoding)

    def close(self) -> None:
        for tail in self._tails.values():
            if tail.cursor.held.strip():
                log.info("%s ends within a line, which is left for the next run.", tail.found.path)
            tail.close()

    def poll(self, *, relist: bool = False) -> Iterator[Delivery]:
        """Delivers what has come since the last poll, older files first."""
        for delivery in chain(self._poll(relist or self._should_list()), self._give_up_lost()):
            for advance in delivery.advances:
                self._ledger.record(advance)
            yield delivery

    def _give_up_lost(self) -> Iterator[Delivery]:
        """Finishes the loads whose files have vanished, so that each is reported once."""
        lost, self._lost = [one for one in self._lost if self._ledger.get(one.id) is one], []
        gone = [entry.load.source for entry in lost if self._has_unknown_rest(entry)]
        if gone:
            more = f" and {len(gone) - 1:,} more" * (len(gone) > 1)
            log.warning("%s%s: %s; any lines added to it are missing.", gone[0], more, VANISHED)
            self._context.passed_over.extend((source, VANISHED) for source in gone)
        if lost:
            ends = [
                LoadProgress(o.id, o.source, o.position, True, origin=o.origin) for o, _ in lost
            ]
            yield Delivery(Batch(Sets.of()), ends)

    def _has_unknown_rest(self, entry: Entry) -> bool:
        """An empty log cannot be known again, but any rotation of it has been read whole."""
        later = (one for one in self._ledger.followed if one.id > entry.id)
        kin = [one for one in later if one.position.family == entry.position.family]
        if not entry.position.bytes and any(one.load.source != entry.load.source for one in kin):
            return False
        return entry.id not in self._left and not self._ledger.going_on_from(entry.id)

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
        passed_over, told = self._families.passed_over, self._told
        new = {path: cause for path, cause in passed_over.items() if path not in told}
        paths.tell_passed_over(new, self._context)
        self._told = set(passed_over)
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
        try:
            yield from self._read_on(tail, is_listed)
        except MisreadError:
            if not (is_listed and tail.cursor.amends):
                raise
            self._ledger.misread.add(tail.cursor.amends)
            self._drop(tail)

    def _read_on(self, tail: Tail, is_listed: bool) -> Iterator[Delivery]:
        status, found = tail.status, tail.found
        yield from tail.drain(may_match=is_listed and status.st_nlink > 0)
        if tail.is_recognised:
            self._drop(tail)
        elif tail.is_truncated:
            log.info("%s was truncated; reading it from the top.", found.path)
            self._truncated.add(found.inode)
            self._drop(tail)
            if (entry := self._ledger.get(tail.cursor.load)) and entry.position.bytes:
                self._recovery().search(entry)
        elif not status.st_nlink:
            if tail.cursor.held.strip():  # it is left to any file that goes on from this one
                log.warning("%s was deleted while it ended within a line.", found.path)
            else:
                yield from tail.finish()
            self._drop(tail)
        elif (found.is_rotated or not is_listed) and time.time() - status.st_ctime >= _GRACE:
            yield from tail.finish()
            self._drop(tail)
            self._done.add(found.version)
        elif tail.has_stalled():
            log.info("%s ends within a line, which is read once it has a line end.", found.path)

    def _drop(self, tail: Tail) -> None:
        self._tails.pop(tail.found.inode).close()
        self._list_at = 0

    def _attach(self, found: ListedFile) -> Iterator[Delivery]:
        with ExitStack() as stack:
            file = stack.enter_context(found.path.open("rb"))
            magic = os.pread(file.fileno(), 12, 0)
            if magic.endswith(b"DUCK"):
                self._done.add(found.version)  # another store, or a published copy
                if found.path not in self._stores:
                    self._stores.add(found.path)
                    paths.tell_passed_over({found.path: "a store"}, self._context)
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
        match = self._match(found)
        if _has_moved(found) or os.fstat(file.fileno()).st_ino != found.inode:
            raise FileNotFoundError  # what was just read may have been another file
        if match is None:
            return None
        if match.earlier and match.earlier.load.unloaded:
            tell_unloaded([found.path], self._context)
        tail = Tail(file, found, match, self._ledger, self._context)
        cursor = tail.cursor
        self._again.discard(found.inode)
        self._truncated.discard(found.inode)
        for other in list(self._tails.values()):
            # This is its copy, or goes on from it; either way that load must not grow there.
            if other.cursor.load in (cursor.load, cursor.marks.after, *cursor.withdraws):
                self._drop(other)
        since = self._families.since.setdefault(found.family, 0)
        cursor.marks = replace(cursor.marks, since=since)
        return tail

    def _match(self, found: ListedFile) -> Match | None:
        """None if there is nothing to read here for now."""
        encoding, is_truncated = self._context.inputs.encoding, found.inode in self._truncated
        head = streams.head_of(found.path, encoding, growing=True, size=SAMPLE_BYTES).text
        kin = Kinship(found, self._listed, head, self._ledger, encoding)
        match = Match(found.path, self._ledger, self._context, kin)
        if found.inode in self._again:
            match.again()
        elif is_truncated and not (kin.own and kin.is_export(kin.own)):
            match.from_the_top()
        elif any(p.entry.stage and not p.entry.load.finished for p in match.prefixes.values()):
            raise InputError(  # it was sorted, so what is loaded is not the file's first part
                f"{found.path} was partly loaded without --follow; run that command again to "
                "finish it, and then follow it"
            )
        elif not match.is_own and (
            kin.is_being_copied()
            or (not match.prefix and kin.has_nothing_new())
            or match.is_replaced
        ):
            return None
        else:
            if not is_truncated:
                match.refuse_edited()
            match.mend()
        return match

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
            yield from read_files([found.path], self._context, ledger=self._ledger)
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
