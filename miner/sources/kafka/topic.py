"""Every partition of a topic as one stream of messages."""

import time
from collections.abc import Iterator, Sequence
from itertools import chain
from typing import Any

from miner.core.pace import Pace
from miner.sources import live
from miner.sources.kafka.client import Client
from miner.sources.kafka.partition import Message, Partition, Witness, witness

_AT_A_TIME = 10_000
_MOST_WAITING = 500_000  # messages, over all partitions
_LOOK_EVERY = 10.0  # seconds, for partitions that are new or out of reach


class Topic:
    """The backlog is merged by timestamp, so that it has one order however it is fetched.

    Otherwise a count window would end up holding the end of just one partition. Once a partition
    has caught up, its messages go on as they come.
    """

    def __init__(self, client: Client, follow: bool, pace: Pace) -> None:
        self._client, self._follow, self._pace = client, follow, pace if follow else Pace()
        self._partitions: dict[int, Partition] = {}
        self._look_at = time.monotonic() + _LOOK_EVERY

    @property
    def has_backlog(self) -> bool:
        return any(p.backlog_end is not None or p.waiting for p in self._partitions.values())

    def assign(self, partitions: Sequence[Partition]) -> None:
        """Starts to read them."""
        self._partitions |= {one.number: one for one in partitions}
        starts = [(p.number, p.expects[0] if p.expects else p.next_offset) for p in partitions]
        self._client.consumer.incremental_assign([self._client.handle(*at) for at in starts])

    def gather(self) -> list[Message]:
        """The messages that are next in order, of those that come within a tick."""
        start, size = time.monotonic(), 0
        while size < live.MOST_BYTES and (left := self._pace.left(start, live.TICK)):
            size += self._take(self._client.consume(_AT_A_TIME, left))
        if time.monotonic() >= self._look_at:
            if (new := self._client.look(known=self._partitions)) and self._follow:
                self.assign([Partition(number, *span) for number, span in new.items()])
            self._look_at = time.monotonic() + _LOOK_EVERY
        return sorted(chain.from_iterable(self._release()))

    def _take(self, messages: list[Any]) -> int:
        """Returns how many bytes they hold."""
        size = 0
        for message in messages:
            if not (error := message.error()):
                partition, value = self._partitions[message.partition()], message.value()
                offset, sent = message.offset(), message.timestamp()[1]
                if offset >= partition.next_offset:
                    partition.add(sent, offset, value)
                    size += len(value or b"")
                elif partition.expects:
                    self._recognise(partition, witness(offset, value, sent))
            elif error.name() == "_PARTITION_EOF":
                self._partitions[message.partition()].end_at(message.offset())
            else:
                self._client.judge(error, message.partition())
        return size

    def _recognise(self, partition: Partition, found: Witness) -> None:
        if found != partition.expects:
            place = f"partition {partition.number}, offset {found[0]}"
            raise self._client.address.made_anew(f"has another message than was read at {place}")
        partition.expects = None

    def _release(self) -> Iterator[list[Message]]:
        """From each partition, the messages before which none can come any more."""
        partitions = self._partitions.values()
        reached = min(filter(None, map(Partition.reach, partitions)), default=None)
        for partition in partitions:
            yield partition.release(reached)
            self._throttle(partition)

    def _throttle(self, partition: Partition) -> None:
        """Pauses a partition that is far ahead of the others."""
        is_ahead = partition.settled > _MOST_WAITING // len(self._partitions)
        if is_ahead != partition.is_paused:
            consumer, partition.is_paused = self._client.consumer, is_ahead
            (consumer.pause if is_ahead else consumer.resume)(
                [self._client.handle(partition.number)]
            )

    def close(self) -> None:
        """Drops what was fetched and not released."""
        handles = [self._client.handle(number) for number in self._partitions]
        self._client.consumer.resume(handles)
        self._client.consumer.incremental_unassign(handles)
