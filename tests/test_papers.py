"""The papers' worked examples, and the streams on which their printed rules go wrong."""

import json
from fractions import Fraction

import duckdb
import numpy as np
import pytest
from streams import answer
from test_methods import ats_records, best_windows, fcp_records, rows_of

import miner
from miner.kernels import hulls
from miner.kernels.bitmaps import Tile
from miner.kernels.hulls import Hulls

EXAMPLE_1 = [list(basket) for basket in "AB AB D A AB AC AE AC E AE AD B AE B AE".split()]  # noqa: SIM905
SETTINGS = {"window": 10, "min_support": 0.5, "error": 0.25, "block": 5}


def at_times(length, *times):
    return [["A"] if t in times else [f"other{t}"] for t in range(1, length + 1)]


def supports(store):
    return {"".join(itemset): row["support"] for itemset, row in rows_of(store).items()}


def test_example_1_gives_the_papers_records_and_answer(db):
    with miner.open(db, method="fcp-published", **SETTINGS) as store:
        store.ingest(EXAMPLE_1[:5])
        assert fcp_records(store)["A", "B"] == [1, 3, 5, 2, [(5, 2)]]
        assert ("D",) not in fcp_records(store)
        store.ingest(EXAMPLE_1[5:12])
        assert fcp_records(store)["A", "B"][:2] == [5, 1]
        store.ingest(EXAMPLE_1[12:])
        assert fcp_records(store) == {
            ("A",): [1, 11, 15, 0, []],
            ("B",): [12, 2, 14, 0, []],
            ("E",): [7, 5, 15, 3, [(13, 3)]],
            ("A", "E"): [7, 4, 15, 2, [(10, 1), (13, 1)]],
        }
        assert supports(store) == {"A": 11 / 15, "E": 0.5}


def test_example_1_gives_the_papers_estimates(db):
    with miner.open(db, method="fcp-published", **SETTINGS) as store:
        store.ingest(EXAMPLE_1)
        monitor = store._writer.engine.monitors[0]
        names = {row["id"]: "".join(row["items"]) for row in store.sql("from _fcp_records")}
        estimates = monitor.estimates(Fraction(0)).to_pylist()
    assert {names[row["id"]]: row["support"] for row in estimates} == {
        "A": 11 / 15, "B": 0.3, "E": 0.5, "AE": 0.4
    }  # fmt: skip


def test_example_1_with_average_time_stamps(db):
    with miner.open(db, method="ats", **SETTINGS) as store:
        store.ingest(EXAMPLE_1)
        assert ats_records(store) == {
            ("A",): [1, 11, 82], ("B",): [1, 5, 34], ("E",): [7, 5, 54], ("A", "E"): [7, 4, 45]
        }  # fmt: skip


def test_a_time_stamp_record_that_died_starts_afresh(db):
    with miner.open(db, method="ats", window=4, block=2, error=0.1, min_support=0.5) as store:
        store.ingest(at_times(6, 1, 6))
        assert ats_records(store)["A",] == [6, 1, 6]


@pytest.mark.parametrize(
    ("options", "found"),
    [({"method": "fcp-published"}, False), ({}, True), ({"approximate": True}, True)],
)
def test_only_the_published_rule_misses_a_pattern_that_it_pruned(db, options, found):
    with miner.open(db, **SETTINGS, **options) as store:
        store.ingest(at_times(11, 3, 8, 9, 10, 11))
        assert (("A",) in answer(store)) == found


def borders(store, kind="present"):
    rows = store.sql(f"select p, x, y from borders where kind = '{kind}' order by p")
    return [tuple(row.values()) for row in rows]


def test_figure_1_max_frequency_at_every_time(db):
    with miner.open(db, method="maxfreq", watch="a") as store:
        for t, (item, frequency) in enumerate(zip("aaab", [1, 1, 1, 3 / 4], strict=True), 1):
            store.ingest([[item]])
            assert best_windows(store) == {("a",): (min(t, 3), frequency, 1)}
            assert borders(store) == [(1, min(t, 3), t)]


@pytest.mark.parametrize(
    ("stream", "best", "summary", "least"),
    [
        ("abaaab", (3, 3 / 4, 3), [(1, 4, 6), (3, 3, 4)], 0),
        ("bcdabcda", (1, 1, 8), [(4, 2, 5), (8, 1, 1)], 1 / 4),
        ("xaaxaax", (4, 2 / 3, 2), [(2, 4, 6)], 0),
    ],
)
def test_the_worked_examples_of_max_frequency(db, stream, best, summary, least):
    with miner.open(db, method="maxfreq", watch="a") as store:
        store.ingest([[item] for item in stream])
        assert best_windows(store) == {("a",): best}
        assert borders(store) == summary
        assert rows_of(store)["a",]["min_frequency"] == least


def test_a_border_is_judged_only_up_to_the_shortest_window(db):
    with miner.open(db, method="maxfreq", min_window=2, min_support=0.8) as store:
        for basket in at_times(5, 1, 2, 3, 5):
            store.ingest([basket])
        assert best_windows(store) == {("A",): (4, 0.8, 1)}


TRILLION = 10**12


@pytest.mark.parametrize("later_wins", [False, True])
def test_windows_that_no_float_tells_apart_on_a_stream_of_trillions(db, later_wins):
    """The two windows' frequencies differ by one part in about 10^25."""
    parts = [(TRILLION, 2 * TRILLION + 1), (TRILLION + 1, 2 * TRILLION + 3)]
    x, y = parts[later_wins]
    whole_x, whole_y = map(sum, zip(*parts, strict=True))
    assert x / y == whole_x / whole_y and (x * whole_y > whole_x * y) == later_wins
    with miner.open(db, method="maxfreq", watch="a") as store:
        store.ingest([["a"]])
    move_on(db, whole_y - 1, whole_x, (whole_y - y + 1, whole_x - x))
    with miner.open(db) as store:
        store.ingest([["b"]])
        expected = [(1, whole_x, whole_y), (whole_y - y + 1, x, y)][: 1 + later_wins]
        assert borders(store) == expected
        assert rows_of(store)["a",]["window_start"] == expected[-1][0]


@pytest.mark.parametrize(("rise", "stays"), [(TRILLION - 1, False), (TRILLION + 1, True)])
def test_the_kernel_keeps_a_corner_by_exact_products(rise, stays):
    """The hull's last edge has the slope 1/2; the next rises by `rise` over twice a trillion."""
    corners = np.array([1, 2 * TRILLION + 1]), np.array([0, TRILLION])
    hull = Hulls(np.array([TRILLION + rise]), np.array([2]), *corners)
    tile = Tile(np.ones((1, 1), np.uint64), 4 * TRILLION, 4 * TRILLION + 1)
    assert (2 * TRILLION + 1 in hulls.extend(hull, tile, np.array([False])).p) == stays


def move_on(db, t, count, border):
    """Makes a store that watches one item, and has a border at 1, look `t` baskets old."""
    with duckdb.connect(str(db)) as raw:
        state = json.loads(raw.sql("select state from _monitors").fetchall()[0][0])
        state["lane"]["end"] = state["method"]["settled"] = t
        raw.execute("update _monitors set t = ?, state = ?", [t, json.dumps(state)])
        raw.execute("update _stream set t = $1, kept_after = $1", [t])
        raw.execute("update _targets set at_settled = if(absent, ?, ?)", [t - count, count])
        raw.execute("insert into _borders values (1, 0, ?, ?)", border)
