"""Notes what each load brought of the baskets that several have brought, for `unload`."""

import numpy as np
import pyarrow as pa

from miner.core import arrow
from miner.core.batch import Batch
from miner.core.sets import Array
from miner.engine.matching import Matches
from miner.formats import folding
from miner.kernels import lookup
from miner.store import schema
from miner.store.baskets import KeptBaskets


def note(kept: KeptBaskets, batch: Batch, found: Matches | None) -> set[int]:
    """Call it before any kept basket changes. Returns the loads that merged in something else."""
    if found is None and not batch.parts:
        return set()
    is_kept, alone, own, differs = np.zeros((4, len(batch)), bool)
    if found:
        rows = found.stored.rows
        is_kept[rows], alone[rows], own[rows] = True, found.stored.alone, found.stored.own
        differs[rows] = found.differs
    parts, owners = folding.unfolded(batch)
    assert parts.loads is not None and parts.replaces is not None
    shared = np.bincount(owners, minlength=len(batch)) > 1
    if batch.parts:
        differs[owners[_unlike(parts, batch.at(owners))]] = True
    is_first = np.diff(owners, prepend=-1) != 0
    if found and len(found.revised):
        by = np.maximum.reduceat(parts.loads, np.flatnonzero(is_first))[rows[found.changed]]
        _note_firsts(kept, arrow.table(key=found.revised.keys, load=by))
    begins = is_first & ~is_kept[owners]
    wanted = (shared | (is_kept & ~alone))[owners] & ~(begins & ~differs[owners])
    replaces = parts.replaces & ~(is_first & own[owners])
    steps = np.where(begins, 0, kept.stream.next_step())
    for mask, whole in ((wanted & differs[owners], True), (wanted & ~differs[owners], False)):
        if mask.any():
            left_out = ["time"] if whole else ["time", "item_ids", "instant", "attributes"]
            columns = dict.fromkeys(left_out) | {"step": steps[mask], "replaces": replaces[mask]}
            kept.db.insert(
                schema.versions, kept.as_rows(parts.take(mask), **columns), cancels=False
            )
    merged = wanted & differs[owners] & ~begins & ~parts.replaces & ~own[owners]
    return set(np.unique(parts.loads[merged]).tolist())


def _unlike(one: Batch, other: Batch) -> Array:
    sizes = lookup.unions(one.baskets, other.baskets).sizes
    unlike = (sizes != one.baskets.sizes) | (sizes != other.baskets.sizes)
    return unlike if one.instants is None else unlike | (one.instants != other.instants)


def _note_firsts(kept: KeptBaskets, changing: pa.Table) -> None:
    kept.db.run("store/first_versions", incoming=changing)


def note_cancelled(kept: KeptBaskets, cancelled: pa.Table) -> None:
    """`cancelled` has each basket's `key`, and the `load` that cancels it."""
    _note_firsts(kept, cancelled)
    kept.db.insert(schema.versions, cancelled, step=kept.stream.next_step(), cancels=True)
