"""Makes one basket of the parts that have its id: every item, and the earliest time."""

from dataclasses import replace

import numpy as np
import pyarrow.compute as pc

from miner.core import arrow
from miner.core.batch import Batch
from miner.core.sets import Array, Sets
from miner.kernels import lookup


def fold(parts: Batch, is_head: Array, *, sessions: bool) -> Batch:
    """A basket's parts stand together in order of arrival, from a head on.

    Those of one load are merged first. A load's part that `replaces` then drops the earlier ones.
    A session takes the latest time.
    """
    if is_head.all():
        return parts
    assert parts.loads is not None
    begins = is_head | (np.diff(parts.loads, prepend=0) != 0)
    parts, is_head = _merged(parts, begins, sessions), is_head[begins]
    if is_head.all():
        return parts
    heads, rows, basket = np.flatnonzero(is_head), np.arange(len(parts)), np.cumsum(is_head) - 1
    starts = is_head if parts.replaces is None else is_head | parts.replaces
    start = np.maximum.reduceat(rows * starts, heads)[basket]
    whole = _merged(parts.take(rows >= start), (rows == start)[rows >= start], sessions)
    assert parts.loads is not None
    shared = parts.take(np.diff(heads, append=len(parts))[basket] > 1)
    return replace(whole, loads=parts.loads[heads], parts=shared)


def _merged(parts: Batch, is_head: Array, sessions: bool) -> Batch:
    if is_head.all():
        return parts
    baskets = Sets(parts.baskets.offsets[np.append(is_head, True)], parts.baskets.items)
    baskets = lookup.without_repeats(baskets, int(baskets.flat.max(initial=0)) + 1)
    nothing = Sets(np.zeros(len(parts) + 1, np.int64), baskets.items)
    merged = replace(replace(parts, baskets=nothing).take(is_head), baskets=baskets)
    heads, dating = np.flatnonzero(is_head), np.maximum if sessions else np.minimum
    if parts.instants is not None:
        merged = replace(merged, instants=dating.reduceat(parts.instants, heads))
    if parts.last_instants is not None:
        merged = replace(merged, last_instants=np.maximum.reduceat(parts.last_instants, heads))
    return merged


def by_key(parts: Batch, *, sessions: bool) -> Batch:
    """Folds parts that stand anywhere. A basket takes the place of its first."""
    if parts.keys is None:
        return parts
    codes = arrow.to_numpy(parts.keys.dictionary_encode().indices.fill_null(-1))
    rows = np.arange(len(parts))
    _, firsts, groups = np.unique(np.where(codes < 0, -1 - rows, codes), True, True)
    order = np.argsort(firsts[groups], kind="stable")
    return fold(parts.at(order), (firsts[groups] == rows)[order], sessions=sessions)


def unfolded(batch: Batch) -> tuple[Batch, Array]:
    """Each basket's parts, or else the basket itself; and the index of the basket of each."""
    rows = np.arange(len(batch))
    if not batch.parts or not len(batch):
        return batch, rows
    owners = arrow.to_numpy(pc.index_in(batch.parts.keys, batch.keys).fill_null(-1))
    single = np.bincount(owners + 1, minlength=len(batch) + 1)[1:] == 0
    rows = np.append(rows[single], owners[owners >= 0])
    order = np.argsort(rows, kind="stable")
    return Batch.concat([batch.take(single), batch.parts.take(owners >= 0)]).at(order), rows[order]
