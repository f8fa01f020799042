"""Turns chunks of text into deliveries, and keeps the place."""

from __future__ import annotations

import copy
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import xxhash

from miner.core.batch import BadRow, Delivery, LoadProgress
from miner.errors import BadRowError
from miner.formats.context import Context
from miner.formats.lines import Lines
from miner.formats.parser import LONGEST_LINE, MisreadError, Parsed, Parser
from miner.formats.position import Position
from miner.formats.screen import line_end, line_start, screened
from miner.kernels.cells import count_lines


@dataclass
class Cursor:
    """A place in a stream of bytes, told by the content before it."""

    load: int
    source: str
    context: Context
    is_pipe: bool = False
    offset: int = 0
    lines: int = 0
    baskets: int = 0
    digest: Any = field(default_factory=xxhash.xxh3_128)
    #: What came before `offset` after the last line end: a source ended without one, or the line
    #: is too long, and then only so much of it is kept as shows that.
    open_line: bytes = b""
    #: The load that took `open_line` for a whole line.
    amends: int | None = None
    #: What came after `offset`: the start of a line or record whose end is awaited.
    held: bytes = b""
    #: What the position says beside the place.
    marks: Position = field(default_factory=Position)
    #: As in `LoadProgress`.
    origin: int | None = None
    withdraws: Sequence[int] = ()

    @property
    def name(self) -> str:
        """What messages call the source."""
        return "stdin" if self.source == "-" else self.source

    def copy(self) -> Cursor:
        twin = copy.copy(self)
        twin.digest = self.digest.copy()
        return twin

    def deliver(self, parser: Parser, chunk: bytes, *, last: bool = False) -> Iterator[Delivery]:
        """Delivers the next bytes. At a bad row, delivers what precedes it and then raises."""
        data, skip = self.held + chunk, self.context.inputs.skip_bad_rows
        delivery, bad_rows = self.read(parser, data, last=last, skip_bad_rows=skip)
        if delivery:
            yield delivery
        if bad_rows and not skip:
            raise refusal(self.name, bad_rows[0], is_pipe=self.is_pipe)

    def read(
        self, parser: Parser, data: bytes, *, last: bool, skip_bad_rows: bool
    ) -> tuple[Delivery | None, list[BadRow]]:
        """Takes the bytes from `offset` on, as far as they are whole rows, and holds the rest."""
        if data[:1] in (b"\r", b"\n"):
            self.open_line = b""  # it was whole after all
        passed = line_end(data, 0) if len(self.open_line) > LONGEST_LINE else 0
        self._advance(data[:passed], self.open_line)  # the rest of a bad row
        data = data[passed:]
        before = self.open_line if data and not passed else b""
        text = before + data
        end = len(text) if last else line_start(text, len(text) - text.endswith(b"\r"))
        end = len(text) if len(text) - end > LONGEST_LINE + 1 else end
        body = min(max(parser.start - self.offset + len(before), 0), end)
        if before and self.amends and not isinstance(parser, Lines):
            raise self._cut_short()
        rows, causes = screened(text[body:end], self.context.inputs.encoding)
        parsed = parser.parse(rows, last)
        bad_rows = self._describe(text, [(body + at, causes.get(at, c)) for at, c in parsed.bad])
        if bad_rows and not skip_bad_rows:
            parsed, last = parser.parse(rows[: parsed.bad[0][0]]), False
        used = max(body + parsed.used - len(before), 0)
        self.held = data[used:]
        if not (used or passed or last):
            return None, bad_rows
        amends = self.amends if before and self._corrects(parser, before, body, parsed) else None
        self._advance(data[:used], before)
        self.baskets += len(parsed.batch) - (amends is not None)
        skipped = bad_rows if skip_bad_rows else []
        advance = replace(
            self.progress(parser.state(), finished=last),
            shape=parser.shape,
            rows=parsed.rows - (amends is not None),
            dropped=parsed.dropped + by_cause(skipped),
            bad_rows=skipped,
        )
        return Delivery(parsed.batch, [advance], self.context.replace, amends), bad_rows

    def progress(self, form: dict[str, Any], *, finished: bool) -> LoadProgress:
        """The load as it stands at this place, with no new rows."""
        position = replace(
            self.marks,
            bytes=self.offset,
            digest=self.digest.hexdigest() if self.offset else None,
            lines=self.lines,
            baskets=self.baskets,
            form=form,
        ).stored()
        return LoadProgress(
            self.load, self.source, position, finished, origin=self.origin, withdraws=self.withdraws
        )

    def _advance(self, used: bytes, before: bytes) -> None:
        if used:
            self.digest.update(used)
            self.offset, self.lines = self.offset + len(used), self.lines + count_lines(used)
            self.open_line, self.amends = open_line(before, used, len(used)), self.load

    def _corrects(self, parser: Parser, before: bytes, body: int, parsed: Parsed) -> bool:
        """Whether the first basket is the full form of one that was delivered cut short."""
        if not self.amends:
            return False
        if body >= len(before) and self.baskets:  # what is above the rows was taken for one
            raise self._cut_short()
        if not len(parser.parse(screened(before[body:], None)[0]).batch):
            return False
        if not len(parsed.batch) or (parsed.bad and not parsed.bad[0][0]):
            raise self._cut_short()
        return True

    def _cut_short(self) -> MisreadError:
        return MisreadError(
            f"{self.name}, line {self.lines + 1}: this row was loaded when only a part of it was "
            "written; run the same command again"
        )

    def _describe(self, text: bytes, bad: Sequence[tuple[int, str]]) -> list[BadRow]:
        rows: list[BadRow] = []
        line, counted = self.lines + 1, 0
        for at, cause in bad:
            line, counted = line + count_lines(text[counted:at]), at
            row = re.split(rb"[\r\n]", text[at : at + 200], maxsplit=1)[0]
            rows.append((line, cause, row.decode(errors="replace")))
        return rows


def open_line(before: bytes, block: bytes, at: int) -> bytes:
    """The text between the last line end and `at`, where `before` is that of the block's start."""
    start = line_start(block, at)
    return (block[start:at] if start else before + block[:at])[: LONGEST_LINE + 1]


def by_cause(bad_rows: Sequence[BadRow]) -> Counter[str]:
    return Counter(f"bad rows: {cause.partition(': ')[0]}" for _, cause, _ in bad_rows)


def refusal(source: str, row: BadRow, unit: str = "line", *, is_pipe: bool = False) -> BadRowError:
    then = "send only what is not committed" if is_pipe else "run the same command again"
    return BadRowError(
        f"{source}, {unit} {row[0]}: {row[1]}; mend it and {then}, or add --skip-bad-rows"
    )
