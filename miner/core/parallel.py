"""Runs kernels, which hold no GIL, ahead of the code that uses their results."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

T = TypeVar("T")
_MOST_AHEAD = 8


def in_order(tasks: Iterable[Callable[[], T]], ahead: int) -> Iterator[T]:
    """Each task's result, with up to `ahead` later ones under way.

    `tasks` is iterated on the calling thread, so making a task may use the database.
    """
    ahead = min(ahead, _MOST_AHEAD)
    if ahead < 1:
        yield from (task() for task in tasks)
        return
    with ThreadPoolExecutor(min(ahead + 1, os.cpu_count() or 1)) as pool:
        running: deque[Future[T]] = deque()
        for task in tasks:
            running.append(pool.submit(task))
            if len(running) > ahead:
                yield running.popleft().result()
        while running:
            yield running.popleft().result()
