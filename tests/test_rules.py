"""Rules, from Python and from the view, against their definitions and against mlxtend."""

import random

import answers_oracle
import oracle
import pytest
from answers_oracle import as_rules, words
from streams import bursty, write_lines

import miner


def same(got, wanted):
    assert got.keys() == wanted.keys()
    for rule, measures in wanted.items():
        assert got[rule] == pytest.approx(measures), rule


def test_a_certain_rule_stays_certain_under_with(cli, db, tmp_path):
    cli("ingest", db, write_lines(tmp_path / "b.dat", words("p q", "p q", "p")))
    for options in ((), ("--with", "q"), ("--predict", "p"), ("--min-confidence", 1)):
        assert cli("rules", db, "--json", *options).json[0] == {
            "antecedent": ["q"], "consequent": ["p"], "count": 2, "support": 2 / 3,
            "confidence": 1, "lift": 1, "leverage": 0, "conviction": None,
        }  # fmt: skip


def test_a_simpler_rule_makes_one_redundant(db):
    with miner.open(db) as store:
        store.ingest(words("a b c", "a b c", "a c"))
        shown, every = as_rules(store.rules(None)), as_rules(store.rules(None, redundant=True))
    assert (("a",), ("c",)) in shown and (("a", "b"), ("c",)) not in shown
    assert every[("a", "b"), ("c",)]["redundant"]


def test_no_rules_is_a_success_that_says_why(cli, db, tmp_path):
    cli("ingest", db, write_lines(tmp_path / "1.dat", words("p", "q")), "--min-support", 0.9)
    ran = cli("rules", db, "--json")
    assert ran.json == [] and "No support would give rows" in ran.err
    cli("ingest", db, write_lines(tmp_path / "2.dat", words("p q", "q")))
    assert "--min-support 0.25 " in cli("rules", db).err
    assert "other options" in cli("rules", db, "--min-support", 0.25, "--min-lift", 9).err


@pytest.mark.parametrize("seed", range(8))
def test_rules_equal_their_definitions(seed, db):
    rng = random.Random(seed)
    stream = bursty(rng, 300, "abcdef")
    window = stream[-200:]
    with miner.open(db, window=200, min_support=0.05) as store:
        store.ingest(stream)
        every = answers_oracle.rules(window, oracle.frequent(window, 0.05))
        same(as_rules(store.rules(None, redundant=True)), every)
        same(as_rules(store.sql("from association_rules")), every)
        for _ in range(12):
            support, sure, lift = rng.choice([0.01, 0.2]), rng.choice([0, 0.5]), rng.choice([0, 1])
            held, predict = rng.sample("abc", rng.randint(0, 2)), rng.choice([None, "c", "d"])
            kind, sort = rng.choice([None, "closed", "maximal"]), rng.choice(["lift", "count"])
            itemsets = oracle.frequent(window, support)
            itemsets = getattr(answers_oracle, kind)(itemsets) if kind else itemsets
            wanted = {
                (left, right): rule
                for (left, right), rule in answers_oracle.rules(window, itemsets).items()
                if not rule["redundant"] and rule["confidence"] >= sure and rule["lift"] >= lift
                if set(held) <= {*left, *right} and predict in (None, *right)
            }
            options = {"min_support": support, "min_confidence": sure, "min_lift": lift}
            options |= {"with_": held, "predict": predict, "sort": sort} | (
                {kind: 1} if kind else {}
            )
            rows = list(store.rules(None, **options))
            same(as_rules(rows), wanted)
            assert [row[sort] for row in rows] == sorted((r[sort] for r in rows), reverse=True)
            assert list(store.rules(3, **options)) == rows[:3]


@pytest.mark.parametrize("rare", [1, 3, 12])
def test_a_rare_product_has_rules(db, rare):
    stream = bursty(random.Random(1), 3000, "abcd") + [["saffron", "rice", "a"]] * rare
    stream += [["rice"]] * 20
    with miner.open(db) as store:
        store.ingest(stream)
        assert not store.rules(with_="saffron", min_support=0.01)
        every = answers_oracle.rules(stream, oracle.subsets(["saffron", "rice", "a"]))
        wanted = {rule: m for rule, m in every.items() if "saffron" in rule[0] + rule[1]}
        same(as_rules(store.rules(with_="saffron", redundant=True)), wanted)
        assert store.rules(predict="saffron")[0]["consequent"] == ["saffron"]
        assert "try saffron" in store.rules(with_="safron").notes[-1]


def test_frames_are_those_of_mlxtend(db):
    from mlxtend.frequent_patterns import association_rules

    with miner.open(db, min_support=0.05) as store:
        store.ingest(bursty(random.Random(2), 400))
        itemsets, ours = (
            store.top(None).to_mlxtend(),
            store.rules(None, redundant=True).to_mlxtend(),
        )
        with pytest.raises(miner.UsageError, match="to_pandas"):
            store.sql("select 1").to_mlxtend()
    assert list(itemsets.columns) == ["support", "itemsets"]
    theirs = association_rules(itemsets, min_threshold=0)
    theirs = theirs[theirs["consequents"].map(len) == 1][ours.columns]
    ours, theirs = (
        {(row.pop("antecedents"), row.pop("consequents")): row for row in frame.to_dict("records")}
        for frame in (ours, theirs)
    )
    assert len(ours) > 50
    same(ours, theirs)
