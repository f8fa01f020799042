"""What the sources that wait for more have in common: their pace, and a shape told early."""

import codecs
import io
from collections.abc import Callable, Iterator
from typing import Any

from miner.core.batch import Delivery
from miner.errors import InputError
from miner.formats.context import Context
from miner.formats.cursor import Cursor, line_start
from miner.formats.detect import HEAD_BYTES, recognise
from miner.formats.lines import Lines, find_separator
from miner.formats.parser import Parser
from miner.sources import streams

#: What arrives within this many seconds shares a commit, up to this many bytes.
TICK = 0.25
MOST_BYTES = 16 << 20
_LINES_TO_TRUST = 100


def is_compressed(start: bytes) -> bool:
    plain: Any = io.BufferedReader(io.BytesIO(start[:16]))
    with streams.decoded(plain, "", None) as stream:
        return stream is not plain


def recoder(encoding: str | None) -> Callable[[bytes], bytes]:
    """Makes UTF-8 of one stream's chunks, which may end within a character."""
    if encoding in (None, "utf-8"):
        return bytes
    decoder = codecs.getincrementaldecoder(encoding)()

    def recode(chunk: bytes) -> bytes:
        try:
            return decoder.decode(chunk).encode()
        except UnicodeError:
            raise InputError(
                f"the input is not {encoding}; name its encoding with --encoding"
            ) from None

    return recode


class Shaper:
    """Chooses a source's parser from its first lines, as they cannot wait for more.

    Basket lines are what any text looks like at first, so that guess is checked against the
    lines that follow, and the source stops rather than misread them.
    """

    def __init__(
        self, name: str, context: Context, saved: dict[str, Any] | None = None, head: bytes = b""
    ) -> None:
        """`saved` is the state of the parser that read `head`, the source's start.

        If the start is not at hand, as in a topic, the saved parser stands.
        """
        self._name, self._context, self._head = name, context, head[:HEAD_BYTES]
        self._is_fixed = bool(saved and not head)
        if saved and saved.get("format") == "lines" and context.inputs.separator:
            saved = saved | {"separator": context.inputs.separator}
        self.parser = recognise(self._head, name, context, saved) if saved else None
        #: The separator of the file that this one follows on from, until its own lines tell.
        self.likely: str | None = None

    def parser_for(self, chunk: bytes, *, last: bool = False) -> Parser | None:
        """The parser to read on with. None while too little has come to tell."""
        is_fixed = self._is_fixed or len(self._head) >= HEAD_BYTES
        if self.parser and (is_fixed or not isinstance(self.parser, Lines)):
            return self.parser
        self._head += chunk[:HEAD_BYTES] if self.parser else chunk
        head = self._head if last else self._head[: line_start(self._head, len(self._head))]
        head = head[:HEAD_BYTES]
        if len(self._head) < HEAD_BYTES and not last and not head.strip():
            return None
        guess = self._guess(head or self._head[:HEAD_BYTES])
        if self.parser:
            self._check(guess)
        elif last or len(self._head) >= HEAD_BYTES or head[guess.start :].strip():
            self.parser, self._head = guess, self._head[:HEAD_BYTES]
        return self.parser

    def _guess(self, head: bytes) -> Parser:
        guess = recognise(head, self._name, self._context)
        few = head.count(b"\n") < _LINES_TO_TRUST and not self._context.inputs.separator
        if isinstance(guess, Lines) and self.likely and few and find_separator(head) == " ":
            guess.separator = self.likely  # `whole milk` is one item, as it was before
        return guess

    def _check(self, guess: Parser) -> None:
        assert isinstance(self.parser, Lines)
        inputs, separator = self._context.inputs, self.parser.separator
        if inputs.separator or inputs.format:
            return
        if not isinstance(guess, Lines) or (separator and guess.separator not in (None, separator)):
            raise InputError(
                f"{self._name} began like {self.parser.shape}, and goes on like {guess.shape}; say "
                "which it is with --separator or --format"
            )

    def deliver(self, cursor: Cursor, chunk: bytes, *, last: bool = False) -> Iterator[Delivery]:
        if parser := self.parser_for(chunk, last=last):
            yield from cursor.deliver(parser, chunk, last=last)
        else:
            cursor.held += chunk
