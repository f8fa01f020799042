"""Ends the process without taking the libraries' modules apart, which adds a tenth to a command.

That takes a private function of `atexit`, as exit handlers must still delete temporary folders.
"""

import atexit
import os
import sys
from contextlib import suppress


def exit_at_once(code: int) -> None:
    atexit._run_exitfuncs()
    for stream in filter(None, (sys.stdout, sys.stderr)):
        with suppress(OSError):
            stream.flush()
    os._exit(code)
