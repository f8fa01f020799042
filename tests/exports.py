"""Small exports, and ways to see what a store or a source made of them."""

import csv
import io
from datetime import datetime, timedelta

from miner import sources
from miner.formats.context import Context
from miner.options.input import Inputs

ROLES = {"basket": "Receipt", "item": "Code"}
TIMED = ROLES | {"time": "Time"}
HEADER = ["Receipt", "Time", "Code", "Quantity"]


def write(path, content):
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def as_csv(rows, header=HEADER, **dialect):
    text = io.StringIO()
    csv.writer(text, **{"lineterminator": "\n"} | dialect).writerows([header, *rows])
    return text.getvalue()


def sales(rng, days, a_day=12, start=datetime(2024, 3, 1, 9)):
    """Rows under `HEADER`, in order of time."""
    rows = []
    for number in range(days * a_day):
        time = start + timedelta(days=number // a_day, minutes=number % a_day)
        codes = rng.sample("abcdef", rng.randint(1, 4))
        rows += [[str(number + 1), str(time), code, rng.choice("1123")] for code in codes]
    return rows


def grouped(rows):
    """The sorted items of each receipt."""
    found = {}
    for receipt, _, code, _ in rows:
        found.setdefault(receipt, set()).add(code)
    return {receipt: sorted(codes) for receipt, codes in found.items()}


def batches(*inputs, **options):
    """What the sources deliver, with no store."""
    context = Context(Inputs.parse(options))
    return [delivery.batch for delivery in sources.deliveries(inputs, context)]


def read(*inputs, **options):
    return [
        sorted(batch.names[item] for item in basket)
        for batch in batches(*inputs, **options)
        for basket in batch.baskets.to_lists()
    ]


def kept(store):
    return [row["items"] for row in store.sql("from baskets where not set_aside order by t")]


def by_id(store):
    rows = list(store.sql("from baskets"))
    assert len({row["id"] for row in rows}) == len(rows)
    return {row["id"]: row["items"] for row in rows}
