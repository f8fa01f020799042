"""The tables. Users read the views of `sql/views/`; a change here needs a migration.

No table has a key or an index: on tables that churn, DuckDB's indexes make the file grow.
An `instant` is microseconds since 1970, UTC. `items` holds names, sorted.
"""

from typing import Any

from duckdb_sqlalchemy.datatypes import Map
from sqlalchemy import (
    ARRAY,
    BigInteger,
    Boolean,
    Column,
    DateTime,
    Double,
    Integer,
    MetaData,
    SmallInteger,
    String,
    Table,
)

metadata = MetaData()


def _table(table_name: str, **columns: Any) -> Table:
    return Table(table_name, metadata, *(Column(name, kind) for name, kind in columns.items()))


# One row. Every basket with `t > kept_after`, or with `instant >= kept_since`, is kept.
stream = _table(
    "_stream",
    t=BigInteger,
    set_aside=BigInteger,
    kept_after=BigInteger,
    kept_since=BigInteger,
    newest=BigInteger,  # the latest instant
    keep=String,
    inputs=String,  # JSON: the input options that are fixed
    items_in_use=BigInteger,  # when unused items were last collected
    committed_at=DateTime,
    newest_load=BigInteger,
    steps=BigInteger,  # numbers the writes to `_versions` and `_waiting`, in order
    waiting=BigInteger,  # how many rows `_waiting` has
    clock=String,  # JSON; see `miner/engine/clock.py`
    recent=String,  # JSON: by length of period, the numbers of the newest that hold data
    undo=String,  # JSON; see `miner/engine/undo.py`
    dropped_ids=BigInteger,  # how many rows `_dropped_ids` has
    ids_since=BigInteger,  # a dropped basket from before this instant may lack a row there
    traced_from=BigInteger,  # what earlier loads merged or replaced has no `_versions`
    read_anew_after=BigInteger,  # the baskets up to this `t` were read with other input options
)

# An id is free for another name once no kept basket and no record refers to it.
items = _table("_items", id=Integer, name=String)
labels = _table("_labels", item=String, label=String)

# A basket that arrived too large has no `t`; one that grew too large later keeps its own.
# So does one that a correction cancelled, which is `aside` and has no items.
baskets = _table(
    "_baskets",
    t=BigInteger,
    item_ids=ARRAY(Integer),
    key=String,
    instant=BigInteger,
    time=DateTime,  # the instant on the store's clock
    attributes=Map(String, String),
    load=BigInteger,
    aside=Boolean,
    arrived_after=BigInteger,  # the stream's `t` when a corrected form came, or one without a `t`
)

# What each load brought of a kept basket that several have brought, in order of `step` and `load`.
# The first load's version has step 0, and no row for as long as the basket is still just that.
versions = _table(
    "_versions",
    key=String,
    load=BigInteger,
    step=BigInteger,
    item_ids=ARRAY(Integer),  # null if it was the basket as it then stood
    instant=BigInteger,
    attributes=Map(String, String),
    replaces=Boolean,
    cancels=Boolean,
)

# The ids of baskets that are no longer kept, so that they are not counted again.
dropped_ids = _table(
    "_dropped_ids",
    hash=BigInteger,
    t=BigInteger,
    instant=BigInteger,
    size=SmallInteger,
    load=BigInteger,
)

# What has arrived with a time that the stream has not reached. It counts from the instant `due`.
waiting = _table(
    "_waiting",
    step=BigInteger,
    place=BigInteger,  # its order within the step
    due=BigInteger,
    early=Boolean,  # it was ahead of the wall clock
    item_ids=ARRAY(Integer),
    key=String,
    instant=BigInteger,
    time=DateTime,
    attributes=Map(String, String),
    load=BigInteger,
    replaces=Boolean,
)

loads = _table(
    "_loads",
    id=BigInteger,
    source=String,
    shape=String,
    position=String,  # JSON that only the source understands
    finished=Boolean,
    rows_read=BigInteger,
    baskets=BigInteger,
    dropped=String,  # JSON: counts by cause
    last_t=BigInteger,  # of the load's newest basket; null if that has none
    started_at=DateTime,
    updated_at=DateTime,
    origin=BigInteger,  # the first load of the same file, if this one goes on from an earlier one
    command=BigInteger,  # the first load of the command that made it
    options=String,  # JSON: that command's options, as far as the store does not hold them
    merged=Boolean,  # some of its baskets differed from stored ones, and did not replace them
    unloaded=Boolean,
    first_t=BigInteger,  # the lowest `t` that it added or changed
    first_instant=BigInteger,  # the range of the times that it brought or changed
    last_instant=BigInteger,
    lost=BigInteger,  # how many of the `t` that it added are no longer kept
    lost_t=BigInteger,  # the highest `t` and instant of its baskets that are not kept
    lost_instant=BigInteger,
)
passed_over = _table("_passed_over", source=String, cause=String, noticed_at=DateTime)
bad_rows = _table("_bad_rows", load=BigInteger, line=BigInteger, cause=String, text=String)

