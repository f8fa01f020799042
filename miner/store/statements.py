"""Loads the named statements of `sql/`."""

import re
from functools import cache

from sqlalchemy import TextClause, text

from miner.core import resources


def source(name: str) -> str:
    """The text of `sql/<name>.sql`, without its comment lines."""
    written = (resources.folder("sql") / f"{name}.sql").read_text(encoding="utf-8")
    return re.sub(r"(?m)^\s*--.*\n", "", written).strip().removesuffix(";")


@cache
def statement(name: str) -> TextClause:
    return text(source(name))


def views() -> list[str]:
    """The names of the statements that create the views, in an order that works."""
    return sorted(
        f"views/{path.stem}" for path in (resources.folder("sql") / "views").glob("*.sql")
    )
