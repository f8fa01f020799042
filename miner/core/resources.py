"""Finds the folders that stand at the top of a checkout and inside an installed package."""

import re
from functools import cache
from pathlib import Path


def folder(name: str) -> Path:
    package = Path(__file__).parent.parent
    return package / name if (package / name).is_dir() else package.parent / name


@cache
def sql(name: str) -> str:
    """The text of `sql/<name>.sql`, without its comment lines. `{name}` includes another."""
    written = (folder("sql") / f"{name}.sql").read_text(encoding="utf-8")
    text = re.sub(r"(?m)^\s*--.*\n", "", written).strip().removesuffix(";")
    return re.sub(r"\{(\w+/\w+)\}", lambda included: sql(included[1]), text)
