"""Basket lines, and what is not to be taken for them."""

import gzip
import random
import subprocess
import sys

import pyarrow as pa
import pytest
from exports import kept, read, write

import miner
from miner import InputError
from miner.formats.parser import LARGEST_BASKET, LONGEST_LINE
from miner.sources import streams

NAMED = [["rye bread", "whole milk"], ["eggs"], ["eggs", "tea", "whole milk"]]


@pytest.mark.parametrize(
    "text",
    [
        "whole milk,rye bread\neggs\ntea,eggs,whole milk\n",
        "whole milk;rye bread\neggs\ntea;eggs;whole milk\n",
        "whole milk\trye bread\neggs\ntea\teggs\twhole milk\n",
        "whole milk|rye bread\neggs\ntea|eggs|whole milk\n",
        "whole milk,rye bread,,\neggs,,,\n,,,\ntea,eggs,whole milk,\n",
        '"whole milk" "rye bread"\neggs\ntea eggs "whole milk"\n',
        '"whole milk","rye bread"\r\n"eggs"\r\n"tea","eggs","whole milk"\r\n',
        "\ufeffwhole milk , rye bread\n\n  \neggs,eggs\ntea\xa0,eggs,whole milk",
        "whole milk,rye bread\reggs\rtea,eggs,whole milk\r",
        "sep=;\nwhole milk;rye bread\neggs\ntea;eggs;whole milk\n",
        "Item 1,Item 2,Item 3\nwhole milk,rye bread,\neggs,,\ntea,eggs,whole milk\n",
        "@CONVERTED_FROM_TEXT\n@ITEM=1=whole milk\n@ITEM=2=rye bread\n@ITEM=3=eggs\n1 2\n"
        "# a comment\n3\n@ITEM=4=tea\n1 3 4\n",
    ],
)
def test_spellings_of_the_same_baskets(tmp_path, text):
    assert read(write(tmp_path / "baskets.txt", text)) == NAMED


@pytest.mark.parametrize(
    ("name", "text", "baskets"),
    [
        ("a.dat", "007 12E3 NA 7\n", [["007", "12E3", "7", "NA"]]),
        ("a.dat", "#tag @you\n", [["#tag", "@you"]]),
        ("a.dat", "a b\n" * 30 + "a 1,5\n", [["a", "b"]] * 30 + [["1,5", "a"]]),
        ("a.dat", "1 2\t\n3\t\n", [["1", "2"], ["3"]]),
        ("a.csv", "whole milk\nrye bread\n", [["whole milk"], ["rye bread"]]),
        ("a.csv", "1 2\n3 4\n", [["1", "2"], ["3", "4"]]),
        ("a.csv", "milk, whole;tea\ntea;jam\n", [["milk, whole", "tea"], ["jam", "tea"]]),
        ("a.csv", "milk,tea\njam,eggs\n", [["milk", "tea"], ["eggs", "jam"]]),
        ("a.csv", "item1,item2\nitem2,item3\n", [["item1", "item2"], ["item2", "item3"]]),
        ("a.dat", "p q\n" + "x y\n" * 7, [["p", "q"]] + [["x", "y"]] * 7),
        ("a.dat", "a\n" * 40_000 + "b,c\n", [["a"]] * 40_000 + [["b", "c"]]),
        ("a.jsonl", '["a", 7]\n["b"]\n', [["7", "a"], ["b"]]),
    ],
    ids=range(12),
)
def test_lines_that_look_like_something_else(tmp_path, name, text, baskets):
    assert read(write(tmp_path / name, text)) == baskets


@pytest.mark.parametrize(
    ("title", "line"),
    [
        ("Sales in March,,\n,,\n", "rye bread,tea"),
        ("Sales in March\r\n\r\n", "rye bread;tea"),
        ("# Exported: today\n# By: the till\n", "rye bread,tea"),
        ("Retail baskets\n", "7 8 9"),
    ],
)
def test_a_title_above_basket_lines_is_left_out(tmp_path, title, line):
    clean = read(write(tmp_path / "clean", f"{line}\n" * 12))
    titled = write(tmp_path / "titled", title + f"{line}\n" * 12)
    assert read(titled) == clean and len(clean) == 12
    assert len(read(titled, format="lines")) > 12


