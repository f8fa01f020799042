"""Stores basket lines as if from 100 shops: `python -m benchmarks.shops LINES WINDOW STORE`."""

import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pyarrow as pa

import miner
from miner import sources
from miner.engine.engine import Engine
from miner.formats.context import Context
from miner.options.input import Inputs
from miner.store.database import Database


def main(lines: str, window: str, store: str) -> None:
    miner.open(store, window=window, snapshot_every=5000).close()
    rng = np.random.default_rng(1)
    with Database(Path(store)) as db:
        engine = Engine(db)
        engine.stream.inputs = {"attribute": ["shop"]}
        for delivery in sources.deliveries([lines], Context(Inputs())):
            count = len(delivery.batch)
            shops = pa.array(rng.integers(100, size=count)).cast(pa.string())
            attributes = pa.MapArray.from_arrays(range(count + 1), ["shop"] * count, shops)
            engine.commit(replace(delivery, batch=replace(delivery.batch, attributes=attributes)))


if __name__ == "__main__":
    main(*sys.argv[1:])
