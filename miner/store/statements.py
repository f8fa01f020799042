"""Loads the named statements of `sql/`."""

from functools import cache

from sqlalchemy import TextClause, text

from miner.core import resources


@cache
def statement(name: str) -> TextClause:
    return text(resources.sql(name))


def views() -> list[str]:
    """The names of the statements that create the views, in an order that works."""
    return sorted(
        f"views/{path.stem}" for path in (resources.folder("sql") / "views").glob("*.sql")
    )
