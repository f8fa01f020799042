"""Runs a source in a thread of its own, so that reading overlaps mining and writing."""

from __future__ import annotations

import queue
import threading
from collections.abc import Generator
from typing import Any, TypeVar

T = TypeVar("T")
_PATIENCE = 5  # seconds for a source to let go of its files and connections


def read_ahead(items: Generator[T], closed: threading.Event) -> Generator[T]:
    """The same items and errors, made one item ahead of their use. Closing it sets `closed`."""
    ready: queue.SimpleQueue[tuple[bool, Any]] = queue.SimpleQueue()
    wanted = threading.Semaphore(0)

    def produce() -> None:
        try:
            for item in items:
                ready.put((True, item))
                del item
                wanted.acquire()
                if closed.is_set():
                    items.close()
            ready.put((False, None))
        except BaseException as error:
            ready.put((False, error))

    thread = threading.Thread(target=produce, name="miner-source", daemon=True)
    thread.start()
    try:
        while (result := _next(ready))[0]:
            wanted.release()
            yield result[1]
        if result[1] is not None:
            raise result[1]
    finally:
        closed.set()
        wanted.release()
        thread.join(_PATIENCE)


def _next(ready: queue.SimpleQueue[T]) -> T:
    """Wakes now and then: a signal that reached another thread is handled only in this one."""
    while True:
        try:
            return ready.get(timeout=0.2)
        except queue.Empty:
            continue
