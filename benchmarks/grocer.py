"""A grocery chain's nightly exports: `python -m benchmarks.grocer FOLDER DAYS`.

Each day is a Parquet file with a row for each `product` of a `receipt`, when it was `sold`, and the
`shop`. A basket mixes its household's staples, whole recipes, and whatever else is popular. Every
day some products trade places in popularity, so what is frequent drifts.
"""

import sys
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

BASKETS, PRODUCTS, SHOPS = 150_000, 60_000, 50
HOUSEHOLDS, STAPLES, RECIPES, INGREDIENTS = 200_000, 12, 3000, 5
MOVED_A_DAY = 300


def draw(rng: np.random.Generator, among: int, shape: int | tuple[int, int]) -> np.ndarray:
    """Ranks by a Zipf-Mandelbrot law."""
    odds = np.cumsum(1 / (np.arange(among) + 12.0))
    return odds.searchsorted(rng.random(shape) * odds[-1])


def day_of_sales(
    rng: np.random.Generator, staples: np.ndarray, recipes: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Each row's basket, and its product's rank."""
    appetite, baskets = rng.gamma(1.3, 1 / 1.3, BASKETS), np.arange(BASKETS)
    usual = rng.random((BASKETS, STAPLES)) < appetite[:, None] / 4
    households = rng.integers(HOUSEHOLDS, size=BASKETS)
    cooks = np.repeat(baskets, rng.poisson(0.6 * appetite))
    bought = rng.random((len(cooks), INGREDIENTS)) < 0.6
    others = np.repeat(baskets, 1 + rng.poisson(3.5 * appetite))
    owners = np.nonzero(usual)[0], cooks[np.nonzero(bought)[0]], others
    ranks = (
        staples[households][usual],
        recipes[draw(rng, RECIPES, len(cooks))][bought],
        draw(rng, PRODUCTS, len(others)),
    )
    return np.concatenate(owners), np.concatenate(ranks)


def main(folder: str, days: str) -> None:
    rng = np.random.default_rng(1)
    codes = 1_000_000 + rng.permutation(PRODUCTS)
    staples = draw(rng, PRODUCTS // 10, (HOUSEHOLDS, STAPLES))
    recipes = draw(rng, PRODUCTS // 3, (RECIPES, INGREDIENTS))
    shops = pa.array([f"shop{number}" for number in range(SHOPS)])
    Path(folder).mkdir(exist_ok=True)
    for day in range(int(days)):
        moved = rng.choice(PRODUCTS, MOVED_A_DAY, replace=False)
        codes[moved] = codes[rng.permutation(moved)]
        owners, ranks = day_of_sales(rng, staples, recipes)
        baskets, products = np.divmod(np.unique(owners << 32 | codes[ranks]), 1 << 32)
        seconds = day * 86_400 + baskets * 50_000 // BASKETS
        rows = {
            "receipt": day * 1_000_000 + baskets,
            "product": products,
            "sold": np.datetime64("2024-01-01T07:00", "us") + seconds * 1_000_000,
            "shop": shops.take(baskets % SHOPS),
        }
        pq.write_table(pa.table(rows), f"{folder}/{day:03}.parquet", row_group_size=131_072)


if __name__ == "__main__":
    main(*sys.argv[1:])
