"""Every use of Numba's private parts. They are why `pyproject.toml` caps Numba's version.

Numba sets up its whole compiler before it loads cached code, which costs each command a quarter
of a second. Cached code needs only the runtime, and a compile sets up the rest itself.
"""

from contextlib import suppress
from typing import Any

from numba.core.caching import FunctionCache, NullCache
from numba.core.runtime.nrt import rtsys

#: Options for a function that makes no array, and so need not count references to those it has.
WITHOUT_REFERENCE_COUNTS = {"_nrt": False}


def cache_on_disk(compiled: Any) -> Any:
    """The cache only saves time, so nothing that is wrong with it is an error."""
    try:
        compiled._cache = _DiskCache(compiled.py_func)
    except RuntimeError:  # Numba found no folder that it can write
        compiled._cache = _NoFolder()
    return compiled


def lacks_cache(compiled: Any) -> bool:
    return isinstance(compiled._cache, _NoFolder)


class _NoFolder(NullCache):
    """Told apart from the `NullCache` of a kernel's helpers, which need none."""


class _DiskCache(FunctionCache):
    def load_overload(self, sig: Any, target_context: Any) -> Any:
        try:
            return super().load_overload(sig, _Runtime(target_context))
        except Exception:  # unpickling a damaged file can raise anything
            try:
                self.flush()
            except OSError:
                self.disable()
            return None

    def save_overload(self, sig: Any, data: Any) -> None:
        with suppress(OSError):
            super().save_overload(sig, data)


class _Runtime:
    def __init__(self, context: Any) -> None:
        self._context = context

    def refresh(self) -> None:
        rtsys.initialize(self._context)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._context, name)
