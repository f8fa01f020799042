"""Seeded streams, and ways to read a store back, for every test."""

import json


def bursty(rng, length, items="abcdefg"):
    """Baskets whose items' odds change every so often."""
    stream = []
    while len(stream) < length:
        odds = {item: rng.choice([0, 0.03, 0.1, 0.3, 0.6, 0.95]) for item in items}
        for _ in range(rng.choice([3, 10, 40, 150])):
            basket = [item for item in items if rng.random() < odds[item]]
            stream.append(basket or [f"rare{rng.randrange(30)}"])
    return stream[:length]


def splits(rng, length, commits):
    """Where each of about that many commits ends."""
    return sorted({rng.randrange(1, length + 1) for _ in range(commits - 1)} | {length})


def as_counts(rows):
    return {tuple(row["items"]): row["count"] for row in rows}


def answer(store, monitor="main"):
    return as_counts(store.sql(f"from frequent_itemsets where monitor = '{monitor}'"))


def snapshots(store, monitor="main", by="t"):
    taken = {}
    for row in store.sql(f"from itemset_snapshots where monitor = '{monitor}'"):
        taken.setdefault(row[by], {})[tuple(row["items"])] = row["count"]
    return taken


def monitor_row(store, monitor="main"):
    return store.sql(f"from monitors where name = '{monitor}'")[0]


def write_lines(path, baskets, separator=" "):
    path.write_text("".join(separator.join(basket) + "\n" for basket in baskets))
    return path


class Ran:
    """What a command line did."""

    def __init__(self, code, out, err):
        self.code, self.out, self.err = code, out, err

    @property
    def json(self):
        assert self.code == 0, self.err
        return json.loads(self.out)

    def refused(self, code, *words):
        """Checks for a one-line error that holds these words."""
        assert self.code == code, self.err
        last = self.err.splitlines()[-1]
        assert last.startswith("miner: ") and "Traceback" not in self.err
        for word in words:
            assert word in last
