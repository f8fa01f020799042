"""One partition's messages, each with the time by which it is merged with the others'."""

from bisect import bisect_right
from dataclasses import dataclass, field

import xxhash

#: The time to sort by, partition, offset, value and timestamp. A marker has no timestamp.
Message = tuple[int, int, int, bytes | None, int | None]
#: A message's offset and digest, by which a later run knows the partition for the same one.
Witness = tuple[int, str]
#: A timestamp is believed once so many later messages have not gone back before it.
HINDSIGHT = 1000
_LAST = 2**63


def witness(offset: int, value: bytes | None, sent: int) -> Witness:
    return offset, xxhash.xxh3_64_hexdigest(b"%d %b" % (sent, value or b""))


@dataclass
class Partition:
    """Its times never fall, so that a merge by time keeps its order.

    A message was sent no later than those that follow it. So a timestamp that is ahead of the
    next ones gives way to them, and one that is behind what is believed already is ignored.
    """

    number: int
    next_offset: int
    #: The offset after its last message when this run began, until that is reached.
    backlog_end: int | None
    #: The last message that was read before, until it has come again.
    expects: Witness | None = None
    waiting: list[Message] = field(default_factory=list)
    is_paused: bool = False
    _released_time: int = 0

    def add(self, sent: int | None, offset: int, value: bytes | None) -> None:
        waiting = self.waiting
        latest = waiting[-1][0] if waiting else self._released_time
        time = sent or 0
        if time < latest:
            if time <= 0 or time < self._believed_time():
                time = latest
            else:
                ahead = bisect_right(waiting, (time, _LAST))
                waiting[ahead:] = [(time, *message[1:]) for message in waiting[ahead:]]
        waiting.append((time, self.number, offset, value, sent))
        self.next_offset, self.expects = offset + 1, None

    def end_at(self, offset: int) -> None:
        """It has no more for now. Its last offsets may be the markers of transactions."""
        if offset > self.next_offset:
            self.add(None, offset - 1, None)
        self.backlog_end = self.expects = None

    @property
    def settled(self) -> int:
        """How many of the waiting messages have a time that is believed."""
        return max(len(self.waiting) - HINDSIGHT, 0)

    def _believed_time(self) -> int:
        return self.waiting[self.settled - 1][0] if self.settled else self._released_time

    def reach(self) -> tuple[int, int, int] | None:
        """No message of its backlog can come before this any more. None without a backlog."""
        if self.expects:
            return -1, self.number, _LAST
        if self.backlog_end is None or self.next_offset >= self.backlog_end:
            self.backlog_end = None
            return None
        return self._believed_time(), self.number, _LAST

    def release(self, up_to: tuple[int, int, int] | None) -> list[Message]:
        count = bisect_right(self.waiting, up_to) if up_to else len(self.waiting)
        ready, self.waiting = self.waiting[:count], self.waiting[count:]
        if ready:
            self._released_time = 0 if self.backlog_end is None else ready[-1][0]
        return ready
