"""Files that come again, grown, overwritten, late, corrected or wrong."""

import gzip
import random
import time
from contextlib import nullcontext
from datetime import datetime, timedelta

import oracle
import pandas as pd
import pyarrow as pa
import pytest
from exports import HEADER, ROLES, TIMED, as_csv, by_id, grouped, kept, sales, write
from streams import answer

import miner
from miner import InputError, UsageError
from miner.engine.engine import Engine
from miner.sources import streams
from miner.sources.files import content
from miner.sources.staging import scratch

ROWS = sales(random.Random(1), 10)


def lines(start, stop):
    return "".join(f"a n{number}\n" for number in range(start, stop))


def baskets(start, stop):
    return [["a", f"n{number}"] for number in range(start, stop)]


@pytest.fixture
def store(db):
    with miner.open(db, min_support=0.2, keep="all") as store:
        yield store


@pytest.fixture
def timed(db):
    with miner.open(db, window="3d", min_support=0.2) as store:
        yield store


def window_answer(rows, days=3):
    first = str(datetime.fromisoformat(max(row[1] for row in rows)).date() - timedelta(days - 1))
    return oracle.frequent(list(grouped([row for row in rows if row[1] >= first]).values()), 0.2)


@pytest.fixture
def fail_commit(monkeypatch):
    """Small batches, and a way to have the nth commit from now fail."""
    monkeypatch.setattr(streams, "CHUNK_BYTES", (60, 60))
    monkeypatch.setattr(scratch, "_FETCH_PARTS", 7)
    monkeypatch.setattr(scratch, "_BATCH_PARTS", 20)
    commit, left = Engine.commit, [0]

    def failing(engine, *arguments):
        left[0] -= 1
        if not left[0]:
            raise MemoryError
        return commit(engine, *arguments)

    def interrupt(nth, store, *inputs, **options):
        left[0] = nth
        with pytest.raises(MemoryError):
            store.ingest(*inputs, **options)

    monkeypatch.setattr(Engine, "commit", failing)
    return interrupt


@pytest.mark.parametrize(("text", "options"), [("a b\nc\n", {}), ("k\nx\ny\n", {"columns": "k"})])
def test_the_same_file_under_any_name(tmp_path, store, caplog, text, options):
    caplog.set_level("INFO")
    path, twin = write(tmp_path / "a", text), write(tmp_path / "b.gz", gzip.compress(text.encode()))
    store.ingest(path, path, twin, **options)
    assert store.ingest(twin) == [] and "b.gz is already loaded" in caplog.text
    assert len(kept(store)) == 2
    store.ingest(path, again=True)
    assert len(kept(store)) == 4


def test_parquet_is_loaded_once(tmp_path, store):
    pd.DataFrame({"k": ["x", "y"]}).to_parquet(path := tmp_path / "a.parquet")
    store.ingest(path, write(tmp_path / "b", path.read_bytes()), columns="k")
    assert store.ingest(path) == [] and kept(store) == [["k=x"], ["k=y"]]


def test_a_loaded_file_is_not_opened(tmp_path, store, monkeypatch):
    path = write(tmp_path / "a", "a b\n")
    time.sleep(2 * content._CLOCK_TICK / 1e9)
    store.ingest(path)
    with monkeypatch.context() as patched:
        patched.delattr(streams, "open_bytes")
        assert store.ingest(path) == []
    store.ingest(write(path, "c d\n"))
    assert kept(store) == [["a", "b"], ["c", "d"]]


@pytest.mark.parametrize(
    "text", ["\ufeffmilk,bread\r\n\r\ntea\r\nthé,jam", "tea\njam\nmilk,bread\n"]
)
def test_a_file_that_grows_by_any_steps(tmp_path, store, text):
    for end in range(1, len(text) + 1):
        store.ingest(write(tmp_path / "a.csv", text[:end]))
    assert kept(store) == [sorted(line.split(",")) for line in text.lstrip("\ufeff").split()]
    assert answer(store) == oracle.frequent(kept(store), 0.2)


def test_a_skipped_half_line_corrects_no_other_basket(tmp_path, store):
    store.ingest(write(tmp_path / "a", 'a,b\n"c'), skip_bad_rows=True)
    store.ingest(write(tmp_path / "a", 'a,b\n"c",d\n'))
    assert kept(store) == [["a", "b"], ["c", "d"]]


def test_a_grown_spmf_file_keeps_its_names(tmp_path, store):
    store.ingest(write(tmp_path / "a", "@ITEM=1=tea\n1\n"))
    store.ingest(write(tmp_path / "a", "@ITEM=1=tea\n1\n@ITEM=2=jam\n1 2\n"))
    assert kept(store) == [["tea"], ["jam", "tea"]]


