"""An option is declared once, as a field of a `TypedDict` that is annotated with an `Option`.

That field types the Python keyword, reads its value, and makes the command-line flag. Modules that
declare options must not postpone their annotations, which are read at run time.
"""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from miner.errors import UsageError


class Option(NamedTuple):
    #: Given the option's name and value, returns the checked value or raises `UsageError`.
    read: Callable[[str, Any], Any]
    #: What stands for the value in `--help`; None for a switch.
    metavar: str | None
    help: str
    repeatable: bool = False


def switch(help: str) -> Option:
    return Option(lambda _, value: bool(value), None, help)


def declared(group: type) -> dict[str, Option]:
    """The options of a `TypedDict`, by name."""
    return {name: hint.__metadata__[0] for name, hint in group.__annotations__.items()}


def part(group: type, given: Mapping[str, Any]) -> dict[str, Any]:
    """Those of the given options that belong to a group."""
    return {name: value for name, value in given.items() if name in group.__annotations__}


def refuse_unknown(group: type, given: Mapping[str, Any]) -> None:
    for name in given.keys() - declared(group).keys():
        raise UsageError(f"{name} is not an option here; they are {', '.join(declared(group))}")


def read(group: type, given: Mapping[str, Any]) -> dict[str, Any]:
    """Checks each given option on its own. One that is None counts as not given."""
    refuse_unknown(group, given)
    options = declared(group)
    return {name: options[name].read(name, v) for name, v in given.items() if v is not None}
