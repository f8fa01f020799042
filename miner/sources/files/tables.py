"""Files that hold tables: puts them on a stage, and takes up a stage that was interrupted."""

import hashlib
from collections.abc import Iterator, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any

from miner.core.batch import Delivery, LoadProgress
from miner.core.load import Load
from miner.errors import InputError
from miner.formats.context import Context
from miner.formats.cursor import Cursor
from miner.sources import frames, streams
from miner.sources.files.identity import Places
from miner.sources.staging.stage import Chunks, Member, Stage

_CHUNK_BYTES = 8 << 20


class TableFiles:
    def __init__(self, context: Context, places: Places) -> None:
        self._context, self._places = context, places
        self._stage: Stage | None = None

    def close(self) -> None:
        if self._stage:
            self._stage.close()
            self._stage = None

    def add(self, path: Path, parser: Any, cursor: Cursor) -> None:
        """Reads the file from the cursor on. A Parquet file has no parser."""
        self._stage = self._stage or Stage(self._context)
        cursor.extra["after"] = cursor.amends
        self._places.record(self._stage.add(self._member(path, parser, cursor, None)))

    def deliveries(self) -> Iterator[Delivery]:
        if self._stage:
            yield from self._stage.deliveries()
        self.close()

    def _member(self, path: Path, parser: Any, start: Cursor, end: int | None) -> Member:
        if parser is None:
            with path.open("rb") as file:
                digest, size = hashlib.file_digest(file, start.digest.copy), file.tell()
            position = {"bytes": size, "digest": digest.hexdigest(), "lines": 0, "baskets": 0}
            advance = LoadProgress(start.load, start.source, position | start.extra)
            return frames.parquet(path, advance, self._context)

        def chunks(found_end: int | None) -> Chunks:
            """A file that is still growing is read no further the second time."""
            stop = end or found_end
            limit = None if stop is None else stop - start.offset
            with streams.open_bytes(path, self._context.inputs.encoding, start.offset) as stream:
                yield from streams.whole_lines(stream, _CHUNK_BYTES, _CHUNK_BYTES, limit)

        return Member.of_text(parser, start, chunks)

    def resume(self, paths: Sequence[Path], finished: set[Path]) -> Iterator[Delivery]:
        """Finishes each stage that one of these files was in. Notes the files that end with it."""
        files: dict[int, tuple[Path, bool]] = {}
        stages: dict[int, Path] = {}
        for path in filter(Path.is_file, paths):
            if not self._places.is_unchanged(path):
                text = streams.container(path) != streams.PARQUET
                for earlier, _, more in self._places.matches(path, text=text):
                    if earlier and (earlier.id not in files or not more):
                        files[earlier.id] = path, more
                furthest = self._places.find(path, text=text).earlier
                if furthest and "stage" in furthest.position:
                    stages[furthest.position["stage"]["first"]] = path
        for first, path in sorted(stages.items()):
            loads = [load for load in self._context.loads if _stage_of(load) == first]
            if missing := [load.source for load in loads if load.id not in files]:
                if self._context.again:
                    continue
                raise InputError(
                    f"{path} was partly loaded together with {missing[0]}; give that file too, as "
                    "it was, or add --again to load these files whole on top of that part"
                )
            with closing(Stage(self._context, loads[0].position["stage"])) as stage:
                for load in loads:
                    stage.add(self._as_before(files[load.id][0], load))
                yield from stage.deliveries()
            finished |= {files[load.id][0] for load in loads if not files[load.id][1]}

    def _as_before(self, path: Path, load: Load) -> Member:
        position, cursor, parser = load.position, self._places.start(path).cursor, None
        if streams.container(path) != streams.PARQUET:
            parser = streams.parser_of(path, self._context, position["form"])
            for place in self._places.matches(path) if position["after"] else ():
                if place.earlier and place.earlier.id == position["after"]:
                    cursor = place.cursor
        cursor.load, cursor.source = load.id, load.source
        cursor.extra = {
            k: position[k] for k in ("stamp", "origin", "after", "form") if k in position
        }
        return self._member(path, parser, cursor, position["bytes"])


def _stage_of(load: Load) -> int | None:
    return load.position.get("stage", {}).get("first")
