"""Compiled code: arrays in, arrays out, no database.

A kernel calls only kernels of its own file, and `intrinsics`, because Numba's cache does not
notice an edit to a callee in another file. Kernels that every ingest loads use no NumPy function
beyond making arrays: loading one that does imports SciPy.
"""

import logging
from collections.abc import Callable
from functools import cache
from typing import Any

import numba
from numba.core import event

from miner.kernels.numba_hooks import WITHOUT_REFERENCE_COUNTS, cache_on_disk, lacks_cache

#: For a kernel's helpers: compiled into the caller, with no cost for passing arrays.
inlined: Any = numba.njit(inline="always", error_model="numpy")


def kernel(function: Callable[..., Any], **options: Any) -> Any:
    """Compiles a function on first use and caches it on disk if it can. It runs without the GIL."""
    compiled = numba.njit(nogil=True, error_model="numpy", **options)(function)
    return cache_on_disk(compiled)


def in_place(function: Callable[..., Any]) -> Any:
    """A kernel that makes no array, which lets it run faster."""
    return kernel(function, **WITHOUT_REFERENCE_COUNTS)


@cache
def _announce_compile(is_kept: bool) -> None:
    log = logging.getLogger("miner")
    if is_kept:
        log.info("Compiling for this machine; this happens once.")
    else:
        log.warning("Compiling at every start; set NUMBA_CACHE_DIR to a folder that you can write.")


class _CompileNotice(event.Listener):
    def on_start(self, event: event.Event) -> None:
        compiled = event.data["dispatcher"]
        if compiled.py_func.__module__.startswith(__name__):
            _announce_compile(not lacks_cache(compiled))

    def on_end(self, event: event.Event) -> None:
        pass


event.register("numba:compile", _CompileNotice())
