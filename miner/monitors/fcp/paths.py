"""Decides how an exact monitor gets through one commit. Every path gives the same answer."""

from typing import NamedTuple

from miner.monitors.blocks import ALLOWANCE

#: What becomes of the records. `status` shows it.
UPDATED, REBUILT, SKIPPED = "updated", "rebuilt", "skipped"
#: How snapshots are taken: from the records at each, by `kernels.sweep`, or by mining each window.
STOP, SWEEP, MINE = "stop", "sweep", "mine"

#: From this many on, records cost more than mining a window that the next commit will replace.
MANY_RECORDS = 3000
#: After a commit of this many windows, the next is taken to be as large.
_BULK = 2.5
#: Stopping for a snapshot takes about as long as sweeping this many baskets.
_STOP_COST = 100_000
#: A sweep costs as much as mining each basket this many times.
_SWEEP_COST = 1.5
#: Where the candidates are many, or chance makes many: this, and one more for each `MANY_RECORDS`.
_CROWDED_SWEEP_COST = 5


class Commit(NamedTuple):
    #: How many baskets arrive, and how many the window then holds.
    arrived: int
    n: int
    #: θ, and whether that is high enough for records to be of any use.
    allowance: int
    worthwhile: bool
    #: Whether every basket that the records have counted will have left the window.
    replaces_window: bool
    #: Whether the records cannot be carried on: they were skipped, or the window has gone back,
    #: or its baskets lie scattered over so many blocks that the records could not vouch.
    stale: bool
    #: About how many records the window needs.
    records: int
    #: How many snapshots are due, and the baskets of all their windows together.
    snapshots: int
    snapshot_baskets: int


class Path(NamedTuple):
    records: str
    snapshots: str


def choose(commit: Commit) -> Path:
    crowded = commit.records >= MANY_RECORDS
    passing = commit.replaces_window and commit.arrived >= _BULK * commit.n
    if not commit.worthwhile or (passing and crowded):
        records = SKIPPED
    else:
        records = REBUILT if commit.replaces_window or commit.stale else UPDATED
    swept = commit.n + commit.arrived
    if records == UPDATED and (commit.snapshots - 1) * _STOP_COST <= swept:
        return Path(records, STOP)
    if not commit.worthwhile:
        return Path(records, MINE)
    overlap = commit.snapshot_baskets / max(swept, 1)
    return Path(records, afresh(commit.records, commit.allowance, overlap))


def afresh(records: int, allowance: int, overlap: float) -> str:
    """How to take snapshots from the baskets, if each basket is in `overlap` of them."""
    cost = _SWEEP_COST
    if records >= MANY_RECORDS or allowance < ALLOWANCE:
        cost = _CROWDED_SWEEP_COST + records / MANY_RECORDS
    return SWEEP if overlap > cost else MINE
