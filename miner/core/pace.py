"""Spaces a live source's commits by what they cost."""

import time

#: After a commit, a source rests this many times as long as it took, but no longer than a second.
_REST, _LONGEST = 12, 1.0


class Pace:
    """A source with a backlog does not ask, so it is never held up."""

    def __init__(self) -> None:
        self._rested_at = 0.0

    def note_commit(self, seconds: float) -> None:
        """Several commits in a row, as of several files, add up."""
        now = time.monotonic()
        self._rested_at = min(max(self._rested_at, now) + _REST * seconds, now + _LONGEST - seconds)

    def left(self, start: float, least: float) -> float:
        """The seconds until the next delivery, for a source that began to wait at `start`."""
        return max(max(start + least, self._rested_at) - time.monotonic(), 0)
