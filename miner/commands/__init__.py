"""The `miner` command: one thin module a subcommand. They import the library only when run."""

import gc
import logging
import os
import sys
from importlib import import_module

import typer

from miner.commands.terminal import say
from miner.errors import MinerError, UsageError

_COMMANDS = (
    "ingest", "top", "rules", "changes", "explain", "report", "status", "sql", "monitor", "mine",
    "generate", "evaluate",
)  # fmt: skip

app = typer.Typer(
    name="miner",
    help="Keep the recently frequent itemsets of a transaction stream in a DuckDB file.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for _name in _COMMANDS:
    if not os.path.exists(os.path.join(os.path.dirname(__file__), f"{_name}.py")):
        continue
    _command = getattr(import_module(f"{__name__}.{_name}"), _name)
    if isinstance(_command, typer.Typer):
        app.add_typer(_command, name=_name)
    else:
        app.command(_name)(_command)


class _Notes(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        say(record.getMessage())


def run(arguments: list[str]) -> int:
    """Runs one command line and returns its exit code."""
    log, notes = logging.getLogger("miner"), _Notes()
    log.setLevel(logging.INFO)
    log.addHandler(notes)
    try:
        return app(arguments or ["--help"], prog_name="miner", standalone_mode=False) or 0
    except MinerError as error:
        say(f"miner: {error}")
        return 2 if isinstance(error, UsageError) else 1
    except (typer.Abort, KeyboardInterrupt):
        say("miner: stopped; what was committed is kept")
        return 130
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
    except OSError as error:
        say(f"miner: {error.filename or 'input or output'}: {error.strerror or error}")
        return 1
    except Exception as error:
        if not hasattr(error, "format_message"):  # Typer's own errors of usage have it
            raise
        say(f"miner: {error.format_message()} (see --help)")
        return 2
    finally:
        log.removeHandler(notes)


def main() -> None:
    # Imports and batches make many objects and few cycles; collecting often only costs time.
    gc.set_threshold(200_000, 50, 100)
    code = run(sys.argv[1:])
    gc.freeze()
    sys.exit(code)
