"""Keeps the recently frequent itemsets of a transaction stream up to date in a DuckDB file."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from miner.errors import (
    ConfirmationError,
    InputError,
    MinerError,
    StoreBusyError,
    StoreError,
    UsageError,
)

if TYPE_CHECKING:
    from miner.api.mine import mine
    from miner.api.open import open
    from miner.api.reader import Reader
    from miner.api.store import Store
    from miner.experiments import charts
    from miner.experiments.evaluate import evaluate
    from miner.experiments.generate import generate
    from miner.output.rows import Rows

# Imported on first use, so that each command loads only what it needs.
_MODULES = {
    "evaluate": "experiments.evaluate",
    "generate": "experiments.generate",
    "mine": "api.mine",
    "open": "api.open",
    "Reader": "api.reader",
    "Rows": "output.rows",
    "Store": "api.store",
}

__all__ = [
    "ConfirmationError",
    "InputError",
    "MinerError",
    "Reader",
    "Rows",
    "Store",
    "StoreBusyError",
    "StoreError",
    "UsageError",
    "charts",
    "evaluate",
    "generate",
    "mine",
    "open",
]


def __getattr__(name: str) -> Any:
    if name == "charts":
        return import_module("miner.experiments.charts")
    if name not in _MODULES:
        raise AttributeError(f"module 'miner' has no attribute {name!r}")
    return getattr(import_module(f"miner.{_MODULES[name]}"), name)
