"""Reads files, each once: what an earlier load has consumed is passed over."""

from __future__ import annotations

import logging
from collections.abc import Iterator, Sequence
from pathlib import Path

from miner.batch import Delivery
from miner.formats.recognition import HEAD_BYTES, recognise
from miner.sources import streams
from miner.sources.context import Context
from miner.sources.places import Places

log = logging.getLogger("miner")


def read(paths: Sequence[Path], context: Context) -> Iterator[Delivery]:
    places, encoding = Places(context), context.inputs.encoding
    for path in paths:
        place = places.find(path)
        if place.earlier and place.earlier.finished and not place.more:
            log.info("%s is already loaded; --again loads it all the same.", path)
            continue
        with streams.open_bytes(path, encoding) as stream:
            saved = place.earlier.position["form"] if place.earlier else None
            form = recognise(stream.read(HEAD_BYTES), str(path), context, saved)
        place.cursor.load = places.load_for(place)
        with streams.open_bytes(path, encoding, place.cursor.offset) as stream:
            for chunk, last in streams.whole_lines(stream):
                for delivery in place.cursor.deliver(form, chunk, last=last):
                    places.record(delivery.marks[0])
                    yield delivery
