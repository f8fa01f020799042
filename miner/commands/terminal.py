"""Notes for the person at the terminal."""

import sys

from miner.output.display import printable


def say(note: str) -> None:
    sys.stdout.flush()
    print(printable(note), file=sys.stderr, flush=True)
