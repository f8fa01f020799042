"""`top`, `mine` and `count` against brute force."""

import random
import subprocess
import sys
from itertools import combinations
from math import prod
from pathlib import Path

import answers_oracle
import oracle
import pytest
from answers_oracle import words
from streams import as_counts, bursty, write_lines

import miner
from miner.core.sets import Sets
from miner.kernels import closed, partitioned


@pytest.fixture(params=["mine", "top"])
def ask(request, cli, tmp_path):
    """Runs `mine` on these baskets, or `top` on a store of them."""

    def run(baskets, support, *options):
        file = write_lines(tmp_path / "baskets.dat", baskets)
        if request.param == "mine":
            return cli("mine", file, "--min-support", support, "--json", *options)
        assert cli("ingest", tmp_path / "s.duckdb", file, "--min-support", support).code == 0
        return cli("top", tmp_path / "s.duckdb", "--json", *options)

    return run


def test_a_count_exactly_at_the_threshold_is_frequent(ask):
    rows = ask(words(*["x y"] * 7, *["z"] * 93), 0.07).json
    assert [row["items"] for row in rows] == [["z"], ["x"], ["y"], ["x", "y"]]
    bounds = {"count": 7, "count_low": 7, "count_high": 7}
    assert rows[-1] == {"items": ["x", "y"], **bounds, "support": 0.07}


def test_an_item_counts_once_in_a_basket(ask):
    assert as_counts(ask(words("a a b"), 1).json) == {("a",): 1, ("b",): 1, ("a", "b"): 1}


def test_there_is_no_hidden_size_cap(ask):
    assert len(ask([list("abcdefghijk")], 1, "--all", "--min-count", 1).json) == 2047


@pytest.mark.parametrize("kind", ["--closed", "--maximal"])
def test_two_equal_large_baskets_are_one_itemset(ask, kind):
    basket = [f"i{number:02}" for number in range(40)]
    assert as_counts(ask([basket, basket], 0.5, kind, "--all").json) == {tuple(basket): 2}


def test_maximal_sets(ask):
    rows = ask(words("p q", "p r", "r", "r"), 0.25, "--maximal").json
    assert [(row["items"], row["support"]) for row in rows] == [
        (["p", "q"], 0.25),
        (["p", "r"], 0.25),
    ]


def test_an_empty_answer_names_the_highest_support(ask):
    ran = ask(words("p", "q"), 0.9)
    assert ran.json == [] and "--min-support 0.5 " in ran.err


def test_a_cut_answer_says_so_and_all_exits_with_3(ask):
    ran = ask(
        [[f"i{number}" for number in range(100)]], 1, "--all", "--max-size", 5, "--with", "i1"
    )
    assert ran.code == 3 and "up to size 4" in ran.err and "--max-basket" in ran.err


@pytest.mark.parametrize("seed", range(40))
def test_the_named_support_is_the_highest_that_gives_rows(seed):
    rng = random.Random(seed)
    baskets = bursty(rng, rng.choice([7, 30, 1234]))
    options = {"min_size": rng.randint(1, 4), "with_": rng.sample("abc", rng.randint(0, 1))}
    wanted = [
        n
        for itemset, n in oracle.counts(baskets).items()
        if len(itemset) >= options["min_size"] and set(options["with_"]) <= set(itemset)
    ]
    note = miner.mine([*baskets, ["z"]], min_support=1, **options).notes[-1]
    if not wanted:
        assert note.startswith("No support would give rows")
    else:
        support = note.partition("--min-support ")[2].split()[0]
        assert oracle.threshold(len(baskets) + 1, support) == max(wanted)


def random_question(rng):
    options = {
        "min_support": rng.choice([None, 0.02, 0.1, 0.3]),
        "min_count": rng.choice([None, None, 3, 12]),
        "min_size": rng.choice([None, None, 2, 3]),
        "max_size": rng.choice([None, None, 3, 4]),
        "with_": rng.choice([None, None, ["a"], ["b", "c"], ["a", "b", "d"]]),
        rng.choice(["closed", "maximal"]): rng.choice([None, True]),
    }
    return {name: value for name, value in options.items() if value}


def expected(baskets, options, support):
    least = options.get("min_support", support), options.get("min_count", 1)
    answer = oracle.frequent(baskets, *least)
    for kind in {"closed", "maximal"} & options.keys():
        answer = getattr(answers_oracle, kind)(answer)
    return {
        itemset: n
        for itemset, n in answer.items()
        if options.get("min_size", 1) <= len(itemset) <= options.get("max_size", 99)
        and set(options.get("with_", ())) <= set(itemset)
    }


