"""Options that several commands share are declared once, as the fields of a dataclass."""

import dataclasses
import functools
import inspect
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

import typer

from miner.errors import ConfirmationError, UsageError

StorePath = Annotated[Path, typer.Argument(metavar="DB", help="The store, a DuckDB file.")]
Yes = Annotated[bool, typer.Option("--yes", help="Do not ask before deleting kept baskets.")]


def option(help: str, metavar: str | None = None, *names: str) -> Any:
    return typer.Option(*names, help=help, metavar=metavar, show_default=False)


@dataclasses.dataclass
class Group:
    def given(self) -> dict[str, Any]:
        """The options that were typed, by their names in Python."""
        return {name: v for name, v in vars(self).items() if v is not None and v is not False}


def with_groups(command: Callable[..., Any]) -> Callable[..., Any]:
    """Shows Typer each parameter that is a `Group` as that group's fields."""
    groups: dict[str, Any] = {}
    parameters: list[inspect.Parameter] = []
    for parameter in inspect.signature(command).parameters.values():
        if dataclasses.is_dataclass(parameter.annotation):
            groups[parameter.name] = parameter.annotation
            parameters += inspect.signature(groups[parameter.name]).parameters.values()
        else:
            parameters.append(parameter)

    @functools.wraps(command)
    def flat(**arguments: Any) -> Any:
        grouped = {
            name: group(**{f.name: arguments.pop(f.name) for f in dataclasses.fields(group)})
            for name, group in groups.items()
        }
        return command(**arguments, **grouped)

    keywords = [parameter.replace(kind=inspect.Parameter.KEYWORD_ONLY) for parameter in parameters]
    flat.__signature__ = inspect.Signature(keywords)  # type: ignore[attr-defined]
    flat.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return flat


def asking(action: Callable[[bool], Any], *, yes: bool) -> Any:
    """Calls `action(force)`, and again with force if it asks and the user agrees."""
    import sys

    try:
        return action(yes)
    except ConfirmationError as error:
        if sys.stdin.isatty() and typer.confirm(f"{error.what}. Go on?", err=True):
            return action(True)
        raise UsageError(f"{error.what}; add --yes to go on") from None
