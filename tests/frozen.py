"""Stores that are frozen once for each format: `python tests/frozen.py`.

One has every method. The other stands in the middle of a block, after late and corrected baskets.
"""

import lzma
import random
import tempfile
from datetime import datetime, timedelta
from pathlib import Path

from ledger import READING, Ledger
from streams import bursty

import miner
from miner.store import revisions

FOLDER = Path(__file__).parent / "stores"
BASKETS, FROZEN_AT = bursty(random.Random(11), 900), 630
COUNTED = {"window": 300, "min_support": 0.1, "block": 50, "snapshot_every": 100}
MONITORS = {
    "approximate": COUNTED | {"approximate": True},
    "published": COUNTED | {"method": "fcp-published"},
    "ats": COUNTED | {"method": "ats"},
    "sw": COUNTED | {"method": "sw"},
    "bursts": {"method": "maxfreq", "min_window": 50, "min_support": 0.3},
    "days": {"window": "3d", "min_support": 0.1, "snapshot_every": "1d"},
}


def create(path):
    store = miner.open(path, **COUNTED)
    for name, options in MONITORS.items():
        store.add_monitor(name, **options)
    return store


def fill(store, start, stop):
    for t in range(start, stop):
        store.add(BASKETS[t], datetime(2024, 1, 1) + timedelta(minutes=20 * t))


CORRECTED = {
    "main": {"window": "6d", "period": "1d", "min_support": 0.1, "block": 25},
    "count": {"window": 150, "min_support": 0.2, "block": 25},
}


def corrected(store=None):
    """The model of the second store, whose loads go into `store` if one is given."""
    ledger = Ledger(random.Random(3))
    for _ in range(8):
        rows, replace = ledger.next_load()
        if store and rows:
            store.ingest(rows, replace=replace, trust_dates=True, **READING)
    return ledger


def freeze(path, name):
    if not (frozen := FOLDER / f"{name}.duckdb.xz").exists():
        frozen.write_bytes(lzma.compress(path.read_bytes()))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        with create(path := Path(folder) / "methods.duckdb") as store:
            fill(store, 0, FROZEN_AT)
        freeze(path, revision := revisions.known()[-1])
        with miner.open(
            path := Path(folder) / "late.duckdb", **CORRECTED["main"], keep="all"
        ) as store:
            store.add_monitor("count", **CORRECTED["count"])
            corrected(store)
        freeze(path, f"{revision}-corrected")