def test_a_grown_table(tmp_path, store):
    path, text = tmp_path / "a.csv", "Receipt,Code\n1,tea\n1,jam\n2,bread\n"
    store.ingest(write(path, text[:18]), **ROLES)
    (load,) = store.ingest(write(path, text[:-3]), replace=True)
    assert load.rows_read == 2 and by_id(store) == {"1": ["jam", "tea"], "2": ["bre"]}
    store.ingest(write(path, text))
    assert by_id(store) == {"1": ["jam", "tea"], "2": ["bread"]}


def test_an_overwritten_export_is_a_new_load(tmp_path, store):
    store.ingest(write(tmp_path / "today.csv", as_csv(ROWS[:50])), **TIMED)
    store.ingest(write(tmp_path / "today.csv", as_csv(ROWS[50:])))
    assert by_id(store) == grouped(ROWS)


@pytest.mark.parametrize(("first", "continues"), [(100, True), (99, False)])
def test_another_path_that_begins_with_an_earlier_file(tmp_path, store, caplog, first, continues):
    caplog.set_level("INFO")
    store.ingest(write(tmp_path / "log", lines(0, first)))
    store.ingest(write(tmp_path / "log.1.gz", gzip.compress(lines(0, 120).encode())))
    assert kept(store) == baskets(0, first) + baskets(first if continues else 0, 120)
    assert ("continues" in caplog.text) == continues


def test_an_interrupted_load_of_lines(tmp_path, store, fail_commit):
    path = write(tmp_path / "a", lines(0, 60))
    fail_commit(3, store, path)
    with pytest.raises(InputError, match=r"partly loaded.*miner unload"):
        store.ingest(write(path, lines(1, 60)))
    store.ingest(write(path, lines(0, 60)))
    assert kept(store) == baskets(0, 60)
    fail_commit(3, store, path, again=True)
    store.ingest(path, again=True)
    assert kept(store) == baskets(0, 60) * 2


@pytest.mark.parametrize("options", [TIMED, ROLES, {"columns": "Code", "time": "Time"}])
def test_an_interrupted_load_of_tables_ends_like_a_clean_one(tmp_path, store, fail_commit, options):
    rows = random.Random(2).sample(ROWS, 200) if "time" in options else ROWS
    paths = [write(tmp_path / "a.csv", as_csv(rows[:100]) + "bad\n"), tmp_path / "b.parquet"]
    pd.DataFrame(rows[100:], columns=HEADER).to_parquet(paths[1])
    query = "select t, items, id, time, load from baskets order by t"
    accounts = "select finished, rows_read, baskets, dropped from loads order by id"
    with miner.open(tmp_path / "clean.duckdb", keep="all") as clean:
        clean.ingest(*paths, skip_bad_rows=True, **options)
        for nth in (2, 3):
            fail_commit(nth, store, *paths, skip_bad_rows=True, **options)
        with pytest.raises(InputError, match=r"together with .*b\.parquet"):
            store.ingest(paths[0])
        store.ingest(*paths[::-1], **options)
        for sql in (query, accounts, "from bad_rows"):
            assert list(store.sql(sql)) == list(clean.sql(sql))


def test_an_interrupted_table_may_grow_but_not_change(tmp_path, store, fail_commit):
    path = tmp_path / "a.csv"
    store.ingest(write(path, as_csv(ROWS[:30])), columns="Code")
    fail_commit(2, store, write(path, as_csv(ROWS[:150])))
    with pytest.raises(InputError, match="partly loaded"):
        store.ingest(write(path, as_csv(ROWS[:40] + ROWS[41:])))
    store.ingest(write(path, as_csv(ROWS)))
    assert kept(store) == [[f"Code={row[2]}"] for row in ROWS]


def test_again_gives_up_an_interrupted_table(tmp_path, store, fail_commit):
    paths = [write(tmp_path / "a", as_csv(ROWS[:150])), write(tmp_path / "b", as_csv(ROWS[150:]))]
    fail_commit(2, store, *paths, **TIMED)
    write(paths[1], as_csv(ROWS[150:][::-1]))
    store.ingest(*paths, again=True)
    assert store.ingest(*paths) == [] and by_id(store) == grouped(ROWS)


@pytest.mark.parametrize("seed", range(4))
def test_any_cut_and_order_gives_the_same_answer(tmp_path, timed, seed):
    """Overlapping exports, baskets split over files, and Monday after Tuesday."""
    rng = random.Random(seed)
    rows = rng.sample(ROWS, len(ROWS)) if seed % 2 else ROWS
    cuts = range(0, len(rows), 47)
    paths = [write(tmp_path / f"{at}.csv", as_csv(rows[at : at + 60])) for at in cuts]
    rng.shuffle(paths)
    while paths:
        timed.ingest(*(paths.pop() for _ in paths[: rng.randint(1, 3)]), **TIMED)
    assert answer(timed) == window_answer(ROWS)


