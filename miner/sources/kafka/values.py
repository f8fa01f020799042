"""The values of a topic's messages as baskets, and which of them are bad."""

import json
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Sequence
from itertools import accumulate
from typing import Any

from miner.core.batch import Batch
from miner.core.sets import Sets
from miner.errors import InputError
from miner.formats.context import Context
from miner.formats.parser import LONGEST_LINE, NUL_BYTE, Parsed
from miner.sources import live

#: If more messages of a batch than this do not fit, the options are wrong and not the messages.
_MOST_MISFITS = 100
#: So are they if not one of this many messages gives a basket.
_ENOUGH = 10


class Values:
    """`saved` is the state of the parser that read the topic so far."""

    def __init__(self, name: str, context: Context, saved: dict[str, Any] | None) -> None:
        self._name, self._inputs = name, context.inputs
        self.shaper = live.Shaper(name, context, saved)

    def parse(self, values: Sequence[bytes | None]) -> Parsed:
        """Each of the result's `bad` is the index of a value, and the cause."""
        lines, bad = list[bytes](), list[tuple[int, str]]()
        for value in values:
            try:
                lines.append(self._as_lines(value) if value else b"")
            except ValueError as error:
                bad.append((len(lines), str(error)))
                lines.append(b"")
        parsed = self._without_misfits(lines, bad)
        ends = list(accumulate(map(len, lines))) if parsed.bad else []
        within = [(bisect_right(ends, at), cause) for at, cause in parsed.bad]
        return parsed._replace(bad=sorted(bad + within), rows=parsed.rows + len(bad))

    def _as_lines(self, value: bytes) -> bytes:
        """UTF-8 with a line end. Raises `ValueError` for what is not text."""
        encoding = self._inputs.encoding or "utf-8"
        try:
            text = value.decode(encoding).removeprefix("\ufeff")
            data = (_on_one_line(text) if "\n" in text else text).encode() + b"\n"
        except UnicodeError:
            raise ValueError(f"a message that is not {encoding} (see --encoding)") from None
        if "\0" in text:
            raise ValueError(NUL_BYTE)
        if len(data) > LONGEST_LINE and max(map(len, data.splitlines())) > LONGEST_LINE:
            raise ValueError(f"a row of over {LONGEST_LINE >> 20} MB, which is the limit")
        return data

    def _without_misfits(self, lines: list[bytes], bad: list[tuple[int, str]]) -> Parsed:
        """Under --skip-bad-rows, a message that would have the whole topic refused is just bad.

        Such messages are moved from `lines` to `bad`.
        """
        first = outcome = self._attempt(lines)
        start, tries = 0, _MOST_MISFITS * bool(self._inputs.skip_bad_rows)

        def fails_with(last: int) -> bool:
            return isinstance(self._attempt(lines[: last + 1]), InputError)

        while isinstance(outcome, InputError) and tries:
            if not fails_with(start):
                start = bisect_left(range(len(lines) - 1), True, start, key=fails_with)
            bad.append((start, f"a message that does not fit: {self._attempt(lines[: start + 1])}"))
            lines[start], start, tries = b"", start + 1, tries - 1
            outcome = self._attempt(lines)
        if isinstance(outcome, InputError):
            raise first if isinstance(first, InputError) else outcome
        if isinstance(first, InputError) and len(lines) >= _ENOUGH and not len(outcome[1].batch):
            raise first
        self.shaper, parsed = outcome
        return parsed

    def _attempt(self, lines: list[bytes]) -> tuple[live.Shaper, Parsed] | InputError:
        """Parses with a copy of the shaper, so that a failure leaves no guess behind."""
        shaper, data = self.shaper.copy(), b"".join(lines)
        if not data.strip():
            return shaper, Parsed(Batch(Sets.of()), [], 0, Counter(), 0)
        try:
            parser = shaper.parser_for(data)
            if not parser or parser.start:  # without a parser, there was only a header
                raise InputError(
                    f"{self._name} holds a table with a header; send basket lines or JSON instead"
                )
            return shaper, parser.parse(data)
        except InputError as error:
            return error


def _on_one_line(text: str) -> str:
    """A message that is one JSON value over several lines, as one. Any other stays as it is."""
    try:
        json.loads(text)
    except (ValueError, RecursionError):
        return text
    return text.replace("\n", " ").replace("\r", " ")
