"""Files that hold tables: puts them on a stage, and takes up a stage that was interrupted."""

import hashlib
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import Any

from miner.core.batch import Delivery
from miner.errors import InputError
from miner.formats.context import Context
from miner.formats.cursor import Cursor
from miner.sources import frames, streams
from miner.sources.files.ledger import Entry, Ledger, command
from miner.sources.files.matcher import Match
from miner.sources.staging.stage import Chunks, Member, Stage

_CHUNK_BYTES = 8 << 20


class TableFiles:
    def __init__(self, context: Context, ledger: Ledger) -> None:
        self._context, self._ledger = context, ledger
        self._stage: Stage | None = None
        self._added: list[tuple[Path, Any, Cursor]] = []

    def close(self) -> None:
        if self._stage:
            self._stage.close()
        self._stage, self._added = None, []

    def add(self, path: Path, parser: Any, cursor: Cursor) -> None:
        """Reads the file from the cursor on. A Parquet file has no parser."""
        self._stage = self._stage or Stage(self._context)
        self._added.append((path, parser, cursor))
        self._ledger.record(self._stage.add(self._member(path, parser, cursor, None)))

    def holds(self, load: int) -> bool:
        return any(cursor.load == load for _, _, cursor in self._added)

    def unstage(self, loads: Sequence[int]) -> list[int]:
        """Drops those loads from the stage. Returns what the store must then withdraw."""
        added = self._added
        dropped = [cursor for _, _, cursor in added if cursor.load in loads]
        if dropped:
            self.close()
            for path, parser, cursor in added:
                if cursor.load not in loads:
                    self.add(path, parser, cursor)
        withdraws = {*loads, *(load for cursor in dropped for load in cursor.withdraws)}
        return sorted(withdraws - {cursor.load for cursor in dropped})

    def deliveries(self) -> Iterator[Delivery]:
        if self._stage:
            yield from self._stage.deliveries()
        self.close()

    def _parquet(self, path: Path, start: Cursor) -> Member:
        end = start.copy()
        with path.open("rb") as file:
            end.digest, end.offset = hashlib.file_digest(file, start.digest.copy), file.tell()
        return frames.parquet(path, end.progress(start.marks.form, finished=False), self._context)

    def _member(self, path: Path, parser: Any, start: Cursor, end: int | None) -> Member:
        if parser is None:
            return self._parquet(path, start)

        def chunks(found_end: int | None) -> Chunks:
            """A file that is still growing is read no further the second time."""
            stop = end or found_end
            limit = None if stop is None else stop - start.offset
            with streams.open_bytes(path, self._context.inputs.encoding, start.offset) as stream:
                yield from streams.whole_lines(stream, _CHUNK_BYTES, _CHUNK_BYTES, limit)

        return Member.of_text(parser, start, chunks)

    def resume(self, paths: Sequence[Path], finished: set[Path]) -> Iterator[Delivery]:
        """Finishes each stage that one of these files was in. Notes the files that end with it.

        A stage that has lost a load to `unload` is left, so that its other loads are withdrawn.
        """
        files: dict[int, tuple[Path, Match]] = {}
        stages: dict[int, Path] = {}
        for path in filter(Path.is_file, paths):
            match = Match(path, self._ledger, self._context)
            for load, prefix in match.prefixes.items():
                if load not in files or not prefix.following:
                    files[load] = path, match
            if match.earlier and match.earlier.stage:
                stages[match.earlier.stage] = path
        for first, path in sorted(stages.items()):
            entries = self._ledger.stage(first)
            missing = [entry for entry in entries if entry.id not in files]
            if any(entry.load.unloaded for entry in entries) or (missing and self._context.again):
                continue
            if missing:
                advice = command("unload", self._context.store, [entry.id for entry in missing])
                raise InputError(
                    f"{path} was partly loaded together with {missing[0].load.source}; give that "
                    f"file too, as it was, or take it out with {advice} and run this command again"
                )
            with closing(Stage(self._context, entries[0].position.stage)) as stage:
                for entry in entries:
                    stage.add(self._as_before(*files[entry.id], entry))
                yield from stage.deliveries()
            for entry in entries:
                file, match = files[entry.id]
                finished |= set() if match.prefixes[entry.id].following else {file}

    def _as_before(self, path: Path, match: Match, entry: Entry) -> Member:
        load, position = entry
        parser = streams.parser_of(path, self._context, position.form) if match.is_text else None
        cursor = match.cursor_after(match.prefixes.get(position.after or 0))
        cursor.load, cursor.source, cursor.origin = load.id, load.source, load.origin
        cursor.marks = replace(position, stage=None)
        return self._member(path, parser, cursor, position.bytes)