def test_a_corrected_export_replaces_its_baskets(tmp_path, timed):
    corrected = [row for row in ROWS if row[2] != "a" or len(grouped(ROWS)[row[0]]) == 1]
    paths = write(tmp_path / "1.csv", as_csv(ROWS)), write(tmp_path / "2.csv", as_csv(corrected))
    timed.ingest(paths[0], **TIMED)
    timed.ingest(paths[1], replace=True)
    assert answer(timed) == window_answer(corrected) != window_answer(ROWS)
    timed.ingest(*paths[::-1], replace=True, again=True)
    assert answer(timed) == window_answer(ROWS)


@pytest.mark.parametrize("options", [TIMED, ROLES])
def test_receipt_numbers_that_start_again(tmp_path, store, options):
    days = [sales(random.Random(day), 1, start=datetime(2024, 3, day)) for day in (1, 2)]
    paths = [write(tmp_path / f"{n}.csv", as_csv(day)) for n, day in enumerate(days)]
    with pytest.raises(InputError, match=r"1\.csv.*--basket two columns"):
        store.ingest(*paths, **options)
    store.ingest(paths[0], **options)
    with pytest.raises(InputError, match=r"1\.csv.*--basket two columns"):
        store.ingest(paths[1])
    assert by_id(store) == grouped(days[0])


def test_one_file_with_receipt_numbers_that_start_again(tmp_path, store):
    path = write(tmp_path / "a", as_csv([[1, "2024-03-01", "a", 1], [1, "2024-03-02", "b", 1]]))
    with pytest.raises(InputError, match=r"'1' has times 24\.0 hours apart"):
        store.ingest(path, **TIMED)
    store.ingest(path, **TIMED | {"basket": "Receipt,Time"})
    assert kept(store) == [["a"], ["b"]]


def test_rows_that_are_too_old_are_counted(tmp_path, timed):
    timed.ingest(write(tmp_path / "new", as_csv([r for r in ROWS if int(r[0]) > 12])), **TIMED)
    (load,) = timed.ingest(write(tmp_path / "old", as_csv([r for r in ROWS if int(r[0]) <= 12])))
    assert (load.baskets, load.dropped) == (0, {"baskets too old": 12})


def test_a_shop_that_reopens_is_no_stray(tmp_path, timed):
    later = [
        [f"L{r}", *rest] for r, *rest in sales(random.Random(5), 1, start=datetime(2024, 9, 1))
    ]
    timed.ingest(write(tmp_path / "a", as_csv(ROWS)), **TIMED)
    timed.ingest(write(tmp_path / "b", as_csv(later)))
    assert answer(timed) == window_answer(later)


@pytest.mark.parametrize("spelling", ["%d/%m/%Y", "%m/%d/%y"])
def test_day_or_month_first_is_settled_once(tmp_path, store, spelling):
    days = [datetime(2024, 3, 1), datetime(2024, 3, 13), datetime(2024, 4, 2)]
    paths = [
        write(tmp_path / str(n), as_csv([[n, f"{day:{spelling}}", "a", 1]]))
        for n, day in enumerate(days)
    ]
    with pytest.raises(InputError, match="--time-format"):
        store.ingest(paths[0], **TIMED)
    store.ingest(*paths[:2], **TIMED)
    store.ingest(paths[2])
    assert [row["time"] for row in store.sql("from baskets order by t")] == days


def test_input_options_are_remembered_and_accounted_for(tmp_path, store):
    options = ROLES | {"where": "Quantity > 0", "exclude": "bag", "max_basket": 2}
    store.ingest(write(tmp_path / "a", "Receipt,Code,Quantity\n1,a,1\n"), **options)
    text = "code;QUANTITY;receipt\nb;-1;2\nbag;1;3\n;1;4\na;1;5\nb;1;5\nc;1;5\n"
    (load,) = store.ingest(write(tmp_path / "b", text))
    assert kept(store) == [["a"], []] and (load.rows_read, load.baskets) == (6, 1)
    assert load.dropped == {
        "rows left out by --where": 1,
        "rows without an item": 1,
        "baskets over --max-basket": 1,
    }
    with pytest.raises(UsageError, match="--item Code"):
        store.ingest(tmp_path / "b", item="Quantity")


def test_a_folder_holds_more_than_exports(tmp_path, store):
    for name in ("day10.csv", "day2.csv", ".hidden", "README.md", "day3.csv.part", "old.duckdb"):
        write(tmp_path / name, name)
    write(tmp_path / "empty.csv", "")
    store.ingest(tmp_path)
    assert kept(store) == [["day2.csv"], ["day10.csv"]]
    with pytest.raises(InputError, match="does not exist"):
        store.ingest(tmp_path / "*.dat")


@pytest.mark.parametrize(("second", "refused"), [("cd", True), ("ab", False)])
def test_mine_and_ingest_agree_on_ids_that_come_again(db, second, refused):
    frames = [pa.table({"Receipt": [1, 2], "Code": list(codes)}) for codes in ("ab", second)]
    with miner.open(db) as store:
        for read in (miner.mine, store.ingest):
            with pytest.raises(InputError, match="other items") if refused else nullcontext():
                read(*frames, **ROLES)
        assert refused or list(store.top()) == list(miner.mine(*frames, **ROLES))
