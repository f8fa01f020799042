"""Writes the example data beside this file: a made-up grocery, the same on every run.

Shoppers come for one or two meals and pick up a few other things. In the last part of each
stream the weather turns: barbecues stop, and mulled wine and mince pies take off.
"""

import csv
import random
from datetime import datetime, timedelta
from pathlib import Path

HERE = Path(__file__).parent
# The products of a meal, and its weight before and after the weather turns.
MEALS = [
    ("milk, cereal", 14, 14),
    ("bread, butter, jam", 12, 12),
    ("coffee, milk, sugar", 9, 9),
    ("pasta, tomatoes, basil, parmesan", 8, 8),
    ("eggs, bacon, bread", 7, 7),
    ("rice, chicken, curry paste", 6, 6),
    ("tea, biscuits", 6, 6),
    ("cheese, crackers, red wine", 4, 4),
    ("sausages, charcoal, beer", 7, 0.5),
    ("mulled wine, mince pies", 0.5, 9),
]
OTHERS = "milk, bananas, apples, bread, yogurt, onions, potatoes, carrots, soap, lemons, batteries"
PRODUCTS = sorted({name for text in (OTHERS, *(m[0] for m in MEALS)) for name in text.split(", ")})


def basket(rng: random.Random, turned: bool) -> list[str]:
    meals = rng.choices(MEALS, [meal[1 + turned] for meal in MEALS], k=rng.choice([1, 1, 1, 2]))
    names = [name for meal in meals for name in meal[0].split(", ") if rng.random() < 0.8]
    others = OTHERS.split(", ")
    names += rng.choices(others, range(len(others), 0, -1), k=rng.randint(not names, 2))
    return list(dict.fromkeys(names))


def write_lines(rng: random.Random) -> None:
    lines = (",".join(basket(rng, t >= 4500)) + "\n" for t in range(6000))
    (HERE / "shop.csv").write_text("".join(lines))


def write_exports(rng: random.Random) -> None:
    (HERE / "exports").mkdir(exist_ok=True)
    receipt = 10_000
    for day in range(21):
        opens = datetime(2025, 11, 3, 8) + timedelta(days=day)
        with (HERE / "exports" / f"{opens:%Y-%m-%d}.csv").open("w", newline="") as file:
            out = csv.writer(file, lineterminator="\n")
            out.writerow(["Receipt", "Time", "Store", "Code", "Product", "Quantity"])
            for minute in sorted(rng.sample(range(720), 100)):
                receipt, store = receipt + 1, rng.choice(["North", "North", "South"])
                time, sign = opens + timedelta(minutes=minute), -1 if rng.random() < 0.02 else 1
                for name in basket(rng, day >= 15):
                    code, quantity = f"{PRODUCTS.index(name) + 1:03}", rng.choice([1, 1, 1, 2])
                    out.writerow([receipt, time, store, code, name, sign * quantity])


if __name__ == "__main__":
    write_lines(random.Random(1))
    write_exports(random.Random(2))
