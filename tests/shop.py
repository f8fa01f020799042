"""A shop's exports, and what a store must make of them. It shares no code with miner."""

from datetime import datetime, timedelta
from typing import NamedTuple

import oracle

READING = {"basket": "id", "item": "item", "time": "time", "where": "quantity > 0"}
FIRST_DAY = datetime(2024, 1, 1, 9)


class Row(NamedTuple):
    id: str
    time: datetime
    item: str
    quantity: int = 1


def day(rng, number, baskets=12):
    odds = {item: rng.choice([0.1, 0.5, 0.9]) for item in "abcde"}
    return [
        Row(f"{number}-{k}", FIRST_DAY + timedelta(days=number, seconds=k), item)
        for k in range(baskets)
        for item in [one for one in odds if rng.random() < odds[one]] or ["z"]
    ]


def corrected(rng, rows):
    """Some rows have another item, and some are returns, which may be all of their basket's."""
    changes = [{}] * 6 + [{"item": "x"}, {"quantity": 0}, {"quantity": 0}]
    return [row._replace(**rng.choice(changes)) for row in rows]


def as_text(rows):
    return "".join(",".join(map(str, row)) + "\n" for row in [Row._fields, *rows])


def export(path, rows):
    path.write_text(as_text(rows))
    return path


def baskets_of(loads):
    """By id, the time and items of each basket, after these pairs of rows and `--replace`."""
    baskets = {}
    for rows, replace in loads:
        for row in rows if replace else ():
            baskets.pop(row.id, None)
        for row in rows:
            if row.quantity > 0:
                time, items = baskets.get(row.id, (row.time, set()))
                baskets[row.id] = min(time, row.time), items | {row.item}
    return baskets


def answers(baskets, days, min_support):
    """By day, the answer of the window that ends with it. The last is the present one."""
    return {
        last: oracle.frequent(
            [items for time, items in baskets.values() if 0 <= (last - time.date()).days < days],
            min_support,
        )
        for last in sorted({time.date() for time, _ in baskets.values()})
    }


def stored_answers(store):
    """The same from a store's snapshots and answer, without the stale; and the days of those."""
    found, stale = {}, set()
    rows = "select period, items, count, stale from itemset_snapshots union all select period, "
    for row in store.sql(rows + "items, count, false from frequent_itemsets, monitors"):
        if row["stale"]:
            stale.add(row["period"].date())
        else:
            found.setdefault(row["period"].date(), {})[tuple(row["items"])] = row["count"]
    return found, stale
