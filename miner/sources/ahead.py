"""Runs a source in a thread of its own, so that reading overlaps mining and writing."""

import queue
import threading
from collections.abc import Generator, Iterator
from contextlib import suppress
from typing import Any, TypeVar

T = TypeVar("T")
_PATIENCE = 5  # seconds for a source to let go of its files and connections


class ReadAhead(Iterator[T]):
    """The same items and errors, made one item ahead of their use, from now on.

    It must be closed, which sets `closed`.
    """

    def __init__(self, items: Generator[T], closed: threading.Event) -> None:
        self._ready: queue.SimpleQueue[tuple[Any, BaseException | None]] = queue.SimpleQueue()
        self._next: tuple[Any, BaseException | None] | None = None
        self._wanted, self._closed = threading.Semaphore(0), closed
        self._thread = threading.Thread(
            target=self._produce, args=[items], name="miner-source", daemon=True
        )
        self._thread.start()

    def _produce(self, items: Generator[T]) -> None:
        try:
            while not self._closed.is_set():
                self._ready.put((next(items), None))
                self._wanted.acquire()
            items.close()
        except BaseException as error:  # at the end, `StopIteration`
            self._ready.put((None, error))

    def is_ready(self) -> bool:
        """Waits a moment for the next item or error."""
        if self._next is None:
            with suppress(queue.Empty):
                self._next = self._ready.get(timeout=0.2)
        return self._next is not None

    def __next__(self) -> T:
        """Wakes now and then: a signal that reached another thread is handled only in this one."""
        while self._next is None:
            self.is_ready()
        (item, error), self._next = self._next, None
        if error is not None:
            raise error
        self._wanted.release()
        return item

    def close(self) -> None:
        self._closed.set()
        self._wanted.release()
        self._thread.join(_PATIENCE)
