"""Turns groups of options, which several commands and the Python API share, into flags."""

import dataclasses
import functools
import inspect
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any, is_typeddict

import typer

from miner.errors import ConfirmationError, StoreError, UsageError
from miner.options.declaring import Option, declared
from miner.options.values import flag

StorePath = Annotated[Path, typer.Argument(metavar="DB", help="The store, a DuckDB file.")]
Yes = Annotated[bool, typer.Option("--yes", help="Go on without asking.")]


def option(help: str, metavar: str | None = None, *names: str) -> Any:
    return typer.Option(*names, help=help, metavar=metavar, show_default=False)


Wait = Annotated[
    str | None, option("How long to wait for a running ingest (default 60).", "SECONDS")
]


def _parameter(name: str, declaration: Option) -> inspect.Parameter:
    _, metavar, help, repeatable = declaration
    kind: Any = list[str] | None if repeatable else str | None if metavar else bool
    hint = Annotated[kind, option(help + " Repeatable." * repeatable, metavar, flag(name))]
    default = None if metavar else False
    return inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=default, annotation=hint)


def with_groups(command: Callable[..., Any]) -> Callable[..., Any]:
    """Shows Typer the fields of each parameter that is a dataclass, or a `TypedDict` of options."""
    groups: dict[str, Any] = {}
    parameters: list[inspect.Parameter] = []
    for name, parameter in inspect.signature(command).parameters.items():
        if is_typeddict(parameter.annotation):
            groups[name] = parameter.annotation
            parameters += (_parameter(*entry) for entry in declared(groups[name]).items())
        elif dataclasses.is_dataclass(parameter.annotation):
            groups[name] = parameter.annotation
            parameters += inspect.signature(groups[name]).parameters.values()
        else:
            parameters.append(parameter)

    @functools.wraps(command)
    def flat(**arguments: Any) -> Any:
        grouped = {}
        for name, group in groups.items():
            fields = {field: arguments.pop(field) for field in group.__annotations__}
            grouped[name] = group(**{k: v for k, v in fields.items() if v not in (None, False)})
        return command(**arguments, **grouped)

    keywords = [parameter.replace(kind=inspect.Parameter.KEYWORD_ONLY) for parameter in parameters]
    flat.__signature__ = inspect.Signature(keywords)  # type: ignore[attr-defined]
    flat.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return flat


def asking(action: Callable[[bool], Any], *, yes: bool) -> Any:
    """Calls `action(force)`, and again with force if it asks and the user agrees."""
    try:
        return action(yes)
    except ConfirmationError as error:
        if sys.stdin and sys.stdin.isatty() and typer.confirm(f"{error.what}. Go on?", err=True):
            return action(True)
        raise UsageError(f"{error.what}; add --yes to go on") from None


def changing(db: Path, wait: str | None, action: Callable[[Any, bool], Any], *, yes: bool) -> Any:
    """Calls `action(store, force)` as `asking` does. A follower lets go meanwhile."""
    from miner.api.open import open_writer

    if not db.expanduser().exists():
        raise StoreError(f"there is no store at {db}; check the name")

    def opened(force: bool) -> Any:
        with open_writer(db, wait, knock=True) as store:
            return action(store, force)

    return asking(opened, yes=yes)
