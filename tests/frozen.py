"""A store of every method, frozen once for each format: `python tests/frozen.py`."""

import lzma
import random
import tempfile
from datetime import datetime, timedelta
from pathlib import Path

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


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        with create(path := Path(folder) / "store.duckdb") as store:
            fill(store, 0, FROZEN_AT)
        with (FOLDER / f"{revisions.known()[-1]}.duckdb.xz").open("xb") as file:
            file.write(lzma.compress(path.read_bytes()))
