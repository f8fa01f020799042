"""Turns chunks of text into deliveries, and keeps the place."""

from __future__ import annotations

import copy
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import xxhash

from miner.core.batch import BadRow, Delivery, LoadProgress
from miner.errors import BadRowError, InputError
from miner.formats.context import Context
from miner.formats.lines import Lines
from miner.formats.parser import LONGEST_LINE, Parsed, Parser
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
    #: What came before `offset` after the last line end: a source ended without one.
    open_line: bytes = b""
    #: The load that took `open_line` for a whole line.
    amends: int | None = None
    #: What came after `offset`: the start of a line or record whose end is awaited.
    held: bytes = b""
    #: More to store with the position.
    extra: dict[str, Any] = field(default_factory=dict)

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
        before = self.open_line if data else b""
        text = before + data
        self._check_lines(text)
        end = len(text) if last else line_start(text, len(text) - text.endswith(b"\r"))
        body = min(max(parser.start - self.offset + len(before), 0), end)
        parsed = self._parse(parser, text, body, end, last)
        bad_rows = self._describe(text, [(body + at, cause) for at, cause in parsed.bad])
        if bad_rows and not skip_bad_rows:
            parsed, last = self._parse(parser, text, body, body + parsed.bad[0][0], True), False
        used = max(body + parsed.used - len(before), 0)
        self.held = data[used:]
        if len(self.held) > LONGEST_LINE and not bad_rows:
            raise self._too_long(text, len(before) + used)
        if not used and not last:
            return None, bad_rows
        amends = self.amends if before and self._corrects(parser, before[body:], parsed) else None
        self._advance(data[:used], before)
        self.baskets += len(parsed.batch) - (amends is not None)
        skipped = bad_rows if skip_bad_rows else []
        rows, dropped = parsed.rows - (amends is not None), parsed.dropped + by_cause(skipped)
        advance = LoadProgress(
            self.load,
            self.source,
            self._position(parser),
            last,
            parser.shape,
            rows,
            dropped,
            skipped,
        )
        return Delivery(parsed.batch, [advance], self.context.replace, amends), bad_rows

    def _advance(self, used: bytes, before: bytes) -> None:
        if used:
            self.digest.update(used)
            self.offset, self.lines = self.offset + len(used), self.lines + count_lines(used)
            start = line_start(used, len(used))
            self.open_line, self.amends = used[start:] if start else before + used, self.load

    def _position(self, parser: Parser) -> dict[str, Any]:
        return self.extra | {
            "bytes": self.offset,
            "digest": self.digest.hexdigest(),
            "lines": self.lines,
            "baskets": self.baskets,
            "form": parser.state(),
        }

    def _parse(self, parser: Parser, text: bytes, start: int, stop: int, last: bool) -> Parsed:
        try:
            return parser.parse(text[start:stop], last)
        except UnicodeDecodeError:
            valid = len(text.decode(errors="replace").partition("\ufffd")[0].encode())
            raise InputError(
                f"{self.name}, line {self._line(text, valid)}: this is not UTF-8; name the "
                "file's encoding with --encoding, such as cp1252"
            ) from None

    def _corrects(self, parser: Parser, open_line: bytes, parsed: Parsed) -> bool:
        """Whether the first basket is the full form of one that was delivered cut short."""
        if not len(parser.parse(open_line).batch):
            return False
        if (
            isinstance(parser, Lines)
            and len(parsed.batch)
            and not (parsed.bad and not parsed.bad[0][0])
        ):
            return True
        keyed = self.context.inputs.basket
        raise InputError(
            f"{self.name}, line {self.lines + 1}: this row was loaded when only a part of it "
            "was written; "
            + ("add --again --replace to correct it" if keyed else "load the file into a new store")
        )

    def _check_lines(self, text: bytes) -> None:
        """Looks at one line end in every `LONGEST_LINE` bytes."""
        at = 0
        while len(text) - at > LONGEST_LINE:
            if (start := line_start(text, at + LONGEST_LINE + 1)) <= at:
                raise self._too_long(text, at)
            at = start

    def _too_long(self, text: bytes, at: int) -> InputError:
        return InputError(
            f"{self.name}, line {self._line(text, at)}: a row of over {LONGEST_LINE >> 20} MB, "
            "which is the limit; check the line ends and quotes"
        )

    def _line(self, text: bytes, at: int) -> int:
        return self.lines + count_lines(text[:at]) + 1

    def _describe(self, text: bytes, bad: Sequence[tuple[int, str]]) -> list[BadRow]:
        rows: list[BadRow] = []
        line, counted = self.lines + 1, 0
        for at, cause in bad:
            line, counted = line + count_lines(text[counted:at]), at
            row = re.split(rb"[\r\n]", text[at : at + 200], maxsplit=1)[0]
            rows.append((line, cause, row.decode(errors="replace")))
        return rows


def line_start(text: bytes, at: int) -> int:
    """Where the line that goes on at `at` starts."""
    start = text.rfind(b"\n", 0, at) + 1
    return max(start, text.rfind(b"\r", start, at) + 1)


def by_cause(bad_rows: Sequence[BadRow]) -> Counter[str]:
    return Counter(f"bad rows: {cause.partition(': ')[0]}" for _, cause, _ in bad_rows)


def refusal(source: str, row: BadRow, unit: str = "line", *, is_pipe: bool = False) -> BadRowError:
    then = "send only what is not committed" if is_pipe else "run the same command again"
    return BadRowError(
        f"{source}, {unit} {row[0]}: {row[1]}; mend it and {then}, or add --skip-bad-rows"
    )
