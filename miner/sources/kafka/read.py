"""A Kafka topic: basket lines or JSON a message. The offsets are the load's position."""

import logging
from collections import Counter
from collections.abc import Iterator
from contextlib import closing, suppress
from typing import Any

from miner.core.batch import BadRow, Batch, Delivery, LoadProgress
from miner.core.load import Load
from miner.core.sets import Sets
from miner.errors import InputError
from miner.formats.context import Context
from miner.formats.cursor import by_cause
from miner.sources import live
from miner.sources.kafka.client import Address, AstrayError, Client, Spans
from miner.sources.kafka.partition import Message, Partition, witness
from miner.sources.kafka.topic import Topic
from miner.sources.kafka.values import Values

log = logging.getLogger("miner")
EXPIRED = "messages that expired unread"


def read_topic(source: str, context: Context) -> Iterator[Delivery]:
    """To the topic's present end, or with `follow` until asked to stop."""
    address, reading = Address.parse(source), None
    with closing(Client(address, context)) as client:
        while layout := client.describe():  # again whenever the offsets are in doubt
            reading = reading or Reading(address, layout.cluster, context)
            yield from reading.begin(layout.spans)
            topic = Topic(client, context.follow, context.pace)
            with suppress(AstrayError), closing(topic):
                topic.assign(reading.partitions(layout.spans))
                while (context.follow or topic.has_backlog) and not context.stopping:
                    yield from reading.deliver(topic.gather())
                if not context.stopping:
                    yield from reading.finish()
                return
            context.stop.wait(live.TICK)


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
        self._offsets = {int(number): at for number, at in position.get("offsets", {}).items()}
        #: By partition, the last message that was read.
        self._last = {int(n): (at, digest) for n, (at, digest) in position.get("last", {}).items()}
        self._values = Values(str(address), context, position.get("form"))
        self._is_finished = bool(self._earlier and self._earlier.finished)

    def _is_same(self, load: Load) -> bool:
        return self._identity.items() <= load.position.items()

    def begin(self, spans: Spans) -> Iterator[Delivery]:
        """Checks the offsets against each partition's first and next."""
        if any(at > spans.get(number, (0, 0))[1] for number, at in self._offsets.items()):
            raise self._address.made_anew("ends before the offsets that were read")
        starts = {n: max(self._offsets.get(n, first), first) for n, (first, _) in spans.items()}
        expired = sum(at - self._offsets.get(n, 0) for n, at in starts.items() if self._offsets)
        if expired:
            cause = f"{expired:,} messages expired before they were read"
            if not self._address.skips_expired:
                raise InputError(
                    f"{self._address}: {cause}; add ?expired=skip to the address to go on "
                    "without them"
                )
            log.warning("%s: %s.", self._address, cause)
            self._context.passed_over.append((str(self._address), cause))
        self._last = {n: last for n, last in self._last.items() if last[0] >= spans[n][0]}
        if starts != self._offsets:
            self._offsets = starts
            yield self._delivery(dropped=Counter({EXPIRED: expired}))

    def partitions(self, spans: Spans) -> list[Partition]:
        return [
            Partition(n, self._offsets[n], end, self._last.get(n)) for n, (_, end) in spans.items()
        ]

    def finish(self) -> Iterator[Delivery]:
        if self._is_finished:
            log.info("%s has no new messages.", self._address)
        else:
            yield self._delivery(finished=True)

    def deliver(self, messages: list[Message]) -> Iterator[Delivery]:
        """At a bad message, delivers what precedes it and then raises."""
        if not messages:
            return
        parsed = self._values.parse([value for _, _, _, value, _ in messages])
        bad, rows = parsed.bad, parsed.rows
        if bad and not self._context.inputs.skip_bad_rows:
            yield from self.deliver(messages[: bad[0][0]])
            _, number, offset, _, _ = messages[bad[0][0]]
            raise InputError(
                f"{self._address}, partition {number}, offset {offset}: {bad[0][1]}; add "
                "--skip-bad-rows to record such messages and go on"
            )
        self._offsets |= {number: offset + 1 for _, number, offset, _, _ in messages}
        last = {n: (at, value, sent) for _, n, at, value, sent in messages if sent is not None}
        self._last |= {number: witness(*message) for number, message in last.items()}
        bad_rows = [_described(messages[index], cause) for index, cause in bad]
        dropped = parsed.dropped + by_cause(bad_rows)
        yield self._delivery(parsed.batch, rows=rows, dropped=dropped, bad_rows=bad_rows)

    def _delivery(self, batch: Batch | None = None, **progress: Any) -> Delivery:
        parser = self._values.shaper.parser
        state, shape = (parser.state(), parser.shape) if parser else ({}, None)
        place = {"offsets": dict(self._offsets), "last": dict(self._last), "form": state}
        position = self._identity | place
        advance = LoadProgress(self._load, str(self._address), position, shape=shape, **progress)
        self._is_finished = advance.finished
        return Delivery(batch or Batch(Sets.of()), [advance], self._context.replace)


def _described(message: Message, cause: str) -> BadRow:
    _, number, offset, value, _ = message
    return offset, f"{cause}: partition {number}", (value or b"")[:200].decode(errors="replace")
