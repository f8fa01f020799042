"""Extends a FIMI data set by seeded resampling: `python -m benchmarks.resample IN COUNT OUT`.

Halfway the stream drifts: a random third of the items swap names among themselves.
"""

import random
import sys
from pathlib import Path


def main(source: str, count: str, target: str) -> None:
    rng = random.Random(1)
    baskets = [line.split() for line in Path(source).read_text().splitlines() if line.strip()]
    items = sorted({item for basket in baskets for item in basket})
    moved = rng.sample(items, len(items) // 3)
    swaps = dict(zip(moved, rng.sample(moved, len(moved)), strict=True))
    half = int(count) // 2
    with open(target, "w") as out:
        for names, left in (({}, half), (swaps, int(count) - half)):
            lines = [" ".join(names.get(item, item) for item in b) + "\n" for b in baskets]
            for start in range(0, left, 1_000_000):
                out.writelines(rng.choices(lines, k=min(1_000_000, left - start)))


if __name__ == "__main__":
    main(*sys.argv[1:])