@pytest.mark.parametrize(
    ("first", "line"), [("1 2 3", "4 5"), ("tea jam", "jam eggs"), ("p1 p2", "p3 p4 p5")]
)
def test_an_empty_row_after_the_first_basket_does_not_make_it_a_title(tmp_path, first, line):
    baskets = read(write(tmp_path / "a.dat", f"{first}\n\n" + f"{line}\n{line} 9\n" * 6))
    assert len(baskets) == 13 and baskets[0] == sorted(first.split())


def test_a_first_line_that_may_be_a_title_is_kept_with_a_note(tmp_path, caplog):
    with caplog.at_level("INFO"):
        baskets = read(write(tmp_path / "a", "free range eggs\n" + "rye bread,tea\n" * 12))
    assert baskets[0] == ["free range eggs"] and "if it is a title" in caplog.text


def test_random_baskets_are_never_taken_for_a_table(tmp_path):
    for seed in range(150):
        rng = random.Random(seed)
        spell = rng.choice(
            [str, "item{}".format, lambda n: "".join(chr(97 + int(d)) for d in str(n))]
        )
        names, size = [spell(n) for n in range(rng.choice([8, 40, 5000]))], rng.choice([0, 2, 3, 6])
        baskets = [
            rng.sample(names, size or rng.randint(1, 6)) for _ in range(rng.choice([3, 30, 300]))
        ]
        text = "".join(" ".join(basket) + "\n" for basket in baskets)
        assert read(write(tmp_path / "a.dat", text)) == list(map(sorted, baskets)), seed


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("Invoice,SKU\nA,milk\nA,tea\n", "columns Invoice, SKU.*--basket Invoice --item SKU"),
        ("Sales, March\n\nnr;what;n\n1;milk;2\n1;tea;1\n2;jam;1\n", "--basket nr --item what"),
        ("tid item\n1 milk\n1 tea\n2 milk\n", "--basket tid --item item"),
        (
            "Member,Date,Product\n7,01-02-2015,tea\n",
            "--basket Member,Date --item Product --time Date",
        ),
        ("who,what\n" + "ann,tea\nann,jam\nbo,tea\n" * 10, "--basket who --item what"),
        ("".join(f"{n // 2},{'ab'[n % 2]}\n" for n in range(40)), "--basket 1 --item 2"),
        ('{"order": 1, "product": "tea"}\n', "--basket order --item product"),
        ("1 -1 2 3 -1 -2\n", "sequences"),
        ('[\n  {"a": 1}\n]\n', "one JSON document"),
    ],
    ids=range(9),
)
def test_a_long_table_is_refused_without_its_options(tmp_path, text, words):
    with pytest.raises(InputError, match=words):
        read(write(tmp_path / "export.csv", text))


def test_format_lines_overrules_recognition(tmp_path):
    path = write(tmp_path / "a.csv", "order,item\ntea,jam\n")
    assert read(path, format="lines") == [["item", "order"], ["jam", "tea"]]


def test_compression_is_told_by_content(tmp_path):
    assert read(write(tmp_path / "a.1", gzip.compress(b"a b\nc\n"))) == [["a", "b"], ["c"]]
    assert read(write(tmp_path / "b", pa.compress(b"a b\n", "zstd", asbytes=True))) == [["a", "b"]]
    with pytest.raises(InputError, match="cannot read"):
        read(write(tmp_path / "cut.gz", gzip.compress(b"a b\n" * 999)[:-12]))


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("café,tea\n", {}),
        ("id,name\n1,café\n1,tea\n", {"basket": "id", "item": "name"}),
        ("n°,name\n1,café\n1,tea\n", {"basket": "n°", "item": "name"}),
        ('["café", "tea"]\n', {}),
    ],
)
def test_a_file_that_does_not_decode_names_the_option(tmp_path, encoding, text, options):
    path = write(tmp_path / "a.csv", text.encode(encoding))
    with pytest.raises(InputError, match="--encoding"):
        read(path, **options)
    assert read(path, encoding=encoding, **options) == [["café", "tea"]]


