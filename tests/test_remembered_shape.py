"""A store reads all its input one way."""

import pytest
from exports import kept, write
from followers import Polled, append

import miner
from miner import InputError
from miner.formats.context import Context
from miner.formats.cursor import Cursor
from miner.options.input import Inputs
from miner.sources import live

ONE_HOT = "tid,tea,jam,rye\n" + "".join(f"{n},1,0,1\n" for n in range(20))
COMMAS = "tea,jam\nrye\n"
TEN = "".join(f"i{first},j{n},k{n}\n" for n, first in enumerate([1, 2, 3, 4, 4, 4, 5, 6, 7, 8]))


@pytest.fixture
def later(tmp_path, db):
    """The baskets that a second file adds to a store."""
    with miner.open(db, keep="all") as store:

        def load(first, second, **options):
            store.ingest(write(tmp_path / "first", first))
            before = len(kept(store))
            store.ingest(write(tmp_path / "second", second), **options)
            return kept(store)[before:]

        yield load


@pytest.mark.parametrize(
    ("first", "second", "baskets"),
    [
        (ONE_HOT, "tid,tea,jam,rye\n", []),
        (ONE_HOT, "tid,tea,jam,rye\n1,0,1,0\n", [["jam"]]),
        (ONE_HOT, "Monday\nTID;Jam;tea;rye;egg\n1;1;0;0;1\n", [["egg", "jam"]]),
        (ONE_HOT, "tea,jam,rye\nrye\n", [["jam", "rye", "tea"], ["rye"]]),
        (COMMAS, "whole milk\n", [["whole milk"]]),
        (COMMAS, "a;b;c\n", [["a", "b", "c"]]),
        (COMMAS, "39 48\n", [["39", "48"]]),
        (COMMAS, "a,b\nc;d\n", [["a", "b"], ["c;d"]]),
        (COMMAS, TEN, [line.split(",") for line in TEN.split()]),
        ("a b\n", "whole milk,tea\n", [["tea", "whole milk"]]),
    ],
    ids=range(10),
)
def test_a_later_file_departs_only_on_its_own_evidence(later, first, second, baskets):
    assert later(first, second) == baskets


@pytest.mark.parametrize(
    ("first", "second", "advice", "options", "baskets"),
    [
        (ONE_HOT, "a,b\n", "--format lines", {"format": "lines"}, [["a", "b"]]),
        ("a;b\n", "milk, whole\n", "--separator", {"separator": ";"}, [["milk, whole"]]),
        ("a b\n", "c d\n1,5 e\n", "--separator", {"separator": " "}, [["c", "d"], ["1,5", "e"]]),
    ],
    ids=range(3),
)
def test_an_ambiguous_file_is_refused_with_advice(later, first, second, advice, options, baskets):
    with pytest.raises(InputError, match=advice):
        later(first, second)
    assert later(first, second, **options) == baskets


def test_a_quiet_day_has_the_header_of_a_table_with_numbered_columns(tmp_path, db):
    with miner.open(db) as store:
        store.ingest(write(tmp_path / "a", "nr,what\n1,tea\n2,jam\n"), basket="1", item="2")
        store.ingest(write(tmp_path / "b", "nr,what\n3,rye\n"))
        assert kept(store) == [["tea"], ["jam"], ["rye"]]


def test_a_followed_file_that_begins_with_single_words_has_the_stores_separator(tmp_path):
    write(tmp_path / "a", COMMAS), write(tmp_path / "b", "tea\n")
    polled = Polled(tmp_path)
    polled.poll(), append(tmp_path / "b", "whole milk\n")
    assert polled.poll() == ["whole milk"]


def test_a_pipe_reads_on_with_new_options():
    context = Context(Inputs.parse({"columns": "a"}))
    shaper, cursor = live.Shaper("stdin", context), Cursor(1, "-", context, is_pipe=True)
    (first,) = shaper.deliver(cursor, b"a,b\n1,2\n")
    context.inputs = Inputs.parse({"columns": "b"})
    (second,) = shaper.deliver(cursor, b"3,4\n")
    assert (list(first.batch.names), list(second.batch.names)) == (["a=1"], ["b=4"])


def test_a_pipe_that_was_misjudged_stops():
    context = Context(Inputs())
    shaper, cursor = live.Shaper("stdin", context), Cursor(1, "-", context, is_pipe=True)
    list(shaper.deliver(cursor, b"whole milk\n"))
    with pytest.raises(InputError, match="--separator"):
        list(shaper.deliver(cursor, b"whole milk,tea\n"))
