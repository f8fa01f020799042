"""Every use of Numba's private parts. They are why `pyproject.toml` caps Numba's version.

Numba sets up its whole compiler before it loads cached code, which costs each command a quarter
of a second. Cached code needs only the runtime, and a compile sets up the rest itself.
"""

from typing import Any

from numba.core.caching import FunctionCache
from numba.core.runtime.nrt import rtsys

#: Options for a function that makes no array, and so need not count references to those it has.
WITHOUT_REFERENCE_COUNTS = {"_nrt": False}


def load_without_compiler(compiled: Any) -> Any:
    compiled._cache = _LoadOnly(compiled.py_func)
    return compiled


class _LoadOnly(FunctionCache):
    def load_overload(self, sig: Any, target_context: Any) -> Any:
        return super().load_overload(sig, _Runtime(target_context))


class _Runtime:
    def __init__(self, context: Any) -> None:
        self._context = context

    def refresh(self) -> None:
        rtsys.initialize(self._context)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._context, name)