def test_chunks_may_end_anywhere(tmp_path, monkeypatch):
    monkeypatch.setattr(streams, "_LINE_BYTES", 1)
    path = write(tmp_path / "a.csv", "\ufeffthé,rye bread\r\n\r\neggs\r\n" * 5 + "jam")
    for size in range(1, 12):
        monkeypatch.setattr(streams, "CHUNK_BYTES", (size, size))
        assert read(path) == [["rye bread", "thé"], ["eggs"]] * 5 + [["jam"]]


def test_a_bad_line_stops_the_load_until_it_is_mended(tmp_path, db, cli):
    path = write(tmp_path / "a.csv", 'a,b\n\nc\n"d,e\nf\n')
    cli("ingest", db, path).refused(1, "a.csv, line 4", "never closed", "2 baskets")
    cli("ingest", db, path).refused(1, "a.csv, line 4")
    assert cli("ingest", db, write(path, 'a,b\n\nc\n"d",e\nf\n')).code == 0
    with miner.open(db) as store:
        assert kept(store) == [["a", "b"], ["c"], ["d", "e"], ["f"]]


def test_skipped_lines_are_recorded(tmp_path, db):
    with miner.open(db) as store:
        (load,) = store.ingest(write(tmp_path / "a.csv", 'a,b\n"c\nd\n'), skip_bad_rows=True)
        assert (load.rows_read, load.baskets, load.dropped.total()) == (3, 2, 1)
        assert [(row["line"], row["text"]) for row in store.sql("from bad_rows")] == [(2, '"c')]


def test_limits(tmp_path):
    with pytest.raises(InputError, match=r"line 2: a row of over 16 MB"):
        read(write(tmp_path / "long", b"a b\n" + b"x" * (LONGEST_LINE + 1) + b"\nc\n"))
    large = write(tmp_path / "large", "a\n" + " ".join(map(str, range(LARGEST_BASKET + 1))) + "\nb")
    with pytest.raises(InputError, match=r"line 2: a basket of over 100,000 items"):
        read(large)
    assert read(large, skip_bad_rows=True) == [["a"], ["b"]]
    for depth in (40, 100_000):
        with pytest.raises(InputError, match=r"line 2: JSON nested over 32 levels"):
            read(write(tmp_path / "deep", '{"a":1}\n' + '{"a":' * depth + "1" + "}" * depth))


def test_basket_lines_load_no_table_code(tmp_path, db):
    script = (
        "import sys, miner\n"
        "miner.open(sys.argv[1]).ingest(sys.argv[2])\n"
        "heavy = ('pandas', 'pyarrow.csv', 'miner.formats.table.table')\n"
        "print([m for m in heavy if m in sys.modules])"
    )
    command = [sys.executable, "-c", script, db, write(tmp_path / "a.csv", "a,b\nc\n")]
    assert subprocess.run(command, capture_output=True, text=True).stdout == "[]\n"


def test_python_baskets():
    mixed = [("a", " a ", None), {7}, [7.0, 1.5, float("nan")], iter("xy"), [], [True]]
    assert read(mixed) == [["a"], ["7"], ["1.5", "7"], ["x", "y"], ["True"]]
    assert read([[1, 2], [2, None]]) == [["1", "2"], ["2"]]
    assert read([[1.5], [2]]) == [["1.5"], ["2"]]
    for wrong in (["milk"], [[["a"]]], [None], [["\ud800"]], 7):
        with pytest.raises(InputError):
            read(wrong)


def test_an_iterator_may_reuse_its_list():
    def baskets(basket):
        for name in "abc":
            basket[:] = name
            yield basket

    assert read(baskets([])) == [["a"], ["b"], ["c"]]
