"""The item dictionary in the store."""

from collections.abc import Mapping

import numpy as np

from miner.core import arrow
from miner.core.sets import Array
from miner.core.vocabulary import Vocabulary
from miner.store import schema
from miner.store.database import Database


def load(db: Database) -> Vocabulary:
    rows = db.arrow(schema.items.select())
    return Vocabulary(arrow.to_numpy(rows["id"]).tolist(), rows["name"].to_pylist())


def save_added(db: Database, vocabulary: Vocabulary) -> None:
    added, vocabulary.added = vocabulary.added, []
    names = arrow.strings([vocabulary.names[item] for item in added])
    db.insert(schema.items, arrow.table(id=np.array(added, np.int32), name=names))


def save_labels(db: Database, labels: Mapping[str, str]) -> None:
    if labels:
        items, texts = arrow.strings(list(labels)), arrow.strings(list(labels.values()))
        db.run("store/merge_labels", incoming=arrow.table(item=items, label=texts))


def collect(db: Database, vocabulary: Vocabulary, pinned: Array) -> None:
    """Forgets the items that are neither in a kept basket nor `pinned` by a monitor."""
    freed = db.arrow("store/collect_items", pinned=arrow.table(id=pinned.astype(np.int32)))
    vocabulary.release(arrow.to_numpy(freed["id"]).tolist())
    db.run("store/collect_labels")
