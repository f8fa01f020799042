"""Sessions: one id's events, up to a pause. A session's key is that id, `@`, and its first time."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from miner.core import arrow
from miner.core.sets import Array

SUFFIX = len("@2000-01-01 00:00:00.000000")


def keys(ids: pa.Array, firsts: Array) -> pa.Array:
    times = arrow.array(firsts).view(pa.timestamp("us")).cast(pa.large_string())
    return pc.binary_join_element_wise(ids.cast(times.type), times, arrow.strings(["@"])[0])


def ids(of: pa.Array) -> pa.Array:
    return pc.utf8_slice_codeunits(of, 0, -SUFFIX)


def firsts(of: pa.Array) -> Array:
    times = pc.utf8_slice_codeunits(of, 1 - SUFFIX).cast(pa.timestamp("us"))
    return arrow.to_numpy(times.view(pa.int64()))


def chained(of: pa.Array, lasts: Array, gap: int) -> pa.Array:
    """For each part of a session, the key of the earliest that it reaches with no longer pause."""
    visitors, starts = arrow.to_numpy(ids(of).dictionary_encode().indices), firsts(of)
    order = np.lexsort((starts, visitors))
    # Each visitor's ranks lie above the one's before, so one running maximum serves them all.
    ends, ranks = np.unique(lasts[order], return_inverse=True)
    reached = np.maximum.accumulate(visitors[order].astype(np.int64) * len(ends) + ranks)
    is_head = np.append(True, np.diff(visitors[order]) != 0)
    is_head[1:] |= starts[order][1:] - ends[reached[:-1] % len(ends)] > gap
    earliest = np.empty(len(order), np.int64)
    earliest[order] = order[is_head][np.cumsum(is_head) - 1]
    return of.take(arrow.array(earliest))
