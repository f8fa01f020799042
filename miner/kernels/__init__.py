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
from numba.core.caching import FunctionCache
from numba.core.runtime.nrt import rtsys

#: For a kernel's helpers: compiled into the caller, with no cost for passing arrays.
inlined: Any = numba.njit(inline="always", error_model="numpy")


def kernel(function: Callable[..., Any], **options: Any) -> Any:
    """Compiles a function on first use and caches it on disk. It runs without the GIL."""
    compiled: Any = numba.njit(cache=True, nogil=True, error_model="numpy", **options)(function)
    compiled._cache = _LoadOnly(function)
    return compiled


def in_place(function: Callable[..., Any]) -> Any:
    """A kernel that makes no array, and so need not count references to those it passes on."""
    return kernel(function, _nrt=False)


class _LoadOnly(FunctionCache):
    """Numba sets up its whole compiler before it loads cached code, which takes as long as mining
    a million baskets. Cached code needs only the runtime; a compile sets up the rest itself.
    """

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        return super().load_overload(sig, _Runtime(target_context))


class _Runtime:
    def __init__(self, context: Any) -> None:
        self._context = context

    def refresh(self) -> None:
        rtsys.initialize(self._context)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._context, name)


@cache
def _announce_compile() -> None:
    logging.getLogger("miner").info("Compiling for this machine; this happens once.")


class _CompileNotice(event.Listener):
    def on_start(self, event: event.Event) -> None:
        if event.data["dispatcher"].py_func.__module__.startswith(__name__):
            _announce_compile()

    def on_end(self, event: event.Event) -> None:
        pass


event.register("numba:compile", _CompileNotice())
