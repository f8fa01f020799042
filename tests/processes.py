"""Real `miner` processes, for tests of signals, locks and crashes."""

import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

from streams import Ran

import miner

CLI = [sys.executable, str(Path(__file__).parent.parent / "cli.py")]


@contextmanager
def running(*arguments, command=CLI, **options):
    """A process with pipes for all three streams, which does not outlive the block."""
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen(
        [*command, *map(str, arguments)], text=True, **pipes | options
    ) as process:
        try:
            yield process
        finally:
            process.kill()


def finish(process, text=None):
    out, err = process.communicate(text, timeout=120)
    return Ran(process.returncode, out, err)


def eventually(condition, pause=0.02):
    """The first true value of `condition()`. The deadline only keeps a failure from hanging."""
    deadline = time.monotonic() + 120
    while not (value := condition()):
        assert time.monotonic() < deadline
        time.sleep(pause)
    return value


def transactions(db):
    """How many baskets the store holds, whoever has it open. None if it is not there yet."""
    try:
        with miner.open(db, read_only=True) as reader:
            return reader.status()["transactions"]
    except miner.StoreError as error:
        assert "there is no store" in str(error)
        return None


def stored_baskets(store):
    return [row["items"] for row in store.sql("select items from baskets order by t")]


@contextmanager
def following(db, source, **options):
    """Follows a source in a thread. Leaving the block stops it, and raises what it raised."""
    stop = threading.Event()
    with miner.open(db) as store, ThreadPoolExecutor(1) as pool:
        future = pool.submit(store.ingest, source, follow=True, stop=stop, **options)
        try:
            yield future
        finally:
            stop.set()
        future.result()
