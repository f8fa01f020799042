"""A follower spaces its commits by their cost, and its published copies by the store's size."""

from types import SimpleNamespace

import pytest
from processes import eventually, transactions

import miner
from miner.core import pace
from miner.store.sharing import publishing


@pytest.mark.parametrize(
    ("costs", "rest"),
    [([], 0.25), ([0.01], 0.25), ([0.05], 0.6), ([0.03, 0.03], 0.72), ([0.4], 0.6)],
)
def test_a_source_rests_by_the_cost_of_its_commits_but_not_long(monkeypatch, costs, rest):
    monkeypatch.setattr(pace, "time", SimpleNamespace(monotonic=lambda: 100.0))
    paced = pace.Pace()
    for seconds in costs:
        paced.note_commit(seconds)
    assert paced.left(100.0, 0.25) == pytest.approx(rest)


@pytest.mark.parametrize(
    ("seconds", "size", "pause"), [(0.01, 500_000, 1), (0.01, 30_000_000, 40), (4, 30_000_000, 100)]
)
def test_a_large_or_slow_store_is_published_less_often(seconds, size, pause):
    assert publishing.pause_after(seconds, size) == pause


def test_publish_every_overrides_that(db, tmp_path, monkeypatch, cli):
    monkeypatch.setattr(publishing, "_BYTES_A_SECOND", 1)  # the second copy would never come
    public = tmp_path / "public.duckdb"
    with miner.open(db, publish=public, publish_every="1s") as store:
        for count in (1, 2):
            store.ingest([["a"]])
            eventually(lambda count=count: transactions(public) == count, pause=0.2)
    cli("ingest", db, "--publish-every", "1s").refused(2, "--publish PATH")