monitors = _table(
    "_monitors",
    id=Integer,
    name=String,
    method=String,
    window=String,
    min_support=Double,
    error=Double,
    settings=String,  # JSON: every option
    state=String,  # JSON: what the method needs besides its tables
    t=BigInteger,
    n=BigInteger,
    threshold=BigInteger,
    period=DateTime,
    exact=Boolean,
    complete_to_size=Integer,
    way=String,
    partial=Boolean,  # the window reaches back before the baskets that the monitor was given
    unapplied=BigInteger,  # late or corrected baskets that it could not take in
    path=String,  # what its last commit did with the records; see `miner/monitors/fcp/paths.py`
    recounted=BigInteger,  # the records that the commit counted again from the kept baskets
)

# Exact `fcp` has no rows here; see `sql/views/_current_answers.sql`.
answers = _table(
    "_answers",
    monitor=Integer,
    items=ARRAY(String),
    count=BigInteger,
    count_low=BigInteger,
    count_high=BigInteger,
    support=Double,
    window_start=BigInteger,
    min_frequency=Double,
)

# A snapshot's entries are rows, not lists in its own row: DuckDB rewrites a group of rows at each
# checkpoint until it is full. Exact `fcp` writes the narrow table, and other methods the wide one.
snapshots = _table(
    "_snapshots",
    monitor=Integer,
    id=BigInteger,
    t=BigInteger,
    n=BigInteger,
    period=DateTime,
    complete_to_size=Integer,
    load=BigInteger,  # the newest when it was taken
    stale_by=BigInteger,  # the newest load when its window first changed; 0 if no load did that
)
snapshot_counts = _table(
    "_snapshot_counts", monitor=Integer, snapshot=BigInteger, itemset=BigInteger, count=BigInteger
)
snapshot_estimates = _table(
    "_snapshot_estimates",
    monitor=Integer,
    snapshot=BigInteger,
    itemset=BigInteger,
    count=BigInteger,
    count_low=BigInteger,
    count_high=BigInteger,
    support=Double,
)
snapshot_itemsets = _table(
    "_snapshot_itemsets", monitor=Integer, id=BigInteger, items=ARRAY(String)
)

# The columns are described at `Records` and `FcpRecords` in `miner/monitors/`.
fcp_records = _table(
    "_fcp_records",
    monitor=Integer,
    id=BigInteger,
    items=ARRAY(String),
    item_ids=ARRAY(Integer),
    t_s=BigInteger,
    f=BigInteger,
    t_e=BigInteger,
    c_d=BigInteger,
    tail_start=BigInteger,
    since=BigInteger,
    in_block=BigInteger,
    credit=BigInteger,
    capped_at=BigInteger,
    missed=BigInteger,
    tail_period=BigInteger,
    gone=BigInteger,
    pinned=BigInteger,
)
fcp_rqueue = _table(
    "_fcp_rqueue",
    monitor=Integer,
    record=BigInteger,
    start=BigInteger,
    last=BigInteger,
    ct=BigInteger,
    ac=BigInteger,
    cause=SmallInteger,
    period=BigInteger,  # its number in a time window, and otherwise 0
)

# The average time stamp is `mean + rest / f`; the paper's `sum` would not fit 64 bits.
ats_records = _table(
    "_ats_records",
    monitor=Integer,
    id=BigInteger,
    item_ids=ARRAY(Integer),
    t_s=BigInteger,
    f=BigInteger,
    mean=BigInteger,
    rest=BigInteger,
    expires=BigInteger,  # the record is dead once the window starts after this position
)

# The columns are described in `miner/monitors/records.py`.
sw_records = _table(
    "_sw_records",
    monitor=Integer,
    id=BigInteger,
    item_ids=ARRAY(Integer),
    since=BigInteger,
    in_window=BigInteger,
    in_block=BigInteger,
    credit=BigInteger,
    capped_at=BigInteger,
    missed=BigInteger,
)

# An itemset's presence, or absence, with its running count at three positions, which are
# described in `miner/monitors/maxfreq.py`.
targets = _table(
    "_targets",
    monitor=Integer,
    id=BigInteger,
    items=ARRAY(String),
    item_ids=ARRAY(Integer),
    absent=Boolean,
    at_settled=BigInteger,
    at_horizon=BigInteger,
    at_t=BigInteger,
)
# `before` is the target's running count before position `p`.
borders = _table("_borders", monitor=Integer, target=BigInteger, p=BigInteger, before=BigInteger)
