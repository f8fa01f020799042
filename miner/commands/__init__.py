"""The `miner` command: one thin module a subcommand. They import the library only when run."""

import gc
import logging
import os
import signal
import sys
from importlib import import_module
from typing import Annotated

import typer

from miner.commands.exiting import exit_at_once
from miner.commands.memory import share_one_heap
from miner.commands.stopping import interruptible
from miner.commands.terminal import drop_stdout, prepare_streams, say
from miner.errors import MinerError, UsageError

_COMMANDS = (
    "ingest", "top", "rules", "changes", "explain", "report", "status", "sql", "monitor", "mine",
    "generate", "evaluate", "set", "unload",
)  # fmt: skip


def _show_version(wanted: bool) -> None:
    if wanted:
        print("miner", import_module("importlib.metadata").version("miner"))
        raise typer.Exit


_VERSION = typer.Option("--version", help="Show the version.", callback=_show_version)


def _options(version: Annotated[bool, _VERSION] = False) -> None:
    pass


def application(wanted: str | None = None) -> typer.Typer:
    """With only the wanted command, if that is one: each takes time to register."""
    app = typer.Typer(
        name="miner",
        help="Keep the recently frequent itemsets of a transaction stream in a DuckDB file.",
        callback=_options,
        no_args_is_help=True,
        add_completion=False,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    for name in [wanted] if wanted in _COMMANDS else _COMMANDS:
        command = getattr(import_module(f"{__name__}.{name}"), name)
        if isinstance(command, typer.Typer):
            app.add_typer(command, name=name)
        else:
            app.command(name)(command)
    return app


class _Notes(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        say(record.getMessage())


def _is_out_of_memory(error: Exception) -> bool:
    """Python, DuckDB and the loaders of threads and libraries each have their own way to say so."""
    signs = ("Out of Memory Error", "bad_alloc", "can't start new thread", "failed to map segment")
    return isinstance(error, MemoryError) or any(sign in str(error) for sign in signs)


def run(arguments: list[str]) -> int:
    """Runs one command line and returns its exit code."""
    log, notes = logging.getLogger("miner"), _Notes()
    log.setLevel(logging.INFO)
    log.addHandler(notes)
    arguments = arguments or ["--help"]
    try:
        with interruptible():
            code = application(arguments[0])(arguments, prog_name="miner", standalone_mode=False)
        print(end="", flush=True)  # a full disk shows only now
        return code or 0
    except MinerError as error:
        say(f"miner: {error}")
        return 2 if isinstance(error, UsageError) else 1
    except (typer.Abort, KeyboardInterrupt):
        say("miner: stopped; what was committed is kept")
        return 130
    except BrokenPipeError:
        drop_stdout()
        return 0
    except OSError as error:
        try:
            sys.stdout.flush()
        except OSError:
            drop_stdout()
        say(f"miner: {error.filename or 'input or output'}: {error.strerror or error}")
        return 1
    except Exception as error:
        if _is_out_of_memory(error):
            say(
                "miner: memory ran out; what was committed is kept, so allow more and run the same "
                "command, or use a smaller window or a higher support"
            )
            return 1
        if not hasattr(error, "format_message"):  # Typer's own errors of usage have it
            raise
        say(f"miner: {error.format_message()} (see --help)")
        return 2
    finally:
        log.removeHandler(notes)


def main() -> None:
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # unused threads would spin at start-up
    share_one_heap()
    gc.disable()  # imports make many objects and few cycles; a load turns it on again
    prepare_streams()
    code = run(sys.argv[1:])
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # exit handlers delete temporary folders
    exit_at_once(code)
