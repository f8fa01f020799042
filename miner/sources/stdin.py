"""Standard input, which cannot be read twice."""

from __future__ import annotations

import sys
from collections.abc import Iterator

from miner.batch import Delivery
from miner.formats.lines import Lines
from miner.sources import streams
from miner.sources.context import Context
from miner.sources.cursor import Cursor


def read(context: Context) -> Iterator[Delivery]:
    cursor, form = Cursor(context.new_load(), "-", context.inputs.skip_bad_rows), None
    for chunk, last in streams.whole_lines(sys.stdin.buffer):
        form = form or Lines.recognise(chunk[: 1 << 20], context.inputs.separator)
        yield from cursor.deliver(form, chunk, last=last)
