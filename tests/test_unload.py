"""`unload` gives the store that never saw a load."""

import os
import random
import sys

import oracle
import pytest
import shop
from processes import finish, running
from shop import READING, corrected, day, export
from streams import answer, bursty, monitor_row, write_lines

import miner
from miner.sources import streams
from miner.sources.staging import scratch

SEEDS = range(int(os.environ.get("MINER_TEST_SEEDS", 8)))
DAYS = {"window": "3d", "min_support": 0.3, "snapshot_every": "1d"}
COUNTED = {"window": 40, "min_support": 0.3, "snapshot_every": 25, "block": 10}


def contents(store):
    queries = [
        "from frequent_itemsets",
        "from itemset_snapshots",
        "select name, t, window_size, period, partial, unapplied from monitors",
    ]
    status = store.status()
    rows = [list(store.sql(f"{query} order by all")) for query in queries]
    return rows, status["transactions"], status["newest_event"]


@pytest.mark.parametrize("together", [False, True])
@pytest.mark.parametrize("size", [3, 30, 900])
def test_the_last_file_of_lines_with_every_method(tmp_path, monkeypatch, size, together):
    monkeypatch.setattr(streams, "CHUNK_BYTES", (1500, 1500))
    stream = bursty(random.Random(size), 350 + size)
    parts = stream[:130], stream[130:290], stream[350:], stream[290:350]
    a, b, wrong, c = (write_lines(tmp_path / f"{n}.dat", part) for n, part in enumerate(parts))
    others = {
        "approximate": {"window": 100, "approximate": True, "block": 20, "snapshot_every": 100},
        "ats": {"window": 100, "method": "ats", "min_support": 0.2},
        "bursts": {"method": "maxfreq", "watch": "a,b"},
    }
    found = []
    for name, mistake in (("seen", [wrong]), ("clean", [])):
        with miner.open(tmp_path / f"{name}.duckdb", **COUNTED) as store:
            for monitor, options in others.items():
                store.add_monitor(monitor, **options)
            store.ingest(a, *[b, *mistake] * together)
            store.ingest(b)
            store.ingest(*mistake)
            assert not mistake or store.unload(wrong) == [3]
            found.append(contents(store))
            store.ingest(*mistake, c)
            found.append(contents(store))
            assert answer(store) == oracle.frequent(stream[310:350], 0.3)
    assert found[:2] == found[2:]


@pytest.mark.parametrize("options", [DAYS, COUNTED], ids=["time", "count"])
@pytest.mark.parametrize("kind", ["long", "late", "merged", "replaced", "year", "together"])
def test_the_last_export(tmp_path, monkeypatch, options, kind):
    monkeypatch.setattr(scratch, "_FETCH_PARTS", 7)
    monkeypatch.setattr(scratch, "_BATCH_PARTS", 50)
    rng = random.Random(kind)
    days = [day(rng, number) for number in range(40)]
    good = [export(tmp_path / f"{n}.csv", days[n]) for n in (*range(7), 8, 9)]
    rows = {
        "late": days[7],
        "merged": corrected(rng, days[5] + days[8]),
        "replaced": corrected(rng, days[5] + days[8]),
        "year": day(rng, 375),
    }.get(kind, [row for rows in days[9:] for row in rows])
    wrong, found = export(tmp_path / "wrong.csv", rows), []
    for name, mistake in (("seen", [wrong]), ("clean", [])):
        with miner.open(tmp_path / f"{name}.duckdb", **options) as store:
            store.ingest(*good[:-1], **READING)
            store.ingest(good[-1], *mistake * (kind == "together"))
            store.ingest(*mistake, replace=kind == "replaced", trust_dates=True)
            if mistake:
                store.unload(wrong)
            found.append(contents(store))
            store.ingest(export(tmp_path / "next.csv", days[10]))
            found.append(contents(store))
    assert found[:2] == found[2:]


@pytest.mark.parametrize("seed", SEEDS)
def test_any_of_thirty_overlapping_files(db, tmp_path, seed):
    rng = random.Random(seed)
    days, loads = [day(rng, number, 6) for number in range(30)], {}
    for night in range(30):
        rows = [row for rows in days[max(night - 2, 0) : night + 1] for row in rows]
        if rng.random() < 0.4:
            rows = corrected(rng, rows)
        loads[export(tmp_path / f"{night}.csv", rows)] = rows, night // 5 % 2 == 1
    with miner.open(db, keep="all", **DAYS) as store:
        step = (1, 5)[seed % 2]
        for start in range(0, 30, step):
            paths = list(loads)[start : start + step]
            store.ingest(*paths, replace=loads[paths[0]][1], **READING)
        for path in [None, *rng.sample(list(loads), 6)]:
            if path:
                store.unload(path)
                del loads[path]
            baskets = shop.baskets_of(loads.values())
            assert shop.stored_answers(store) == (shop.answers(baskets, 3, 0.3), set())
            kept = {
                row["id"]: (row["time"], set(row["items"])) for row in store.sql("from baskets")
            }
            assert kept == baskets
            total = store.sql("select sum(baskets) n from loads")[0]["n"]
            assert total == store.status()["transactions"] == monitor_row(store)["t"]


