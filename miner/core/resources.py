"""Finds the folders that stand at the top of a checkout and inside an installed package."""

from pathlib import Path


def folder(name: str) -> Path:
    package = Path(__file__).parent.parent
    return package / name if (package / name).is_dir() else package.parent / name
