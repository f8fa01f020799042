"""Reads files, each once: what an earlier load has consumed is passed over."""

from __future__ import annotations

import logging
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from miner.core.batch import Batch, Delivery
from miner.core.sets import Sets
from miner.formats.context import Context
from miner.formats.cursor import Cursor
from miner.formats.lines import Lines
from miner.formats.parser import FILTERED, MisreadError, Parser
from miner.sources import streams
from miner.sources.files.content import stamp
from miner.sources.files.ledger import Entry, Ledger, command
from miner.sources.files.matcher import Match
from miner.sources.files.names import source_of, spelled

if TYPE_CHECKING:
    from miner.sources.files.tables import TableFiles

log = logging.getLogger("miner")
_LARGE_WINDOW = 200_000


def read_files(
    paths: Sequence[Path],
    context: Context,
    named: Collection[Path] = (),
    ledger: Ledger | None = None,
) -> Iterator[Delivery]:
    """Basket lines are delivered as they are read; tables that follow each other, together.

    The `named` files were given themselves, and not by their folder or a glob.
    """
    ledger = ledger or Ledger(context.loads)
    reading = _Reading(paths, named, ledger, context)
    try:
        for delivery in reading.deliveries():
            for advance in delivery.advances:
                ledger.record(advance)
            yield delivery
    finally:
        reading.close()


def tell_unloaded(paths: Sequence[Path], context: Context) -> None:
    advice = command("ingest", context.store, [spelled(paths[0]), "--again"])
    log.info("%s unloaded, and stays out until you run %s.", _subject(paths, "was"), advice)


def _subject(paths: Sequence[Path], verb: str) -> str:
    others = f" (like {len(paths) - 1:,} more)" * (len(paths) > 1)
    return f"{spelled(paths[0])}{others} {verb}"