@pytest.mark.parametrize("seed", range(6))
def test_every_selection_equals_brute_force(seed, db):
    rng = random.Random(seed)
    stream = bursty(rng, 400)
    with miner.open(db, window=150, min_support=0.1, keep="all") as store:
        store.ingest(stream)
        for _ in range(20):
            options, at, last = random_question(rng), rng.randint(1, 400), rng.randint(1, 500)
            for scope, baskets in (
                ({}, stream[-150:]),
                ({"at": at}, stream[:at][-150:]),
                ({"at": at, "last": last}, stream[:at][-last:]),
            ):
                rows = store.top(None, **options, **scope)
                assert as_counts(rows) == expected(baskets, options, 0.1), (options, scope)
                assert all(row["support"] == row["count"] / len(baskets) for row in rows)
            assert store.count("a", at=at) == sum("a" in b for b in stream[:at][-150:])
            mined = miner.mine(stream, limit=None, **options)
            assert as_counts(mined) == expected(stream, options, 0.01)


@pytest.mark.parametrize("sort", [None, "lift", "leverage"])
def test_rows_are_sorted_and_a_limit_takes_the_first(sort):
    baskets = bursty(random.Random(3), 90)
    rows = list(miner.mine(baskets, limit=None, sort=sort))
    share = {row["items"][0]: row["support"] for row in rows if len(row["items"]) == 1}
    for row in rows if sort else ():
        chance = prod(share[item] for item in row["items"])
        measure = row["support"] / chance if sort == "lift" else row["support"] - chance
        assert row[sort] == pytest.approx(measure)
    keys = [(-row[sort or "count"], -row["count"], len(row["items"]), row["items"]) for row in rows]
    assert keys == sorted(keys)
    for limit in (0, 1, 17, 10_000):
        assert list(miner.mine(baskets, limit=limit, sort=sort)) == rows[:limit]


@pytest.mark.parametrize("seed", range(30))
def test_closed_sets_past_the_budget_are_the_most_frequent_ones(seed):
    rng = random.Random(seed)
    baskets, budget = bursty(rng, 200, "abcdefgh"), rng.randint(1, 60)
    whole = answers_oracle.closed(oracle.frequent(baskets, 0.01))
    bar = sorted(whole.values())[-budget - 1] if len(whole) > budget else 0
    rows = miner.mine(baskets, limit=None, closed=True, max_itemsets=budget)
    assert as_counts(rows) == {itemset: n for itemset, n in whole.items() if n > bar}
    assert rows.complete == (len(whole) <= budget)


@pytest.mark.parametrize("seed", range(60))
def test_the_direct_search_equals_brute_force(seed):
    rng = random.Random(seed)
    baskets, least = bursty(rng, rng.choice([3, 64, 300]), "abcdefgh"), rng.choice([1, 2, 9])
    names = sorted({item for basket in baskets for item in basket})
    sets = Sets.of([names.index(item) for item in basket] for basket in baskets)
    for kind in ("closed", "maximal"):
        found = getattr(closed, kind)(sets, least, 1000)
        spelled = [tuple(names[item] for item in sorted(ids)) for ids in found.itemsets.to_lists()]
        wanted = getattr(answers_oracle, kind)(oracle.frequent(baskets, 0, least))
        assert sorted(zip(spelled, found.counts.tolist(), strict=True)) == sorted(wanted.items())


@pytest.mark.parametrize("seed", range(20))
def test_mining_in_pieces_changes_nothing(seed, monkeypatch):
    monkeypatch.setattr(partitioned, "_PIECE", 30)
    monkeypatch.setattr(partitioned, "_LEAST_IN_PIECE", 1)
    rng = random.Random(seed)
    baskets, budget = bursty(rng, rng.randint(240, 700)), rng.choice([20, 1000, 1000])
    wanted, cut = oracle.within_budget(oracle.frequent(baskets, 0.07), budget)
    rows = miner.mine(baskets, limit=None, min_support=0.07, max_itemsets=budget)
    assert as_counts(rows) == wanted and rows.complete == (cut is None)


def test_maximal_sets_are_found_among_countless_closed_ones():
    items = [f"i{number:02}" for number in range(60)]
    baskets = list(combinations(items, 59))
    assert as_counts(miner.mine(baskets, limit=None, maximal=True)) == dict.fromkeys(baskets, 1)
    with pytest.raises(miner.MinerError, match="raise --min-support"):
        miner.mine(baskets, maximal=True, min_support=0.5, max_itemsets=1000)


