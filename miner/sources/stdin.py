"""Standard input, which cannot be read twice."""

from __future__ import annotations

import sys
from collections.abc import Iterator

from miner.batch import Delivery
from miner.formats.recognition import HEAD_BYTES, recognise
from miner.sources import streams
from miner.sources.context import Context
from miner.sources.cursor import Cursor


def read(context: Context) -> Iterator[Delivery]:
    cursor, form = Cursor(context.new_load(), "-", context), None
    for chunk, last in streams.whole_lines(sys.stdin.buffer):
        form = form or recognise(chunk[:HEAD_BYTES], "-", context)
        yield from cursor.deliver(form, chunk, last=last)
