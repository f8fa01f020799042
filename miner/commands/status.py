import json

import miner
from miner.commands.groups import StorePath


def status(db: StorePath) -> None:
    """Show how far the stream and each monitor have got."""
    with miner.open(db, read_only=True) as store:
        print(json.dumps(store.status(), default=str))
