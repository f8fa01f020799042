"""Compares arriving baskets with the kept ones that have the same id."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from miner.core import arrow
from miner.core.batch import Batch, Delivery
from miner.core.piece import Piece
from miner.core.sets import Array, Sets
from miner.kernels import lookup
from miner.store.database import Database


class Matches(NamedTuple):
    """Merging keeps every item and the earliest time; replacing keeps the arriving basket."""

    #: An entry a match, in order: the arriving basket's index; whether the stored one is a part of
    #: it from the same source; whether it is replaced rather than merged; whether that changes it;
    #: and by how much their times differ, where that would be suspect.
    rows: Array
    own: Array
    replaced: Array
    changed: Array
    apart: Array
    #: An entry a changed match: the stored basket, whose `t` is 0 if it has none; whether that was
    #: set aside; and what takes its place.
    stored: Piece
    aside: Array
    revised: Batch


def match(db: Database, batch: Batch, delivery: Delivery) -> Matches | None:
    """None if no id of the batch is kept."""
    table = db.arrow(
        "store/match_baskets", incoming=_incoming(batch, delivery), replace=delivery.replace
    )
    if not len(table):
        return None
    rows = arrow.to_numpy(table["row"])
    if (rows[1:] < rows[:-1]).any():
        table, rows = table.take(arrow.array(np.argsort(rows))), np.sort(rows)
    t, arrived_after, instants, timed, aside, own, other_attributes = (
        arrow.to_numpy(table[name])
        for name in ("t", "arrived_after", "instant", "timed", "aside", "own", "other_attributes")
    )
    stored = Piece(arrow.to_sets(table["item_ids"]), t, arrived_after, instants, np.ones_like(t))
    arrived = batch.take(np.bincount(rows, minlength=len(batch)) > 0)
    replaced, merged = ~own & delivery.replace, lookup.unions(stored.baskets, arrived.baskets)
    same_items = merged.sizes == stored.baskets.sizes
    same_items &= ~replaced | (merged.sizes == arrived.baskets.sizes)
    changed, apart = ~same_items | (replaced & other_attributes), np.zeros_like(t)
    if arrived.instants is not None:
        apart = np.abs(instants - arrived.instants) * (timed & ~(replaced & same_items))
        keeps_time = timed & ~replaced & (instants < arrived.instants)
        arrived = replace(arrived, instants=np.where(keeps_time, instants, arrived.instants))
        changed |= ~timed | (arrived.instants != instants)
    revised = arrived.take(changed)
    either = Sets.concat([merged.take(changed), revised.baskets])
    baskets = either.take(np.arange(len(revised)) + len(revised) * replaced[changed])
    return Matches(
        rows, own, replaced, changed, apart,
        stored.take(changed), aside[changed], replace(revised, baskets=baskets),
    )  # fmt: skip


def _incoming(batch: Batch, delivery: Delivery) -> pa.Table:
    assert batch.loads is not None
    origins = np.zeros(max(advance.load for advance in delivery.advances) + 1, np.int64)
    for advance in delivery.advances:
        origins[advance.load] = advance.position.get("origin", advance.load)
    compared = batch.attributes if delivery.replace else None
    return arrow.table(
        row=np.arange(len(batch)),
        key=batch.keys,
        origin=origins[batch.loads],
        attributes=pa.nulls(len(batch)) if compared is None else compared,
    )
