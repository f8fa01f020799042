"""Compares arriving baskets with the kept ones that have the same id."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from miner.core import arrow
from miner.core.batch import Batch
from miner.core.piece import Piece
from miner.core.sets import Array, Sets
from miner.kernels import lookup
from miner.store.database import Database
from miner.store.loads import Loads


class Stored(NamedTuple):
    """An entry for each arriving basket whose id is kept; see `sql/store/match_baskets.sql`."""

    #: The arriving basket's index, in order.
    rows: Array
    #: The kept basket. Its `t` is 0 if it has none.
    piece: Piece
    timed: Array
    aside: Array
    own: Array
    alone: Array
    latest: Array


class Matches(NamedTuple):
    """Merging keeps every item and the earliest time; replacing keeps the arriving basket."""

    stored: Stored
    #: An entry a match: whether it is replaced rather than merged; whether the two have other
    #: items, and other attributes; whether they differ at all; whether the kept one changes; and
    #: how far their times lie apart, where that would be suspect.
    replaced: Array
    other_items: Array
    other_attributes: Array
    differs: Array
    changed: Array
    apart: Array
    #: What takes the place of each changed one.
    revised: Batch


def stored(db: Database, loads: Loads, keys: pa.Array, by: Array) -> Stored | None:
    """`by` is the load of each key. None if no key is kept."""
    distinct, which = np.unique(by, return_inverse=True)
    origins = np.array([loads[load].origin or load for load in distinct.tolist()])[which]
    incoming = arrow.table(row=np.arange(len(keys)), key=keys, load=by, origin=origins)
    if not len(table := db.arrow("store/match_baskets", incoming=incoming)):
        return None
    rows = arrow.to_numpy(table["row"])
    if (rows[1:] < rows[:-1]).any():
        table, rows = table.take(arrow.array(np.argsort(rows))), np.sort(rows)
    t, arrived_after, instants, *others = (
        arrow.to_numpy(table[name])
        for name in ("t", "arrived_after", "instant", *Stored._fields[2:])
    )
    piece = Piece(arrow.to_sets(table["item_ids"]), t, arrived_after, instants, np.ones_like(t))
    return Stored(rows, piece, *others)


def match(db: Database, loads: Loads, batch: Batch, *, sessions: bool) -> Matches | None:
    """None if no id of the batch is kept. Merged sessions take the later time."""
    assert batch.loads is not None
    if (found := stored(db, loads, batch.keys, batch.loads)) is None:
        return None
    kept, arrived = found.piece, batch.take(np.bincount(found.rows, minlength=len(batch)) > 0)
    assert arrived.replaces is not None
    replaced, merged = ~found.own & arrived.replaces, lookup.unions(kept.baskets, arrived.baskets)
    grows = merged.sizes > kept.baskets.sizes
    other_items = grows | (merged.sizes > arrived.baskets.sizes)
    other_attributes = _other_attributes(db, arrived, replaced | (other_items & ~found.own))
    differs = other_items | (replaced & other_attributes)
    changed, apart = grows | (replaced & differs), np.zeros_like(kept.t)
    if arrived.instants is not None:
        later = arrived.instants - kept.instants
        differs |= ~found.timed | (later != 0)
        apart = np.abs(later) * (found.timed & ~(replaced & ~other_items)) * (not sessions)
        keeps_time = found.timed & ~replaced & ((later < 0) if sessions else (later > 0))
        arrived = replace(arrived, instants=np.where(keeps_time, kept.instants, arrived.instants))
        changed |= ~found.timed | (arrived.instants != kept.instants)
    revised = arrived.take(changed)
    either = Sets.concat([merged.take(changed), revised.baskets])
    baskets = either.take(np.arange(len(revised)) + len(revised) * replaced[changed])
    return Matches(
        found, replaced, other_items, other_attributes, differs, changed, apart,
        replace(revised, baskets=baskets),
    )  # fmt: skip


def _other_attributes(db: Database, arrived: Batch, asked: Array) -> Array:
    other = np.zeros(len(arrived), bool)
    if arrived.attributes is not None and asked.any():
        rows = arrow.table(row=np.arange(len(arrived)), key=arrived.keys)
        rows = rows.append_column("attributes", arrived.attributes).filter(arrow.array(asked))
        other[arrow.to_numpy(db.arrow("store/other_attributes", incoming=rows)["row"])] = True
    return other
