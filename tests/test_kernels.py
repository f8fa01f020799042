"""The shared kernels against plain Python."""

import csv
import random

import numpy as np
import oracle
import pytest

from miner.core.sets import Sets
from miner.kernels import bitmaps, eclat, occurrences, tokens


def random_baskets(rng, count):
    odds = [rng.choice([0.02, 0.2, 0.5, 0.9]) for _ in range(9)]
    baskets = [[item * 3 for item, p in enumerate(odds) if rng.random() < p] for _ in range(count)]
    return [rng.sample(basket, len(basket)) for basket in baskets]


@pytest.mark.parametrize("seed", range(40))
def test_mining_within_a_budget(seed):
    rng = random.Random(seed)
    baskets = random_baskets(rng, rng.choice([0, 1, 63, 64, 65, 300]))
    least, max_size = rng.choice([1, 3, 20]), rng.choice([None, None, 1, 2, 3])
    budget = rng.choice([1, 7, 40, 100, 1000])
    mined = eclat.mine(Sets.of([[1], *baskets]).slice(1, len(baskets) + 1), least, max_size, budget)
    found = dict(zip(map(tuple, mined.itemsets.to_lists()), mined.counts.tolist(), strict=True))
    whole = oracle.frequent(baskets, 0, least, max_size)
    assert (found, mined.complete_to_size) == oracle.within_budget(whole, budget)


@pytest.mark.parametrize("seed", range(10))
def test_counting_up_to_cuts(seed, monkeypatch):
    monkeypatch.setattr(bitmaps, "_TILE_WORDS", 1)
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
