"""What the sources that wait for more have in common: their pace, and a shape told early."""

import copy
import io
import logging
from collections.abc import Collection, Iterator
from dataclasses import replace
from typing import Any

from miner.core.batch import Delivery
from miner.errors import InputError
from miner.formats.context import Context
from miner.formats.cursor import Cursor
from miner.formats.detect import contradiction, recognise
from miner.formats.head import Head
from miner.formats.lines import Lines
from miner.formats.parser import LONGEST_LINE, MisreadError, Parser
from miner.sources import streams

log = logging.getLogger("miner")
#: What arrives within this many seconds shares a commit, up to this many bytes.
TICK = 0.25
MOST_BYTES = 16 << 20
_LINES_TO_REFUSE = 20  # fewer may all be bad rows


def is_compressed(start: bytes) -> bool:
    plain: Any = io.BufferedReader(io.BytesIO(start[:16]))
    with streams.decoded(plain, "", None) as stream:
        return stream is not plain


class _NoShape(Lines):
    """Passes over a first line that is too long to wait for, and says nothing of the shape."""

    def state(self) -> dict[str, Any]:
        return {}


class Shaper:
    """Chooses a source's parser from its first lines, as they cannot wait for more.

    Basket lines are what any text looks like at first, so that guess is checked against the
    lines that follow, and a wrong one raises `MisreadError`.
    """

    def __init__(
        self,
        name: str,
        context: Context,
        saved: dict[str, Any] | None = None,
        head: Head | None = None,
        own: Collection[int] = (),
        offset: int = 0,
    ) -> None:
        """`saved` is the state of the parser that read up to `offset`, where the chunks begin.

        `head` is all that the source shows of its start. If that is not at hand, as in a topic,
        the saved parser stands. The source's `own` loads are no evidence of how the store reads.
        """
        self._name, self._context, self._inputs, self._own = name, context, context.inputs, own
        self._head, self._is_fixed = head or Head(), bool(saved and not head)
        if saved and saved.get("format") == "lines" and context.inputs.separator:
            saved = saved | {"separator": context.inputs.separator, "guessed": False}
        #: How many of the coming bytes the head has already.
        self._ahead = max(self._head.size - offset, 0)
        self._has_doubted = False
        self.parser = recognise(self._head, name, context, saved) if saved else None

    def copy(self) -> "Shaper":
        """One that can take bytes, and fail, without changing this one."""
        twin = copy.copy(self)
        twin._head, twin.parser = copy.deepcopy(self._head), copy.copy(self.parser)
        return twin

    def parser_for(self, chunk: bytes, *, last: bool = False) -> Parser | None:
        """The parser to read on with. None while too little has come to tell."""
        head, was_full = self._head, self._head.is_full and not self._ahead
        if self.parser and self._inputs is not self._context.inputs:
            kept = {k: v for k, v in self.parser.state().items() if k not in ("shape", "columns")}
            self.parser = recognise(head, self._name, self._context, kept)
        self._inputs = self._context.inputs
        if self.parser and (self._is_fixed or not isinstance(self.parser, Lines)):
            return self.parser
        head.add(chunk[self._ahead :])
        self._ahead = max(self._ahead - len(chunk), 0)
        is_whole = last or head.is_full
        text = head.text if is_whole else head.whole_lines
        if isinstance(self.parser, Lines):
            self.parser.foreign = None
            if self.parser.is_guessed and not was_full:
                self._check(self.parser, text)
        elif head.is_full or text.strip():
            guess = recognise(text, self._name, self._context)
            if is_whole or text[guess.start :].strip():
                self.parser, guess.start = guess, head.offset(guess.start)
        return self.parser

    @property
    def _may_change(self) -> bool:
        parser = self.parser
        return isinstance(parser, Lines) and parser.is_guessed and not self._head.is_full

    def _check(self, parser: Lines, head: bytes) -> None:
        others = [load for load in self._context.loads if load.id not in self._own]
        context = replace(self._context, loads=others)
        if guess := contradiction(parser, head, self._name, context, is_live=True):
            raise MisreadError(
                f"{self._name} began like {parser.shape}, and goes on like {guess.shape}; say "
                "which it is with --separator or --format"
            )

    def deliver(self, cursor: Cursor, chunk: bytes, *, last: bool = False) -> Iterator[Delivery]:
        """Where bad rows are skipped, a refusal waits until enough lines bear it out."""
        if cursor.is_pipe and not cursor.baskets and self._may_change:
            self.parser = None  # nothing hangs on that guess yet
        try:
            parser = self.parser_for(chunk, last=last)
        except InputError as refusal:
            is_few = self._head.text.count(b"\n") < _LINES_TO_REFUSE and not self._head.is_full
            if self.parser or last or not (is_few and self._inputs.skip_bad_rows):
                raise
            if not self._has_doubted:
                log.warning("%s. More lines are awaited, as these may be bad rows.", refusal)
            parser, self._has_doubted = None, True
        is_long = len(cursor.open_line) + len(cursor.held) + len(chunk) > LONGEST_LINE
        if not parser and is_long and not self._head.whole_lines.strip():
            parser = _NoShape()
        if parser:
            yield from cursor.deliver(parser, chunk, last=last)
        else:
            cursor.held += chunk
