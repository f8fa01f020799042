"""The standard streams, and notes for the person at the terminal."""

import io
import os
import sys
from contextlib import suppress

from miner.output.display import printable


def prepare_streams() -> None:
    """What goes to a closed stream is dropped, and what stdout cannot encode is escaped."""
    # Otherwise the next file to be opened, such as the store, would get a closed stream's number.
    while (spare := os.open(os.devnull, os.O_RDWR)) <= 2:
        os.set_inheritable(spare, True)
    sys.stdout = sys.stdout or os.fdopen(spare, "w", closefd=False)
    sys.stderr = sys.stderr or os.fdopen(spare, "w", closefd=False)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")


def drop_stdout() -> None:
    """For when it can take no more."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def say(note: str) -> None:
    sys.stdout.flush()
    with suppress(OSError):  # no load should end because nobody reads its notes
        print(printable(note), file=sys.stderr, flush=True)
