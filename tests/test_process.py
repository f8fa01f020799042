"""A command in hard surroundings works, or says in one line what to do."""

import os
import subprocess
import sys

import duckdb
import pytest
from processes import CLI, finish, running, transactions

import miner

#: Compiles or loads one small kernel, and runs it.
KERNEL = """
import logging
logging.basicConfig(format="%(message)s")
from miner.kernels.cells import count_lines
assert count_lines(b"a\\nb\\n") == 2
"""
#: Ctrl-C strikes within a callback of compiled code, whose caller may then fail or go on.
INTERRUPTED = """
import ctypes, signal, sys, threading, miner
from miner import commands
def compiling(*_, **__):
    ctypes.CFUNCTYPE(None)(lambda: signal.raise_signal(signal.SIGINT))()
    if sys.argv[2] == "fails":
        raise RuntimeError("no compiled object yet")
    while True:
        threading.Event().wait(0.01)
signal.signal(signal.SIGINT, signal.default_int_handler)
miner.open = compiling
commands.main()
"""


def run(*arguments, command=CLI, **variables):
    env = os.environ | {name: str(value) for name, value in variables.items()}
    with running(*arguments, command=command, env=env, errors="replace") as process:
        return finish(process)


def run_kernel(**variables):
    return run(command=[sys.executable, "-c", KERNEL], **variables)


def redirected(redirection, *arguments):
    return run(*arguments, command=["sh", "-c", f'exec "$@" {redirection}', "sh", *CLI])


@pytest.fixture
def source(tmp_path):
    (path := tmp_path / "sales.csv").write_text("tea,茶\n", "utf-8")
    return path


def test_kernels_run_without_a_folder_for_their_cache(source):
    only_this = {"NUMBA_CACHE_LOCATOR_CLASSES": "UserProvidedCacheLocator"}
    ran = run_kernel(NUMBA_CACHE_DIR=source / "not a folder", **only_this)
    assert ran.code == 0 and "NUMBA_CACHE_DIR" in ran.err and ran.err.count("\n") == 1


def test_a_damaged_cache_is_made_again(tmp_path):
    assert run_kernel(NUMBA_CACHE_DIR=tmp_path).code == 0
    for pattern, size in [("*.nbc", 0), ("*.nbi", 20)]:
        damaged = list(tmp_path.rglob(pattern))
        for file in damaged:
            os.truncate(file, size)
        ran = run_kernel(NUMBA_CACHE_DIR=tmp_path)
        assert (ran.code, ran.err) == (0, "")
        assert damaged and all(file.stat().st_size > size for file in damaged)


@pytest.mark.parametrize("then", ["fails", "goes on"])
def test_ctrl_c_in_the_compiler_is_a_plain_stop(then):
    ran = run("top", then, command=[sys.executable, "-c", INTERRUPTED])
    assert ran.code == 130 and "Traceback" not in ran.err


@pytest.mark.parametrize(
    "error",
    [
        MemoryError(),
        duckdb.OutOfMemoryException("Out of Memory Error: Allocation failure"),
        RuntimeError("can't start new thread"),
    ],
)
def test_running_out_of_memory_is_one_line(db, source, cli, monkeypatch, error):
    def exhausted(*_, **__):
        raise error

    monkeypatch.setattr(miner.Store, "ingest", exhausted)
    cli("ingest", db, source).refused(1, "memory ran out")


def test_closed_streams_drop_what_is_written_to_them(db, source):
    ran = redirected(">&- <&-", "ingest", db, source)
    assert ran.code == 0 and "Committed 1 basket" in ran.err and transactions(db) == 1
    assert len(redirected("2>&-", "top", db, "--json").json) == 3


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs a device that is always full")
def test_full_streams_end_no_load_and_give_one_line(db, source):
    assert redirected("2>/dev/full", "ingest", db, source).code == 0
    redirected(">/dev/full", "top", db).refused(1, "No space left")


def test_a_table_escapes_what_stdout_cannot_encode_and_csv_is_utf8(source):
    table = run("mine", source, PYTHONIOENCODING="ascii")
    assert table.code == 0 and "\\u8336" in table.out
    env = os.environ | {"PYTHONIOENCODING": "ascii"}
    assert "茶".encode() in subprocess.check_output([*CLI, "mine", source, "--csv"], env=env)


def test_a_lost_scheduler_is_one_line_and_leaves_the_store_new(db, tmp_path):
    script = """
import asyncio, distributed, os
class Die(distributed.SchedulerPlugin):
    def update_graph(self, *_, **__):
        os._exit(0)
async def serve():
    local = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    async with distributed.Scheduler(**local) as scheduler:
        scheduler.add_plugin(Die())
        async with distributed.Worker(scheduler.address, **local):
            print(scheduler.address, flush=True)
            await scheduler.finished()
asyncio.run(serve())
"""
    (source := tmp_path / "sales.csv").write_text("id,item,time\n1,tea,2024-01-01\n")
    roles = ["--basket", "id", "--item", "item", "--time", "time", "--window", "7d"]
    with running(command=[sys.executable, "-c", script]) as cluster:
        address = cluster.stdout.readline().strip()
        ran = run("ingest", db, source, *roles, "--scheduler", address)
    ran.refused(1, address, "was lost", "run it again")
    assert transactions(db) == 0
