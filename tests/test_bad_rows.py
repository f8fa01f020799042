"""Under --skip-bad-rows nothing in one row stops a load or a follower."""

import itertools
import json
import os
import random
from collections import Counter

import pytest
from exports import read, write
from followers import Polled, append

import miner
from miner import InputError
from miner.formats import cursor, parser, screen
from miner.formats.context import Context
from miner.formats.cursor import Cursor
from miner.formats.head import HEAD_BYTES
from miner.options.input import Inputs
from miner.sources import live
from miner.sources.files import content

SEEDS = range(int(os.environ.get("MINER_TEST_SEEDS", 12)))
LONGEST = 3 * HEAD_BYTES
LARGE = [str(number) for number in range(parser.LARGEST_BASKET + 1)]
ANY = [b"caf\xe9,b", b"\xff\xfe,\x80", b"a,\0\0\0b", b"\0" * 50, b"x," + b"y" * LONGEST]
BROKEN_JSON = [b'{"item": "a', b"{", b"[" * 5000, b'{"a":' * 40 + b"1" + b"}" * 40, b"7", b"a,b"]
#: The options, the header, a good row and its basket, and the bad rows.
SHAPES = {
    "lines": ({}, b"", "a,n{0}", "a|n{0}", [b'"open,b', b'"a"b,c', ",".join(LARGE).encode()]),
    "csv": (
        {"basket": "id", "item": "item"},
        b"id,item\n",
        "{0},n{0}",
        "n{0}",
        [b'x,"open', b'"open,b', b"x,y,z", b"x;y", b'{"a": 1}', b",a"],
    ),
    "objects": (
        {"basket": "id", "item": "item"},
        b"",
        '{{"id": {0}, "item": "n{0}"}}',
        "n{0}",
        [*BROKEN_JSON, b'["a"]', b'{"id": [1, 2], "item": "a"}', b'{"item": "a"}'],
    ),
    "arrays": ({}, b"", '["a", "n{0}"]', "a|n{0}", BROKEN_JSON),
}


@pytest.fixture
def short_limit(monkeypatch):
    for module in (cursor, screen, live, content):
        monkeypatch.setattr(module, "LONGEST_LINE", LONGEST)


def stream(rng, shape):
    """Some text, whose first row may be bad too; its good baskets; and how many rows are bad."""
    _, header, row, basket, broken = SHAPES[shape]
    kinds = [rng.random() < (0.25 if number else 0.7) for number in range(60)] + [False]
    rows = [
        rng.choice(ANY + broken) if bad else row.format(n).encode() for n, bad in enumerate(kinds)
    ]
    good = [basket.format(number) for number, bad in enumerate(kinds) if not bad]
    return header + b"\n".join(rows) + b"\n", good, sum(kinds)


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("seed", SEEDS)
def test_a_follower_counts_each_good_row_once(tmp_path, short_limit, shape, seed):
    rng = random.Random(seed)
    text, good, _ = stream(rng, shape)
    polled = Polled(log := write(tmp_path / "log", ""), skip_bad_rows=True, **SHAPES[shape][0])
    ends = [at + 1 for at, byte in enumerate(text) if byte == 10]
    cuts = sorted(
        {0, *ends[:3], *rng.sample(ends, 25), *rng.sample(range(len(text)), 8), len(text)}
    )
    for start, stop in itertools.pairwise(cuts):
        append(log, text[start:stop])
        polled.poll()
        if rng.random() < 0.4:
            polled.start()
    assert polled.lines == good


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("seed", SEEDS)
def test_a_load_records_each_bad_row(tmp_path, short_limit, shape, seed):
    text, good, bad = stream(random.Random(seed), shape)
    context = Context(Inputs.parse(SHAPES[shape][0] | {"skip_bad_rows": True}))
    made = list(miner.sources.deliveries([write(tmp_path / "a", text)], context))
    baskets = [
        "|".join(sorted(one.batch.names[item] for item in basket))
        for one in made
        for basket in one.batch.baskets.to_lists()
    ]
    assert baskets == good and sum(len(one.advances[0].bad_rows) for one in made) == bad


def test_bad_rows_name_their_lines_and_causes(tmp_path, db):
    text = b"a,b\n" + b"x" * (17 << 20) + b"\ncaf\xe9\nc\0\nd\n"
    with miner.open(db) as store:
        (load,) = store.ingest(write(tmp_path / "a", text), skip_bad_rows=True)
        found = [(row["line"], row["cause"][:12]) for row in store.sql("from bad_rows order by 3")]
    assert load.baskets == 2
    assert sorted(found) == [(2, "a row of ove"), (3, "a byte that "), (4, "a NUL byte, ")]


