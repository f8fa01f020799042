"""A Kafka topic: basket lines or JSON a message. The offsets are the load's position."""

import json
import logging
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import closing
from itertools import accumulate
from typing import Any

from miner.core.batch import BadRow, Batch, Delivery, LoadProgress
from miner.core.load import Load
from miner.core.sets import Sets
from miner.errors import InputError
from miner.formats.context import Context
from miner.formats.cursor import by_cause
from miner.formats.parser import Parsed, Parser
from miner.sources import live
from miner.sources.kafka.client import Address, Client
from miner.sources.kafka.topic import Message, Topic

log = logging.getLogger("miner")
EXPIRED = "messages that expired unread"


def read_topic(source: str, context: Context) -> Iterator[Delivery]:
    """To the topic's present end, or with `follow` until asked to stop."""
    address = Address.parse(source)
    with closing(Client(address, context)) as client:
        if not (described := client.describe()):
            return
        cluster, spans = described
        reading, topic = (
            Reading(address, cluster, context),
            Topic(client, context.follow, context.pace),
        )
        yield from reading.begin(spans)
        topic.assign({number: (reading.offsets[number], spans[number][1]) for number in spans})
        while (context.follow or topic.has_backlog) and not context.stopping:
            yield from reading.deliver(topic.gather())
        if not context.stopping:
            yield from reading.finish()


class Reading:
    """One topic's load, which every run goes on with."""

    def __init__(self, address: Address, cluster: str | None, context: Context) -> None:
        self._address, self._context = address, context
        # A cluster's id outlives its brokers' names; a new cluster's offsets start again.
        self._identity = {"cluster": cluster or address.servers, "topic": address.topic}
        earlier = next(filter(self._is_same, reversed(context.loads)), None)
        self._earlier = None if context.again else earlier
        self._load = self._earlier.id if self._earlier else context.new_load()
        position = self._earlier.position if self._earlier else {}
        #: By partition, the offset of the next message.
        self.offsets = {int(number): at for number, at in position.get("offsets", {}).items()}
        self._shaper = live.Shaper(str(address), context, position.get("form"))
        self._is_finished = bool(self._earlier and self._earlier.finished)

    def _is_same(self, load: Load) -> bool:
        return self._identity.items() <= load.position.items()

    def begin(self, spans: Mapping[int, tuple[int, int]]) -> Iterator[Delivery]:
        """Checks the stored offsets against each partition's first and next."""
        if any(at > spans.get(number, (0, 0))[1] for number, at in self.offsets.items()):
            raise InputError(
                f"{self._address} ends before the offsets that were read, so it was made anew; "
                "add --again once to read it from its start"
            )
        starts = {n: max(self.offsets.get(n, first), first) for n, (first, _) in spans.items()}
        expired = sum(at - self.offsets.get(n, 0) for n, at in starts.items() if self._earlier)
        if expired and not self._address.skips_expired:
            raise InputError(
                f"{self._address}: {expired:,} messages expired before they were read; add "
                "?expired=skip to the address to go on without them"
            )
        if starts != self.offsets:
            self.offsets = starts
            yield self._delivery(dropped=Counter({EXPIRED: expired}))

    def finish(self) -> Iterator[Delivery]:
        if self._is_finished:
            log.info("%s has no new messages.", self._address)
        else:
            yield self._delivery(finished=True)

    def deliver(self, messages: list[Message]) -> Iterator[Delivery]:
        """At a bad message, delivers what precedes it and then raises."""
        if not messages:
            return
        lines, bad = self._lines(messages)
        parser = self._parser_for(data := b"".join(lines))
        parsed = parser.parse(data) if parser else Parsed(Batch(Sets.of()), [], 0, Counter(), 0)
        ends = list(accumulate(map(len, lines))) if parsed.bad else []
        rows = parsed.rows + len(bad)
        bad = sorted(bad + [(bisect_right(ends, at), cause) for at, cause in parsed.bad])
        if bad and not self._context.inputs.skip_bad_rows:
            yield from self.deliver(messages[: bad[0][0]])
            _, number, offset, _ = messages[bad[0][0]]
            raise InputError(
                f"{self._address}, partition {number}, offset {offset}: {bad[0][1]}; add "
                "--skip-bad-rows to record such messages and go on"
            )
        self.offsets |= {number: offset + 1 for _, number, offset, _ in messages}
        bad_rows = [_described(messages[index], cause) for index, cause in bad]
        dropped = parsed.dropped + by_cause(bad_rows)
        yield self._delivery(parsed.batch, rows=rows, dropped=dropped, bad_rows=bad_rows)

    def _lines(self, messages: list[Message]) -> tuple[list[bytes], list[tuple[int, str]]]:
        """Each message as UTF-8 with a line end, and the indices of those that do not decode."""
        encoding, lines, bad = self._context.inputs.encoding or "utf-8", list[bytes](), []
        for _, _, _, value in messages:
            try:
                text = value.decode(encoding).removeprefix("\ufeff") if value else ""
            except UnicodeError:
                text = ""
                bad.append((len(lines), f"a message that is not {encoding} (see --encoding)"))
            if "\n" in text:
                text = _on_one_line(text)
            lines.append(f"{text}\n".encode())
        return lines, bad

    def _parser_for(self, data: bytes) -> Parser | None:
        parser = self._shaper.parser_for(data)
        if parser.start if parser else data.strip():  # without a parser, there was only a header
            raise InputError(
                f"{self._address} holds a table with a header; send basket lines or JSON instead"
            )
        return parser

    def _delivery(self, batch: Batch | None = None, **progress: Any) -> Delivery:
        parser = self._shaper.parser
        state, shape = (parser.state(), parser.shape) if parser else (None, None)
        position = self._identity | {"offsets": dict(self.offsets), "form": state}
        advance = LoadProgress(self._load, str(self._address), position, shape=shape, **progress)
        self._is_finished = advance.finished
        return Delivery(batch or Batch(Sets.of()), [advance], self._context.replace)


def _on_one_line(text: str) -> str:
    """A message that is one JSON value over several lines, as one. Any other stays as it is."""
    try:
        json.loads(text)
    except (ValueError, RecursionError):
        return text
    return text.replace("\n", " ").replace("\r", " ")


def _described(message: Message, cause: str) -> BadRow:
    _, number, offset, value = message
    return offset, f"{cause}: partition {number}", (value or b"")[:200].decode(errors="replace")
