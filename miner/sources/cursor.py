"""Turns chunks of basket lines into deliveries, and keeps the place."""

from __future__ import annotations

import codecs
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import xxhash

from miner.batch import Delivery, Mark
from miner.errors import InputError
from miner.formats.lines import Lines


@dataclass
class Cursor:
    """A place in a stream of bytes, told by the content before it."""

    load: int
    source: str
    skip_bad_rows: bool = False
    offset: int = 0
    lines: int = 0
    baskets: int = 0
    digest: Any = field(default_factory=xxhash.xxh3_128)
    #: The text after the last line end.
    open_line: bytes = b""
    #: The load that delivered `open_line` as a basket.
    amends: int | None = None
    #: More to store with the position.
    extra: dict[str, Any] = field(default_factory=dict)

    def deliver(self, form: Lines, chunk: bytes, *, last: bool) -> Iterator[Delivery]:
        """Delivers the next bytes. At a bad row, delivers what precedes it and then raises."""
        data = self.open_line + chunk
        if self.offset == len(self.open_line):
            data = data.removeprefix(codecs.BOM_UTF8)
        try:
            batch, bad = form.parse(data)
        except UnicodeDecodeError:
            raise InputError(
                f"{self.source} is not UTF-8; name its encoding with --encoding"
            ) from None
        bad_rows = [self._describe(data, offset, cause) for offset, cause in bad]
        if bad and not self.skip_bad_rows:
            if (good := bad[0][0] - (len(data) - len(chunk))) > 0:
                yield from self.deliver(form, chunk[:good], last=False)
            raise InputError(
                f"{self.source}, line {bad_rows[0][0]}: {bad_rows[0][1]}; mend it and run the "
                "same command again, or add --skip-bad-rows"
            )
        amends = self.amends if self.open_line.strip() and chunk else None
        if amends is not None and chunk[:1] in b"\r\n":
            batch, amends = batch.slice(1, len(batch)), None  # the line was whole after all
        self.digest.update(chunk)
        self.offset, self.lines = self.offset + len(chunk), self.lines + chunk.count(b"\n")
        self.open_line, self.amends = (
            data[max(data.rfind(b"\n"), data.rfind(b"\r")) + 1 :],
            self.load,
        )
        rows = len(batch) - (amends is not None)
        self.baskets += rows
        position = self.extra | {
            "bytes": self.offset,
            "digest": self.digest.hexdigest(),
            "lines": self.lines,
            "baskets": self.baskets,
            "separator": form.separator,
        }
        dropped = Counter(f"bad rows: {cause}" for _, cause in bad)
        mark = Mark(
            self.load, self.source, position, last, form.shape, rows + len(bad), dropped, bad_rows
        )
        yield Delivery(batch, [mark], amends=amends)

    def _describe(self, data: bytes, offset: int, cause: str) -> tuple[int, str, str]:
        text = data[offset : offset + 200].splitlines()[0].decode(errors="replace")
        return self.lines + data.count(b"\n", 0, offset) + 1, cause, text
