"""`miner evaluate` against measures that are worked out by brute force."""

import random
from datetime import datetime, timedelta

import literal
import oracle
import pytest
from streams import bursty, write_lines

import miner

STREAM = bursty(random.Random(5), 500)
OPTIONS = {"window": 100, "min_support": 0.2, "error": 0.1, "block": 25}
ERRORS = ("false_dismissal_rate", "false_alarm_rate", "support_error")


@pytest.fixture(scope="module")
def rows():
    return miner.evaluate(STREAM, method=["fcp", "ats", "sw"], every=200, at=333, **OPTIONS)


def test_the_measures_of_a_method_that_errs(rows):
    paper, measured = literal.Ats(**OPTIONS), [row for row in rows if row["method"] == "ats"]
    assert [row["t"] for row in measured] == [200, 333, 400]
    for row in measured:
        for basket in STREAM[paper.t : row["t"]]:
            paper.add(basket)
        said, true = paper.answer(), oracle.frequent(STREAM[paper.t - 100 : paper.t], 0.2)
        missed, invented = true.keys() - said, said.keys() - true
        error = sum(true[p] / 100 for p in missed) + sum(said[p] for p in invented)
        error += sum(abs(said[p] - true[p] / 100) for p in said.keys() & true)
        expected = len(missed) / len(true), len(invented) / len(said), error / len(true)
        assert [row[name] for name in ERRORS] == pytest.approx(expected)
        assert (row["frequent"], row["reported"]) == (len(true), len(said))
    assert all(any(row[name] for row in measured) for name in ERRORS)


def test_the_exact_method_never_errs_and_sw_misses_nothing(rows):
    assert [row[name] for row in rows if row["method"] == "fcp" for name in ERRORS] == [0] * 9
    assert [row["false_dismissal_rate"] for row in rows if row["method"] == "sw"] == [0] * 3


def test_a_panel_a_measure_and_a_line_a_method(rows):
    from miner.experiments import charts

    panels = charts.figure(rows, ["false_alarm_rate", "seconds"]).axes
    assert [line.get_label() for line in panels[0].lines] == ["fcp", "ats", "sw"]
    expected = [[r["t"], 100 * r["false_alarm_rate"]] for r in rows if r["method"] == "ats"]
    assert panels[0].lines[1].get_xydata().tolist() == expected
    assert len(panels) == 2


def test_the_command_compares_windows_and_draws_them(cli, tmp_path):
    source, chart = write_lines(tmp_path / "s.dat", STREAM), tmp_path / "chart.svg"
    flags = "--method sw,maxfreq --window 50 --window 400 --min-support 20% --at 500 --json"
    ran = cli("evaluate", source, *flags.split(), "--chart", chart)
    assert [(row["method"], row["window"]) for row in ran.json] == [
        ("sw", "50"), ("sw", "400"), ("maxfreq", "50"), ("maxfreq", "400")
    ]  # fmt: skip
    assert ran.json[0]["state_bytes"] < ran.json[1]["state_bytes"]
    assert "its own measure" in ran.err and "Window" in chart.read_text()


def test_a_time_window_is_cut_by_time(tmp_path):
    times = [datetime(2026, 3, 1) + timedelta(hours=t) for t in range(len(STREAM))]
    lines = [f"{t},{times[t]},{item}\n" for t, basket in enumerate(STREAM) for item in basket]
    (source := tmp_path / "long.csv").write_text("id,when,item\n" + "".join(lines))
    roles = {"basket": "id", "item": "item", "time": "when"}
    exact, approximate = miner.evaluate(source, window="3d", min_support=0.2, at=250, **roles)
    assert exact["frequent"] == len(oracle.frequent(STREAM[8 * 24 : 250], 0.2)) > 0
    assert [exact[name] for name in ERRORS] == [0, 0, 0]
    assert (approximate["method"], approximate["false_dismissal_rate"]) == ("fcp-approximate", 0)


def test_only_whole_sizes_are_compared():
    rows = miner.evaluate([list("abcdefgh")] * 50, method="fcp", at=50, max_itemsets=40)
    assert (rows[0]["frequent"], rows[0]["complete_to_size"], rows.complete) == (36, 2, False)


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        ("--method apriori", "fcp-approximate"),
        ("--method ats --approximate", "none of these methods"),
        ("--at 501", "500 baskets"),
        ("--every 0", "whole number"),
        ("--window 1d", "--time"),
        ("--chart chart.gif", ".png"),
    ],
)
def test_wrong_usage_is_refused(cli, tmp_path, flags, words):
    cli("evaluate", write_lines(tmp_path / "s.dat", STREAM), *flags.split()).refused(2, words)
