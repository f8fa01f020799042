"""What SIGINT and SIGTERM do: ask a load to commit and stop, and interrupt anything else."""

import _thread
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

_interrupted = threading.Event()


def _interrupt(*_: object) -> None:
    _interrupted.set()
    raise KeyboardInterrupt


@contextmanager
def _handling(handle: Callable[..., None], *numbers: int) -> Iterator[None]:
    on_main_thread = threading.current_thread() is threading.main_thread()
    before = {number: signal.signal(number, handle) for number in numbers if on_main_thread}
    try:
        yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)


@contextmanager
def interruptible() -> Iterator[None]:
    """An interrupt leaves this block as `KeyboardInterrupt`, wherever it strikes.

    In a callback of compiled code, as Numba's compiler has many, Python would print it and go on.
    Libraries also make other errors of it.
    """
    report, repeats = sys.unraisablehook, list[threading.Timer]()

    def repeat(lost: Any) -> None:
        if isinstance(lost.exc_value, KeyboardInterrupt):
            repeats.append(threading.Timer(0.05, _thread.interrupt_main))
            repeats[-1].start()
        elif not _interrupted.is_set():
            report(lost)

    is_heard = signal.getsignal(signal.SIGINT) is signal.default_int_handler
    sys.unraisablehook = repeat
    try:
        with _handling(_interrupt, *[signal.SIGINT] * is_heard):
            yield
    except Exception:
        if _interrupted.is_set():
            raise KeyboardInterrupt from None
        raise
    finally:
        for timer in repeats:
            timer.cancel()
        sys.unraisablehook = report
        _interrupted.clear()


@contextmanager
def stop_on_signals() -> Iterator[threading.Event]:
    """The first signal sets the event. A second interrupts at once, which loses no commit."""
    stop = threading.Event()

    def handle(*_: object) -> None:
        if stop.is_set():
            _interrupt()
        stop.set()

    with _handling(handle, signal.SIGINT, signal.SIGTERM):
        yield stop
