"""Baskets that are already lists of names, in Arrow or in Python."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import chain
from typing import Any

import numpy as np
import pyarrow as pa

from miner.core import arrow
from miner.core.batch import Batch, Delivery, LoadProgress
from miner.core.sets import Array, Sets
from miner.errors import InputError
from miner.formats.parser import LARGEST_BASKET, TOO_MANY_ITEMS
from miner.kernels import lookup

_TEXTS = pa.list_(pa.string())


def from_codes(baskets: Sets, names: Iterable[str | None]) -> Batch:
    """Baskets of codes for names. Spaces around a name, empty names and repeats do not count."""
    distinct: dict[str, int] = {}
    cleaned = (name and name.strip().lstrip("\ufeff") for name in names)
    codes = [distinct.setdefault(name, len(distinct)) if name else -1 for name in cleaned]
    renumbered = baskets.renumbered(np.array(codes, np.int32))
    return Batch(lookup.without_repeats(renumbered, len(distinct)), list(distinct))


def compacted(baskets: Sets, names: Sequence[str]) -> Batch:
    """Baskets of codes for distinct names, without repeats and without the unused names."""
    baskets, used = lookup.without_repeats(baskets, len(names)), lookup.used(baskets, len(names))
    if used.all():
        return Batch(baskets, names)
    kept = arrow.Texts(arrow.strings(names).filter(arrow.array(used)))
    return Batch(baskets.renumbered(np.cumsum(used, dtype=np.int32) - 1, in_place=True), kept)


def to_arrow(baskets: list[Any]) -> pa.Array:
    """A list of text, or of whole numbers, for each. Give few enough to stay in the cache."""
    if set(map(type, baskets)) <= {list, tuple, set, frozenset}:
        with suppress(pa.ArrowException, UnicodeError, TypeError):
            return pa.array(baskets, _TEXTS)
        if set(map(type, chain.from_iterable(baskets))) == {int}:  # Arrow would round a float
            with suppress(pa.ArrowException, OverflowError):
                return pa.array(baskets, pa.list_(pa.int64()))
    return pa.array(map(checked, baskets), _TEXTS)


def delivery(
    parts: Sequence[pa.Array], progress: LoadProgress, instants: Array | None = None
) -> Delivery:
    """Baskets from Python, a list of these parts each. An empty one is a row, and no basket."""
    parts = [part for part in parts if len(part)] or parts
    if len({part.type for part in parts}) > 1:
        parts = [part.cast(_TEXTS) for part in parts]
    sizes = np.concatenate([np.diff(arrow.to_numpy(part.offsets)) for part in parts])
    values = pa.chunked_array([part.values for part in parts])
    encoded = values.dictionary_encode(null_encoding="encode").combine_chunks()
    names = encoded.dictionary.cast(pa.large_string()).to_pylist()
    batch = from_codes(Sets.from_sizes(sizes, arrow.to_numpy(encoded.indices)), names)
    batch = replace(batch, instants=instants).take(batch.baskets.sizes > 0)
    return Delivery(batch, [replace(progress, shape="Python baskets", rows=len(sizes))])


def checked(basket: Iterable[Any]) -> list[str]:
    """A copy of one basket, as text. Missing values are no items."""
    if type(basket) is not list and (
        isinstance(basket, str | bytes | dict) or not hasattr(basket, "__iter__")
    ):
        raise InputError(f"a basket is a list of items, such as ['milk'], not {basket!r:.40}")
    names = list(basket)
    if len(names) > LARGEST_BASKET:
        raise InputError(f"this is {TOO_MANY_ITEMS}; check that it is one basket")
    try:
        "".join(names).encode()
    except TypeError:
        return checked([str(item) if type(item) is int else as_text(item) for item in names])
    except UnicodeEncodeError:
        raise InputError(
            f"an item of {names!a:.60} is not valid Unicode; decode it first"
        ) from None
    return names


def as_text(item: Any) -> str:
    """Empty for None, NaN and the like."""
    if isinstance(item, str):
        return item
    if hasattr(item, "__len__"):
        raise InputError(f"an item is text or a number, not {item!r:.40}")
    if item is None or str(item) in ("nan", "<NA>", "NaT"):
        return ""
    return str(int(item) if isinstance(item, float) and item.is_integer() else item)
