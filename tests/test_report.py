"""The report, and that users' text stays text in every answer."""

import csv
import io
import os
import shlex
import shutil
import subprocess
from html.parser import HTMLParser

import pytest

import miner

NASTY = [
    "<script>document.title='run'</script>",
    "<img src=x onerror=document.title='run'>",
    "{{ 7 * 7 }} [bold]o'clock :at",
    "=1+1",
    "\x1b[31mred",
]


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    path = tmp_path_factory.mktemp("report") / "<b>shop.duckdb"
    with miner.open(path, window=200) as writer:
        writer.ingest([["tea", "biscuits"], ["milk"]] * 100 + [NASTY, ["milk"]] * 100)
    return path


class Page(HTMLParser):
    """A page's tags, its attributes' names, and the text and charts of each section."""

    def __init__(self, text):
        super().__init__()
        self.tags, self.attributes, self.text, self.charts = set(), set(), {None: ""}, []
        self._section = None
        self.feed(text)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.attributes.update(dict(attributes))
        if tag == "section":
            self._section = dict(attributes)["id"]
            self.text[self._section] = ""
        if tag == "svg":
            self.charts.append(self._section)

    def handle_data(self, data):
        self.text[self._section] += data


def check(page):
    assert page.charts == ["rose", "fell"]
    assert all(name in page.text["rose"] for name in NASTY[:4]) and r"\x1b[31m" in page.text["rose"]
    assert "biscuits" in page.text["fell"] and "50.00%" in page.text["fell"]
    assert "=1+1" in page.text["combinations"] and "2.0×" in page.text["rules"]  # noqa: RUF001
    assert "400 baskets kept" in page.text["health"] and "<b>shop" in page.text[None]
    assert not page.tags & {"script", "img", "link", "iframe"}
    assert not page.attributes & {"src", "href", "xlink:href", "onerror"}


def test_the_report_is_one_small_file_that_needs_nothing(cli, store, tmp_path):
    assert cli("report", store, "-o", tmp_path / "week.html").code == 0
    text = (tmp_path / "week.html").read_text(encoding="utf-8")
    check(Page(text))
    assert "url(" not in text and "http:" not in text and len(text) < 100_000


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs chromium on PATH")
def test_the_report_opens_in_chromium(cli, store, tmp_path):
    from matplotlib import colors, image

    from miner.queries.report.charts import COLOURS

    page, shot = tmp_path / "week.html", tmp_path / "shot.png"
    cli("report", store, "-o", page)
    flags = shlex.split(
        "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking "
        "--disable-component-update --disable-sync --window-size=1280,900 --dump-dom"
    )
    flags += ["--no-sandbox"] if hasattr(os, "geteuid") and os.geteuid() == 0 else []
    flags += [f"--user-data-dir={tmp_path / 'profile'}", f"--screenshot={shot}"]
    shown = subprocess.run(
        ["chromium", *flags, page.as_uri()], capture_output=True, check=True, timeout=120
    )
    check(Page(shown.stdout.decode()))
    pixels = image.imread(shot)[:, :, :3]
    # The area under each line is drawn: in the shaded window for a rise, before it for a fall.
    for change, ground in (("rose", "#f1f5f9"), ("fell", "white")):
        tint = [0.12, 0.88] @ colors.to_rgba_array([COLOURS[change], ground])[:, :3]
        assert (abs(pixels - tint).max(axis=2) < 0.01).sum() > 2000


def test_a_report_never_replaces_the_store(cli, store, tmp_path):
    copy = shutil.copy(store, tmp_path / "shop")
    cli("report", copy, "-o", copy).refused(2, "is a database")


def test_names_stay_text_in_sql_terminals_and_spreadsheets(cli, store):
    with miner.open(store, read_only=True) as reader:
        found = reader.explain(NASTY)
        assert list(reader.sql(found.sql)[0].values()) == [found.count] == [100]
        assert "<script>" not in found._repr_html_()
    for command in (
        ["top"],
        ["rules"],
        ["changes"],
        ["explain", *NASTY],
        ["top", "--with", "\x1b"],
    ):
        ran = cli(command[0], store, *command[1:])
        assert ran.code == 0 and "\x1b" not in ran.out + ran.err
        cells = csv.reader(io.StringIO(cli(command[0], store, *command[1:], "--csv").out))
        assert not any(cell.startswith("=") for row in cells for cell in row)


def test_explain_prints_a_sparkline_or_rows(cli, store):
    assert "·" * 20 + "█" * 20 in cli("explain", store, "=1+1").out
    history = cli("explain", store, "tea", "--history", "--json").json
    assert [row["count"] for row in history] == [5] * 20 + [0] * 20
    baskets = cli("explain", store, "milk", "--baskets", "--examples", 2, "--json").json
    assert baskets == [{"t": 400, "items": ["milk"]}, {"t": 398, "items": ["milk"]}]
    (row,) = cli("explain", store, "tea", "--json").json
    assert (row["count"], row["history"], row["examples"]) == (0, history, [])
