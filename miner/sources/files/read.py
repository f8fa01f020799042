"""Reads files, each once: what an earlier load has consumed is passed over."""

from __future__ import annotations

import logging
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from miner.core.batch import Delivery
from miner.formats.context import Context
from miner.formats.cursor import Cursor
from miner.formats.lines import Lines
from miner.formats.parser import Parser
from miner.sources import streams
from miner.sources.files.identity import Place, Places, stamp

if TYPE_CHECKING:
    from miner.sources.files.tables import TableFiles

log = logging.getLogger("miner")
_LARGE_WINDOW = 200_000


def read_files(paths: Sequence[Path], context: Context) -> Iterator[Delivery]:
    """Basket lines are delivered as they are read; tables that follow each other, together."""
    reading = _Reading(paths, context)
    try:
        for delivery in reading.deliveries():
            for advance in delivery.advances:
                reading.places.record(advance)
            yield delivery
    finally:
        reading.close()


class _Reading:
    def __init__(self, paths: Sequence[Path], context: Context) -> None:
        self._paths, self._context = paths, context
        self.places = Places(context)
        self._tables: TableFiles | None = None
        self._loaded: list[Path] = []
        # Progress is told in bytes on disk.
        self._total, self._done, self._staged = sum(path.stat().st_size for path in paths), 0, 0

    @property
    def tables(self) -> TableFiles:
        from miner.sources.files.tables import TableFiles

        self._tables = self._tables or TableFiles(self._context, self.places)
        return self._tables

    def close(self) -> None:
        if self._tables:
            self._tables.close()

    def deliveries(self) -> Iterator[Delivery]:
        resumed: set[Path] = set()
        if any("stage" in load.position for load in self._context.loads):
            yield from self.tables.resume(self._paths, resumed)
        for path in self._paths:
            if path in resumed or self.places.is_unchanged(path):
                self._loaded += [path] * (path not in resumed)
                self._total -= path.stat().st_size
            elif not self._context.stopping:
                yield from self._file(path)
        yield from self._flush()
        if len(self._loaded) == 1:
            log.info("%s is already loaded; --again loads it all the same.", self._loaded[0])
        elif self._loaded:
            count = f"{len(self._loaded):,}"
            log.info("%s files are already loaded; --again loads them all the same.", count)

    def _file(self, path: Path) -> Iterator[Delivery]:
        size, stamped = path.stat().st_size, stamp(path)
        text = streams.container(path) != streams.PARQUET
        place = self.places.find(path, text=text)
        if place.earlier and "stage" in place.earlier.position:
            place = self.places.start(path)  # --again has given that stage up
        earlier, cursor = place.earlier, place.cursor
        if earlier and earlier.finished and not place.more:
            self._loaded.append(path)
            self._total -= size
            return
        saved = earlier.position.get("form") if earlier else None
        parser = streams.parser_of(path, self._context, saved) if text else None
        if text and parser is None:
            log.info("%s is empty.", path)
            return
        self._begin(place, stamped)
        if isinstance(parser, Lines):
            yield from self._flush()
            yield from self._lines(path, parser, cursor, size)
        else:
            self.tables.add(path, parser, cursor)
            self._staged += size

    def _begin(self, place: Place, stamped: str | None) -> None:
        earlier, cursor = place.earlier, place.cursor
        cursor.load, cursor.extra = self.places.load_for(place), {"stamp": stamped}
        if earlier:
            cursor.extra["origin"] = earlier.position.get("origin", earlier.id)
            if earlier.source != cursor.source:
                log.info("%s continues %s; only the rest is read.", cursor.source, earlier.source)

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
