"""Runs a source in a thread of its own, so that reading overlaps mining and writing."""

from __future__ import annotations

import queue
import threading
from collections.abc import Generator, Iterator
from typing import Any, TypeVar

T = TypeVar("T")


def read_ahead(items: Iterator[T], stop: threading.Event) -> Generator[T]:
    """The same items and errors, made one item ahead of their use. Closing it sets `stop`."""
    ready: queue.SimpleQueue[tuple[bool, Any]] = queue.SimpleQueue()
    wanted, closed = threading.Semaphore(0), threading.Event()

    def produce() -> None:
        try:
            for item in items:
                ready.put((True, item))
                del item
                wanted.acquire()
                if closed.is_set():
                    getattr(items, "close", lambda: None)()
                    return
            ready.put((False, None))
        except BaseException as error:
            ready.put((False, error))

    threading.Thread(target=produce, name="miner-source", daemon=True).start()
    try:
        while (result := ready.get())[0]:
            wanted.release()
            yield result[1]
        if result[1] is not None:
            raise result[1]
    finally:
        closed.set()
        stop.set()
        wanted.release()
