"""The shared kernels against plain Python."""

import csv
import random
from itertools import combinations

import numpy as np
import oracle
import pytest

from miner.core.sets import Sets
from miner.kernels import bitmaps, eclat, occurrences, partitioned, supersets, sweep, tokens


def random_baskets(rng, count):
    odds = [rng.choice([0.02, 0.2, 0.5, 0.9]) for _ in range(9)]
    baskets = [[item * 3 for item, p in enumerate(odds) if rng.random() < p] for _ in range(count)]
    return [rng.sample(basket, len(basket)) for basket in baskets]


def as_counts(itemsets, counts):
    return dict(zip(map(tuple, itemsets.to_lists()), counts.tolist(), strict=True))


@pytest.mark.parametrize("seed", range(40))
def test_mining_within_a_budget(seed):
    rng = random.Random(seed)
    baskets = random_baskets(rng, rng.choice([0, 1, 63, 64, 65, 300]))
    least, max_size = rng.choice([1, 3, 20]), rng.choice([None, None, 1, 2, 3])
    budget = rng.choice([1, 7, 40, 100, 1000])
    mined = eclat.mine(Sets.of([[1], *baskets]).slice(1, len(baskets) + 1), least, max_size, budget)
    found = as_counts(mined.itemsets, mined.counts)
    whole = oracle.frequent(baskets, 0, least, max_size)
    assert (found, mined.complete_to_size) == oracle.within_budget(whole, budget)


@pytest.mark.parametrize("seed", range(30))
def test_mining_in_pieces(seed, monkeypatch):
    monkeypatch.setattr(partitioned, "_PIECE", 20)
    monkeypatch.setattr(partitioned, "_LEAST_IN_PIECE", 2)
    monkeypatch.setattr(partitioned, "_HELD_ITEMSETS", 50)
    rng = random.Random(seed)
    baskets = [basket for _ in range(4) for basket in random_baskets(rng, 100)]
    least, max_size = rng.choice([20, 60, 150]), rng.choice([None, None, 3])
    budget, sets = rng.choice([10, 40, 100, 1000]), Sets.of(baskets)
    parts = [sets.slice(0, 7), sets.slice(7, 300), sets.slice(300, 400)]
    mined = partitioned.mine(lambda: parts, 400, least, max_size, budget)
    whole = oracle.frequent(baskets, 0, least, max_size)
    found = as_counts(mined.itemsets, mined.counts)
    assert (found, mined.complete_to_size) == oracle.within_budget(whole, budget)


@pytest.mark.parametrize("seed", range(15))
def test_a_sweep_finds_what_is_frequent_in_each_window(seed, monkeypatch):
    for name, small in {"_RUN": 100, "_RUN_WINDOWS": 1, "_MOST_CELLS": 500, "_PIECE": 70}.items():
        monkeypatch.setattr(sweep, name, small)
    rng = random.Random(seed)
    baskets = [basket for _ in range(6) for basket in random_baskets(rng, 100)]
    ends, budget = np.arange(13, 600, 29), rng.choice([60, 1000])
    befores = np.maximum(ends - 120, 0)
    windows = sweep.Windows(befores, ends, (ends - befores) // 4 + 1)
    swept = sweep.Sweep(Sets.of(baskets).slice, 25, 4, None, budget)
    answered = []
    for rows, itemsets, counts in swept.counted(windows):
        for row, column in zip(rows, counts.T, strict=True):
            least = windows.thresholds[row]
            found = as_counts(itemsets.take(column >= least), column[column >= least])
            assert found == oracle.frequent(baskets[befores[row] : ends[row]], 0, least)
            answered.append(row)
    assert budget == 60 or answered == list(range(1, len(ends)))  # the first window is too short


@pytest.mark.parametrize("seed", range(10))
def test_candidates_are_the_itemsets_whose_subsets_are_all_known(seed):
    rng = random.Random(seed)
    known = [one for one in oracle.subsets(range(7), 3) if rng.random() < 0.75]
    expected = [
        one
        for one in oracle.subsets(range(7), 4)
        if len(one) > 1 and all(subset in known for subset in combinations(one, len(one) - 1))
    ]
    found = supersets.candidates(Sets.of(known), len(expected))
    assert sorted(map(tuple, found.to_lists())) == sorted(expected)
    assert supersets.candidates(Sets.of(known), len(expected) - 1) is None


@pytest.mark.parametrize("seed", range(12))
def test_counting_up_to_cuts(seed, monkeypatch):
    """By plain bitmaps, by each itemset's rarest item, and by a mix of both."""
    monkeypatch.setattr(bitmaps, "_TILE_WORDS", 1)
    monkeypatch.setattr(occurrences, "_TILE_WORDS", 8)
    monkeypatch.setattr(occurrences, "_STEP", 500)
    monkeypatch.setattr(occurrences, "_WORDS_AN_ITEM", (16, 0, 0)[seed % 3])
    monkeypatch.setattr(occurrences, "_COMMON", (1, 1, 3)[seed % 3])
    rng = random.Random(seed)
    baskets = random_baskets(rng, 1200)
    itemsets = [sorted(rng.sample(range(0, 30, 3), rng.randint(1, 4))) for _ in range(20)]
    cuts = sorted([0, 64, 512, 1200, *rng.sample(range(1200), 4)])
    counted = occurrences.count_up_to(Sets.of(itemsets), Sets.of(baskets), np.array(cuts))
    expected = [[len(oracle.occurrences(baskets[:cut], one)) for cut in cuts] for one in itemsets]
    assert counted.tolist() == expected


def tokenized(data, separator):
    found = tokens.tokenize(data, separator)
    text, ends = found.text.tobytes(), found.name_offsets.tolist()
    names = [text[ends[i] : ends[i + 1]].decode() for i in range(len(ends) - 1)]
    assert len(set(names)) == len(names)
    return [[names[code] for code in basket] for basket in found.baskets.to_lists()], found.bad


@pytest.mark.parametrize("separator", [",", ";", "\t", " ", "|"])
def test_tokens_equal_what_the_csv_module_wrote(tmp_path, separator):
    rng = random.Random(separator)
    spelled = ("".join(rng.choices('ab ,;"é!7', k=rng.randint(1, 20))) for _ in range(9000))
    names = [name for name in map(str.strip, spelled) if name]
    baskets = [rng.choices(names[: rng.choice([5, 9000])], k=rng.randrange(9)) for _ in range(6000)]
    with (tmp_path / "lines").open("w", newline="", encoding="utf-8") as file:
        csv.writer(file, delimiter=separator).writerows(baskets)
    found, bad = tokenized((tmp_path / "lines").read_bytes(), separator)
    assert found == [list(dict.fromkeys(basket)) for basket in baskets if basket]
    assert not len(bad)


def test_bad_lines_are_left_out_and_named():
    found, bad = tokenized(b'a,b\nb,"c\nb,"c"d\nb,c\0\n b , 12" pizza,', ",")
    assert found == [["a", "b"], ["b", '12" pizza']]
    assert bad.tolist() == [
        [4, tokens.OPEN_QUOTE],
        [9, tokens.TEXT_AFTER_QUOTE],
        [16, tokens.NUL_BYTE],
    ]