def test_an_earlier_load_is_taken_out_of_a_count_window(db, tmp_path):
    stream = bursty(random.Random(1), 100)
    parts = stream[:70], stream[70:85], stream[85:]
    with miner.open(db, **COUNTED) as store:
        for part in parts:
            store.ingest(part)
        assert store.unload(2) == [2]
        rest = parts[0] + parts[2]
        assert answer(store) == oracle.frequent(rest[-40:], 0.3)
        kept = [(row["t"], row["items"]) for row in store.sql("from baskets order by t")]
        assert kept == list(enumerate(rest, 1))[-len(kept) :]
        taken = {
            tuple(r["items"]): r["count"] for r in store.sql("from itemset_snapshots where t = 75")
        }
        assert taken == oracle.frequent(rest[35:75], 0.3)


def test_it_says_first_if_the_kept_baskets_would_not_cover_the_window(db, cli):
    with miner.open(db, window=40) as store:
        for part in (["old"], ["wrong"], ["new"]):
            store.ingest([part] * (5 if part == ["new"] else 200))
        before = contents(store)
        with pytest.raises(miner.ConfirmationError, match="do not cover the window of monitor"):
            store.unload(2)
        assert contents(store) == before
    cli("unload", db, 2).refused(2, "load 2 (list, 200 baskets)", "do not cover", "--yes")
    assert "do not cover" in cli("unload", db, 2, "--yes").err
    ran = cli("top", db, "--json")
    assert [row["items"] for row in ran.json] == [["new"]] and "Partial window" in ran.err
    assert cli("status", db, "--json").json["transactions"] == 205


def test_an_unloaded_file_is_passed_over_until_again(db, tmp_path, cli):
    (folder := tmp_path / "in").mkdir()
    write_lines(folder / "a", [["tea"]] * 3)
    wrong = write_lines(folder / "b", [["jam"]] * 2)
    cli("ingest", db, folder)
    cli("unload", db, wrong).refused(2, "--yes")
    cli("unload", db, "c").refused(2, "no load is c")
    assert cli("unload", db, wrong, "--yes").code == 0
    assert "unloaded already" in cli("unload", db, 2, "--yes").err
    assert cli("ingest", db, folder).code == 0
    assert [row["items"] for row in cli("top", db, "--json").json] == [["tea"]]
    assert "b: unloaded" in cli("status", db).out
    cli("ingest", db, wrong, "--again")
    assert [row["count"] for row in cli("top", db, "--json").json] == [3, 2]


def test_a_stale_snapshot_says_so_where_its_baskets_are_gone(db, tmp_path):
    rng = random.Random(1)
    days = [day(rng, number) for number in range(12)]
    late = [row for row in days[6] if row.id == "6-3"]
    on_time = [row for rows in days for row in rows if row not in late]
    with miner.open(db, **DAYS) as store:
        store.ingest(export(tmp_path / "a.csv", on_time), **READING)
        store.ingest(export(tmp_path / "late.csv", late))
        found, stale = shop.stored_answers(store)
        truth = shop.answers(shop.baskets_of((rows, False) for rows in days), 3, 0.3)
        assert [one.day for one in sorted(stale)] == [7, 8]  # the 9th is taken again
        assert found == {one: rows for one, rows in truth.items() if one.day not in (7, 8)}
        assert "stale" in " ".join(store.top(at="2024-01-08").notes)


#: The real command, which kills itself before its nth statement.
KILLED = """
import os, sys
from miner import commands
from miner.store.database import Database
left, plain = [int(sys.argv.pop(1))], Database._result
def counted(*arguments):
    left[0] -= 1
    return plain(*arguments) if left[0] else os.kill(os.getpid(), 9)
Database._result = counted
commands.main()
"""


@pytest.mark.parametrize("words", [("unload", 3), ("set", "--where", "item <> 'a'")])
def test_a_kill_leaves_the_store_as_before_or_as_after(db, tmp_path, words):
    rng, seen = random.Random(1), []
    with miner.open(db, **DAYS) as store:
        store.ingest(*(export(tmp_path / f"{n}.csv", day(rng, n)) for n in range(4)), **READING)
        before = contents(store)
    for statement in (25, 60, 10**6):
        killing = [sys.executable, "-c", KILLED]
        with running(statement, words[0], db, *words[1:], "--yes", command=killing) as process:
            code = finish(process).code
        with miner.open(db) as store:
            seen.append((code, contents(store) == before))
    assert seen == [(-9, True), (-9, True), (0, False)]


def test_the_rest_of_an_unloaded_file_that_was_partly_loaded_is_not_read(db, tmp_path, cli):
    (path := tmp_path / "a.csv").write_text("a,b\n" * 5 + 'a,"c\n' + "a,d\n" * 3)
    cli("ingest", db, path).refused(1, "5 baskets were committed")
    assert cli("unload", db, path, "--yes").code == 0
    assert "Committed 0 baskets" in cli("ingest", db, path, "--skip-bad-rows").err
    path.write_text(path.read_text().replace('"', ""))
    assert "Committed 9 baskets" in cli("ingest", db, path).err
