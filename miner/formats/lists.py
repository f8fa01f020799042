"""Baskets that are already lists of names, in Arrow or in Python."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import numpy as np
import pyarrow as pa

from miner import arrow
from miner.batch import Batch
from miner.errors import InputError
from miner.kernels import lookup
from miner.sets import Sets


def from_codes(baskets: Sets, names: Iterable[str | None]) -> Batch:
    """Baskets of codes for names. Spaces around a name, empty names and repeats do not count."""
    distinct: dict[str, int] = {}
    cleaned = (name and name.strip() for name in names)
    codes = [distinct.setdefault(name, len(distinct)) if name else -1 for name in cleaned]
    renumbered = baskets.renumbered(np.array(codes, np.int32))
    return Batch(lookup.without_repeats(renumbered, len(distinct)), list(distinct))


def from_arrow(lists: pa.Array) -> Batch:
    """A basket for each list of text, even an empty one."""
    if not len(lists):
        return Batch(Sets.of())
    encoded = lists.values.dictionary_encode(null_encoding="encode")
    baskets = Sets(arrow.to_numpy(lists.offsets).astype(np.int64), arrow.to_numpy(encoded.indices))
    return from_codes(baskets, encoded.dictionary.to_pylist())


def from_python(baskets: list[list[str]]) -> Batch:
    """Baskets that `checked` has passed."""
    return from_arrow(pa.array(baskets, pa.large_list(pa.large_string())))


def checked(basket: Iterable[Any]) -> list[str]:
    """A copy of one basket, as text. Missing values are no items."""
    if isinstance(basket, str | bytes | dict) or not hasattr(basket, "__iter__"):
        raise InputError(f"a basket is a list of items, such as ['milk'], not {basket!r:.40}")
    names = list(basket)
    try:
        "".join(names).encode()
    except TypeError:
        return checked([_text(item) for item in names if item is not None and item == item])
    except UnicodeEncodeError:
        raise InputError(
            f"an item of {names!a:.60} is not valid Unicode; decode it first"
        ) from None
    return names


def _text(item: Any) -> str:
    if isinstance(item, list | tuple | set | frozenset | dict | bytes):
        raise InputError(f"an item is text or a number, not {item!r:.40}")
    return str(int(item) if isinstance(item, float) and item.is_integer() else item)