class _Reading:
    def __init__(
        self, paths: Sequence[Path], named: Collection[Path], ledger: Ledger, context: Context
    ) -> None:
        self._paths, self._named, self._ledger, self._context = paths, named, ledger, context
        self._tables: TableFiles | None = None
        finished = [entry for entry in ledger.entries if entry.load.finished]
        finished.sort(key=lambda entry: not entry.load.unloaded)
        self._stamps = {(entry.load.source, entry.position.stamp): entry for entry in finished}
        self._commands = [load.command or 0 for load in context.loads if not load.unloaded]
        #: The files that have nothing new, each with the loads that brought it.
        self._passed: list[tuple[Path, list[Entry]]] = []
        #: With `replace`, the files that were merged before, and are not named themselves.
        self._merged: dict[Path, list[Entry]] = {}
        self._has_read = False
        # Progress is told in bytes on disk.
        self._total, self._done, self._staged = sum(path.stat().st_size for path in paths), 0, 0

    @property
    def tables(self) -> TableFiles:
        from miner.sources.files.tables import TableFiles

        self._tables = self._tables or TableFiles(self._context, self._ledger)
        return self._tables

    def close(self) -> None:
        if self._tables:
            self._tables.close()

    def deliveries(self) -> Iterator[Delivery]:
        resumed: set[Path] = set()
        if any(entry.stage and not entry.load.finished for entry in self._ledger.entries):
            changed = [path for path in self._paths if not self._unchanged(path)]
            yield from self.tables.resume(changed, resumed)
        again, self._has_read = self._to_read_again(), bool(resumed)
        for path in self._paths:
            if path in resumed:
                self._total -= path.stat().st_size
            elif not self._context.stopping:
                yield from self._file(path, again=path in again)
        for path in self._to_replace():
            yield from self._file(path, replacing=True)
        yield from self._flush()
        self._tell_passed()

    def _unchanged(self, path: Path) -> Entry | None:
        """The file's last load, if it has not been touched since. It is not opened."""
        entry = self._stamps.get((source_of(path), now)) if (now := stamp(path)) else None
        return self._ledger.get(entry.id) if entry else None

    def _to_read_again(self) -> set[Path]:
        """In a folder or glob that has unloaded files, `again` is about those alone."""
        ledger, context, unloaded = self._ledger, self._context, set[Path]()
        if context.again and any(load.unloaded for load in context.loads):
            unloaded = {p for p in self._paths if _has_unloaded(Match(p, ledger, context).chain)}
        return {*unloaded, *self._named} if unloaded else set(self._paths if context.again else ())

    def _to_replace(self) -> list[Path]:
        """Where nothing is new, `replace` is about what the last command merged."""
        last = max(self._commands, default=0)
        paths = [
            path
            for path, loads in self._merged.items()
            if not self._has_read and any(one.load.command == last for one in loads)
        ]
        self._passed = [one for one in self._passed if one[0] not in paths]
        self._merged = {path: loads for path, loads in self._merged.items() if path not in paths}
        self._total += sum(path.stat().st_size for path in paths)
        return paths

    def _tell_passed(self) -> None:
        unloaded = [path for path, chain in self._passed if _has_unloaded(chain)]
        loaded = [path for path, chain in self._passed if not _has_unloaded(chain)]
        if len(loaded) == 1:
            log.info("%s is already loaded.", spelled(loaded[0]))
        elif loaded:
            log.info("%s files are already loaded.", f"{len(loaded):,}")
        if unloaded:
            tell_unloaded(unloaded, self._context)
        if merged := [p for p, loads in self._merged.items() if any(e.load.merged for e in loads)]:
            advice = command("ingest", self._context.store, [spelled(merged[0]), "--replace"])
            log.info("%s merged earlier; to replace, run %s.", _subject(merged, "was"), advice)

    def _is_to_replace(self, path: Path, chain: list[Entry]) -> bool:
        """Whether `replace` names a file that was merged without it. One in a folder is noted."""
        if not self._context.replace or self._context.follow or _has_unloaded(chain):
            return False
        is_merged = any(entry.load.merged for entry in chain)
        if is_merged and path in self._named:
            return True
        if merged := [entry for entry in chain if entry.load.merged or self._may_cancel(entry)]:
            self._merged[path] = merged
        return False

    def _may_cancel(self, entry: Entry) -> bool:
        """Whether `replace` might have cancelled baskets for rows that it left out."""
        load, has_ids = entry.load, self._context.inputs.basket
        return bool(has_ids and FILTERED in load.dropped and not load.options.get("replace"))

    def _pass(self, path: Path, chain: list[Entry]) -> None:
        self._passed.append((path, chain))
        self._total -= path.stat().st_size

    def _file(
        self, path: Path, *, again: bool = False, replacing: bool = False
    ) -> Iterator[Delivery]:
        if not (again or replacing) and (entry := self._unchanged(path)):
            chain = self._ledger.chain(entry)
            if not self._is_to_replace(path, chain):
                self._pass(path, chain)
                return
        stamped, match = stamp(path), Match(path, self._ledger, self._context)
        if again:
            match.again()
        else:
            match.refuse_edited()
            if match.is_replaced:
                self._pass(path, [])
                return
            replacing = replacing or self._is_to_replace(path, match.chain)
            match.mend()
            if replacing:
                match.from_the_top()
        if match.is_read and not match.withdrawn:
            self._pass(path, match.chain)
        else:
            yield from self._read(path, match, stamped)

    def _read(self, path: Path, match: Match, stamped: str | None) -> Iterator[Delivery]:
        size, earlier, cursor = path.stat().st_size, match.earlier, match.begin()
        cursor.marks = replace(cursor.marks, stamp=stamped)
        if match.withdrawn:
            log.info("%s: what an earlier load read of a part of it is taken back.", cursor.source)
            if self._tables:
                cursor.withdraws = self._tables.unstage(cursor.withdraws)
        if earlier and match.is_read:
            self._total -= size
            if self._tables and self._tables.holds(earlier.id):
                yield from self._flush()  # or this would vouch for rows that are not committed
            yield Delivery(Batch(Sets.of()), [cursor.progress(match.form or {}, finished=True)])
            return
        parser = streams.parser_of(path, self._context, match.form) if match.is_text else None
        if match.is_text and parser is None:
            log.info("%s is empty.", spelled(path))
            return
        self._has_read = True
        if earlier and earlier.load.source != cursor.source:
            log.info("%s continues %s; only the rest is read.", cursor.source, earlier.load.source)
        if not isinstance(parser, Lines):
            self.tables.add(path, parser, cursor)
            self._staged += size
            return
        yield from self._flush()
        try:
            yield from self._lines(path, parser, cursor, size)
        except MisreadError:
            self._ledger.misread.add(cursor.amends or 0)
            whole = Match(path, self._ledger, self._context)
            whole.mend()
            whole.withdrawn |= match.withdrawn
            yield from self._read(path, whole, stamped)

    def _lines(self, path: Path, parser: Parser, cursor: Cursor, size: int) -> Iterator[Delivery]:
        with streams.open_bytes(path, self._context.inputs.encoding, cursor.offset) as stream:
            for chunk, last in streams.whole_lines(
                stream, *self._chunk_sizes(size - cursor.offset)
            ):
                for delivery in cursor.deliver(parser, chunk, last=last):
                    # Of a compressed file only the end can be told.
                    share = 1 if last else min(cursor.offset / size, 0.99)
                    yield replace(delivery, progress=self._progress(share * size))
                    del delivery
                del chunk
        self._done += size

    def _chunk_sizes(self, size: int) -> tuple[int, int]:
        """The first is a part of the file, so that mining starts soon.

        A commit writes its last two windows of baskets, so a large window gets only large ones.
        """
        least, most = streams.CHUNK_BYTES
        window = max((w for w in self._context.windows if isinstance(w, int)), default=0)
        largest = most * min(1 + window // _LARGE_WINDOW, 4)
        return largest if largest > most else min(max(size // 3, least), most), largest

    def _flush(self) -> Iterator[Delivery]:
        for delivery in self._tables.deliveries() if self._tables else ():
            yield replace(
                delivery, progress=self._progress((delivery.progress or 0) * self._staged)
            )
        self._done, self._staged = self._done + self._staged, 0

    def _progress(self, more: float) -> float:
        return min((self._done + more) / max(self._total, 1), 1)


def _has_unloaded(chain: Sequence[Entry]) -> bool:
    return any(entry.load.unloaded for entry in chain)
