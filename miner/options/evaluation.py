"""The options of `evaluate`, in which a method, window or error may be several."""

from collections.abc import Sequence
from typing import Annotated, Any

from miner.options import values
from miner.options.declaring import Option
from miner.options.input import InputOptions
from miner.options.monitor import MethodOptions
from miner.options.values import Count, Names, Share


def _several(metavar: str, help: str) -> Option:
    def each(_: str, given: Any) -> list[Any]:
        return list(given or [None]) if isinstance(given, list | tuple | range) else [given]

    return Option(each, metavar, help, True)


class EvaluateOptions(MethodOptions, InputOptions, total=False):
    method: Annotated[Names, _several("NAME", "A method, or fcp-approximate.")]
    window: Annotated[Count | Sequence[Count], _several("SPAN", "A window, as for ingest.")]
    error: Annotated[Share | Sequence[Share], _several("SHARE", "An error bound, as for ingest.")]
    every: Annotated[Count, Option(values.count, "N", "Baskets between checkpoints.")]
    at: Annotated[Count | Sequence[Count], _several("N", "A checkpoint after this many baskets.")]