def test_a_line_without_end_is_one_bad_row_and_is_not_held(tmp_path, short_limit):
    polled = Polled(log := write(tmp_path / "log", ""), columns="k", skip_bad_rows=True)
    for _ in range(3):
        append(log, b"x" * (LONGEST + 9))
        polled.poll()
        assert polled.loads[0].position["bytes"] == log.stat().st_size
        polled.start()
    append(log, 'x\n{"k": "a"}\n{"k": "b"}\n')
    assert polled.poll() == ["k=a", "k=b"] and len(polled.bad_rows) == 1


def test_an_open_quote_keeps_no_row_waiting_but_a_cell_may_have_two_lines(tmp_path):
    log = write(tmp_path / "log", 'id,item\n1,"two\n')
    polled = Polled(log, basket="id", item="item", skip_bad_rows=True)
    assert polled.poll() == []
    append(log, 'lines"\n2,"open\n3,tea\n')
    assert polled.poll() == ["two\nlines", "tea"] and len(polled.bad_rows) == 1


def test_two_stray_quotes_swallow_no_row_between_them(tmp_path):
    path = write(tmp_path / "a", 'id,item\n1,"a\n2,tea\n3,b",c\n4,jam\n')
    assert read(path, basket="id", item="item", skip_bad_rows=True) == [["tea"], ["jam"]]


def test_a_stray_quote_does_not_hide_a_one_hot_table(tmp_path):
    path = write(tmp_path / "a", 'tea,jam,rye\n1,"0,1\n' + "1,0,0\n" * 9)
    assert read(path, skip_bad_rows=True) == [["tea"]] * 9


def test_a_bad_first_row_is_no_header(tmp_path):
    path = write(tmp_path / "a", b"caf\xe9,x\n" + b"a,b\n" * 30)
    assert read(path, skip_bad_rows=True) == [["a", "b"]] * 30


def test_a_row_with_another_separator_does_not_change_a_followers(tmp_path):
    polled = Polled(log := write(tmp_path / "log", "a b\nc d\n"), skip_bad_rows=True)
    polled.poll()
    append(log, "x,y,z\ne f\n")
    assert polled.poll() == ["e|f"] and [line for line, *_ in polled.bad_rows] == [3]
    polled.start()
    append(log, "g h\n")
    assert polled.poll() == ["g|h"]


def test_a_backlog_is_judged_by_its_head_wherever_the_first_chunk_ends(tmp_path, monkeypatch):
    monkeypatch.setattr(live, "MOST_BYTES", 10)
    polled = Polled(write(tmp_path / "log", "x,y,z\n" + "a b\n" * 30), skip_bad_rows=True)
    assert polled.poll() == ["x,y,z"] + ["a|b"] * 30


def test_an_array_over_the_item_limit_and_an_object_among_arrays(tmp_path):
    path = write(tmp_path / "a", f'["a"]\n{json.dumps(LARGE)}\n{{"k": "v"}}\n["b"]\n')
    assert read(path, skip_bad_rows=True) == [["a"], ["b"]]


def test_a_byte_that_the_named_encoding_lacks_is_a_bad_row(tmp_path):
    path = write(tmp_path / "a", b"caf\xe9,a\nb\x81,c\nd,e\n")
    assert read(path, encoding="cp1252", skip_bad_rows=True) == [["a", "café"], ["d", "e"]]
    with pytest.raises(InputError, match="line 2: a byte that is not cp1252"):
        read(path, encoding="cp1252")


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "utf-16-le"])
def test_a_file_in_another_encoding_is_refused_all_the_same(tmp_path, encoding):
    with pytest.raises(InputError, match="name its encoding with --encoding"):
        read(write(tmp_path / "a", ("café,thé\n" * 30).encode(encoding)), skip_bad_rows=True)


def test_a_wrong_column_is_said_at_once_and_refused_when_more_rows_lack_it(tmp_path, caplog):
    polled = Polled(log := write(tmp_path / "log", "a,b\n1,2\n"), columns="k", skip_bad_rows=True)
    assert polled.poll() == [] and "has no column k" in caplog.text
    append(log, "1,2\n" * 30)
    with pytest.raises(InputError, match="has no column k"):
        polled.poll()


def test_a_pipe_may_begin_with_a_bad_row():
    context = Context(Inputs.parse({"skip_bad_rows": True}))
    shaper, place = live.Shaper("stdin", context), Cursor(1, "-", context, is_pipe=True)
    chunks = (b"\0\0\n", b'["a"]\n["b"]\n')
    made = [one for chunk in chunks for one in shaper.deliver(place, chunk)]
    assert Counter(name for one in made for name in one.batch.names) == {"a": 1, "b": 1}
