"""Every partition of a topic as one stream of messages."""

import time
from bisect import bisect_right
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from itertools import chain
from typing import Any

from miner.core.pace import Pace
from miner.errors import InputError
from miner.sources import live
from miner.sources.kafka.client import Client

#: When it was sent (or any earlier message of its partition, if later), partition, offset, value.
Message = tuple[int, int, int, bytes | None]
_AT_A_TIME = 10_000
_MOST_WAITING = 500_000  # messages, over all partitions
_LOOK_EVERY = 30.0  # seconds, for new partitions


@dataclass
class Partition:
    #: The offset after its last message when this run began, until that is reached.
    backlog_end: int | None
    waiting: list[Message] = field(default_factory=list)
    time: int = -1
    is_paused: bool = False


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

    def assign(self, spans: Mapping[int, tuple[int, int]]) -> None:
        """Starts to read partitions, each given as its next offset and its end."""
        self._partitions |= {
            number: Partition(end if start < end else None)
            for number, (start, end) in spans.items()
        }
        starts = [self._handle(number, start) for number, (start, _) in spans.items()]
        self._client.consumer.incremental_assign(starts)

    def _handle(self, *place: int) -> Any:
        return self._client.kafka.TopicPartition(self._client.address.topic, *place)

    def gather(self) -> list[Message]:
        """The messages that are next in order, of those that come within a tick."""
        start, size = time.monotonic(), 0
        while size < live.MOST_BYTES and (left := self._pace.left(start, live.TICK)):
            size += self._take(self._client.consume(_AT_A_TIME, left))
        if self._follow and time.monotonic() >= self._look_at:
            self._look_at = time.monotonic() + _LOOK_EVERY
            if described := self._client.try_describe(known=self._partitions):
                self.assign(described[1])
        return sorted(chain.from_iterable(self._release()))

    def _take(self, messages: list[Any]) -> int:
        """Returns how many bytes they hold."""
        size = 0
        for message in messages:
            if message.error():
                self._note(message.error(), message.partition())
                continue
            number, offset, value = message.partition(), message.offset(), message.value()
            partition, sent = self._partitions[number], message.timestamp()[1]
            if sent > partition.time:
                partition.time = sent
            partition.waiting.append((partition.time, number, offset, value))
            size += len(value or b"")
        return size

    def _note(self, error: Any, number: int) -> None:
        codes = self._client.kafka.KafkaError
        if error.code() == codes._PARTITION_EOF:
            self._partitions[number].backlog_end = None
        elif error.code() in (codes._AUTO_OFFSET_RESET, codes.OFFSET_OUT_OF_RANGE):
            raise InputError(
                f"{self._client.address}: the offset of partition {number} has expired; add "
                "?expired=skip to the address to go on without the deleted messages"
            )
        elif not error.retriable() and error.code() not in (codes._TRANSPORT, codes._TIMED_OUT):
            raise self._client.refused(error.name())

    def _release(self) -> Iterator[list[Message]]:
        """From each partition, the messages before which none can come any more."""
        reached: list[tuple[int, int, int]] = []
        for number, partition in self._partitions.items():
            if (end := partition.backlog_end) is not None:
                if partition.waiting and partition.waiting[-1][2] + 1 >= end:
                    partition.backlog_end = None
                else:
                    reached.append((partition.time, number, 2**63))
        for number, partition in self._partitions.items():
            waiting = partition.waiting
            ready = bisect_right(waiting, min(reached)) if reached else len(waiting)
            partition.waiting = waiting[ready:]
            self._throttle(number, partition)
            yield waiting[:ready]

    def _throttle(self, number: int, partition: Partition) -> None:
        """Pauses a partition that is far ahead of the others."""
        is_ahead = len(partition.waiting) > _MOST_WAITING // len(self._partitions)
        if is_ahead != partition.is_paused:
            consumer, partition.is_paused = self._client.consumer, is_ahead
            (consumer.pause if is_ahead else consumer.resume)([self._handle(number)])
