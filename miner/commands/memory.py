"""Has all threads and libraries of the process draw on one heap.

Arrays that one thread makes are freed by another. With a heap each, every thread would hold on to
its own high-water mark, which adds a third to a load's memory and saves no time.
"""

import ctypes
import os

_M_ARENA_MAX = -8


def share_one_heap() -> None:
    os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")
    if "MALLOC_ARENA_MAX" not in os.environ and hasattr(libc := ctypes.CDLL(None), "mallopt"):
        libc.mallopt(_M_ARENA_MAX, 1)