@pytest.mark.parametrize("setting", [{"max_itemsets": 9}, {"max_size": 2}])
def test_closed_sets_never_come_from_a_shortened_answer(db, setting):
    baskets = words("a b c d", "a b c d", "a b", "e")
    with miner.open(db, **setting) as store:
        store.ingest(baskets)
        assert as_counts(store.top(maximal=True)) == {tuple("abcd"): 2, ("e",): 1}
        assert as_counts(store.top(closed=True)) == {tuple("abcd"): 2, ("e",): 1, ("a", "b"): 3}
        assert len(store.top(None, max_size=4, max_itemsets=99)) == 16
        assert store.top(min_support=0.75).complete
        assert store.top(max_size=1).complete


def test_count_is_exact_however_rare(db):
    with miner.open(db, window=3, min_support=0.9) as store:
        store.ingest(words("a b", "a b, c", "a", "c"))
        store.add(["a", "b,"])
        assert store.count(["b,", "a", "a"]) == store.count("b,") == 1
        assert store.count(["a"]) == 2 and store.count("a", last=4) == 3
        assert store.count(["a", "never"]) == 0
        with pytest.raises(miner.UsageError, match="at least one item"):
            store.count([])


def test_mine_excludes_items_and_sets_large_baskets_aside():
    baskets = words("bag", "a bag", "a b bag", "a b c")
    rows = miner.mine(baskets, exclude="bag", max_basket=2)
    assert [(row["items"], row["support"]) for row in rows][:2] == [(["a"], 2 / 3), (["b"], 1 / 3)]
    assert "1 baskets over --max-basket" in " ".join(rows.notes)


def test_mine_reads_a_grown_copy_of_a_file_once(tmp_path):
    (tmp_path / "1.dat").write_text("milk\n" * 200 + "bre")
    (tmp_path / "2.dat").write_text("milk\n" * 200 + "bread\n")
    assert as_counts(miner.mine(tmp_path, min_support=0)) == {("milk",): 200, ("bread",): 1}


def test_an_empty_store_and_an_empty_input_answer_nothing(db):
    assert not miner.mine([]) and not miner.mine([], closed=True, sort="lift")
    with miner.open(db, window="7d") as store:
        assert not store.top(sort="lift") and not store.rules(with_="a") and not store.changes()
        assert store.count("a") == store.explain("a").count == 0
        assert "None found" in store.report()


def test_the_only_monitor_is_the_default(db):
    with miner.open(db) as store:
        store.ingest(words("a", "b"))
        store.add_monitor("last", window=1)
        assert len(store.top()) == 2 and len(store.top(monitor="last")) == 1
        store.drop_monitor("main", force=True)
        assert as_counts(store.top()) == {("b",): 1}
        store.add_monitor("other", window=1)
        with pytest.raises(miner.UsageError, match="one of last, other"):
            store.top()


@pytest.mark.parametrize(
    ("options", "words_of_error"),
    [
        ("top --min-support 5", "--min-count"),
        ("top --limit -1", "--limit"),
        ("top --limit 3 --all", "not both"),
        ("top --closed --maximal", "not both"),
        ("top --sort size", "leverage"),
        ("top --min-size 3 --max-size 2", "--min-size"),
        ("top --at yesterday", "2024-03-31"),
        ("top --at 9", "past the newest"),
        ("top --at 2024-01-01", "no time"),
        ("top --last 7d", "no time"),
        ("top --for Country", "COL=VALUE"),
        ("top --by Country", "--attribute"),
        ("top --monitor other", "main"),
        ("rules --min-lift much", "--min-lift"),
        ("rules --min-confidence 50", "--min-confidence"),
        ("rules --max-size 1", "two items"),
        ("changes --against never", "--against"),
        ("explain a --history --baskets", "not both"),
        ("report -o page.pdf", ".html"),
    ],
)
def test_bad_options_are_refused(cli, small_store, options, words_of_error):
    command, *rest = options.split()
    cli(command, small_store, *rest).refused(2, words_of_error)


@pytest.fixture(scope="module")
def small_store(tmp_path_factory):
    path = tmp_path_factory.mktemp("small") / "small.duckdb"
    with miner.open(path) as store:
        store.ingest(words("a b", "a b", "a"))
    return path


def test_stored_answers_load_no_heavy_library(small_store):
    script = (
        "import sys; from miner.commands import run\n"
        "for command in ('top --closed --sort lift', 'rules', 'top --with z'):\n"
        "    assert run([*command.split(), sys.argv[1]]) == 0\n"
        "heavy = {'numba', 'alembic', 'scipy', 'pandas', 'matplotlib'} & sys.modules.keys()\n"
        "assert not heavy, heavy"
    )
    root = Path(__file__).parent.parent
    subprocess.run([sys.executable, "-c", script, small_store], cwd=root, check=True)
