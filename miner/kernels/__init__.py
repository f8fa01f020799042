"""Compiled code: arrays in, arrays out, no database.

A kernel calls only kernels of its own file, and `intrinsics`, because Numba's cache does not
notice an edit to a callee in another file.
"""

import logging
from functools import cache
from typing import Any

import numba
from numba.core import event

kernel: Any = numba.njit(cache=True, nogil=True, error_model="numpy")
#: For a kernel's helpers: compiled into the caller, with no cost for passing arrays.
inlined: Any = numba.njit(inline="always", error_model="numpy")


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
