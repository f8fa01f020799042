"""Files that are caught half copied, unloaded or merged, and positions from the last release."""

import os
import random
import shlex

import duckdb
import pytest
from exports import ROLES, by_id, kept, write
from followers import Polled, append, follow_briefly

import miner
from miner import InputError
from miner.sources import streams
from miner.sources.files.lookup import loads_of, unchanged_file
from miner.sources.staging import scratch

SEEDS = range(int(os.environ.get("MINER_TEST_SEEDS", 8)))
#: The options, the header, and a row.
SHAPES = {
    "lines": ({}, "", "milk,n{0}\n"),
    "long": (ROLES, "Receipt,Code\n", "{0},milk\n{0},n{0}\n"),
    "rows": ({"columns": "k"}, "k,v\n", "n{0},1\n"),
    "json": ({"item": "k"}, "", '{{"k": ["milk", "n{0}"]}}\n'),
}


def export(shape, stop, start=0):
    _, header, row = SHAPES[shape]
    return header + "".join(map(row.format, range(start, stop)))


def baskets(shape, stop, start=0):
    return sorted([f"k=n{n}"] if shape == "rows" else ["milk", f"n{n}"] for n in range(start, stop))


@pytest.fixture
def folder(tmp_path, caplog):
    caplog.set_level("INFO")
    (tmp_path / "in").mkdir()
    return tmp_path / "in"


@pytest.fixture
def store(db):
    with miner.open(db, min_support=0.2, keep="all") as store:
        yield store


def counted(store):
    return sorted(kept(store))


def rows_read(store, *paths, **options):
    return sum(load.rows_read for load in store.ingest(*paths, **options))


def loads_in(store):
    with store._writer.writing() as engine:
        return list(engine.loads.values())


@pytest.fixture
def killed(monkeypatch):
    """Runs an ingest with small batches, which ends after its first commit."""
    monkeypatch.setattr(streams, "CHUNK_BYTES", (60, 60))
    monkeypatch.setattr(scratch, "_FETCH_PARTS", 7)
    monkeypatch.setattr(scratch, "_BATCH_PARTS", 20)

    def kill(*_):
        raise MemoryError

    def ingest(store, *paths, **options):
        with pytest.raises(MemoryError):
            store.ingest(*paths, progress=kill, **options)

    return ingest


@pytest.mark.parametrize("follows", [False, True])
@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("seed", SEEDS[::4])
def test_a_drop_folder_ends_as_if_only_whole_files_were_seen(folder, store, shape, follows, seed):
    rng, options, size = random.Random(seed), SHAPES[shape][0], 110

    def load():
        follow_briefly(store, folder, **options) if follows else store.ingest(folder, **options)

    for step in range(4):
        size += rng.choice([0, 7, 60])
        text = export(shape, size)
        path = folder / rng.choice(["export", "export", f"sent-again{step}"])
        for cut in sorted(rng.sample(range(30, len(text)), rng.randint(1, 2))):
            write(path, text[:cut])
            try:
                load()
            except InputError:
                assert not text[:cut].endswith("\n")
        write(path, text)
        load()
        assert sorted(kept(store)) == baskets(shape, size)


@pytest.mark.parametrize("shape", ["lines", "rows", "json"])
@pytest.mark.parametrize("seed", SEEDS)
def test_so_does_one_whose_follower_keeps_running(folder, shape, seed):
    rng, size = random.Random(seed), 110
    polled = Polled(folder, **SHAPES[shape][0])
    for step in range(6):
        size += rng.choice([0, 7, 600])
        text = export(shape, size)
        path = write(folder / rng.choice(["export", "export", f"sent-again{step}"]), "")
        for cut in [*sorted(rng.sample(range(len(text)), rng.randint(1, 3))), len(text)]:
            append(path, text[path.stat().st_size : cut])
            polled.poll()
            if rng.random() < 0.2:
                polled.start()
        polled.poll()
        assert sorted(polled.lines) == sorted(map("|".join, baskets(shape, size)))


def test_a_followed_load_does_not_grow_once_another_goes_on_from_it(folder):
    polled = Polled(folder)
    for name, size in (("a", 100), ("b", 130), ("a", 120), ("a", 140)):
        write(folder / name, export("lines", size))
        polled.poll()
    assert sorted(polled.lines) == sorted(map("|".join, baskets("lines", 140)))


def test_a_short_log_that_is_truncated_may_repeat_itself(folder):
    polled = Polled(log := write(folder / "app.log", "started\n"))
    polled.poll(), write(log, ""), polled.poll(), append(log, "started\nready\n")
    polled.poll(), polled.start(), polled.poll()
    assert polled.lines == ["started", "started", "ready"]


@pytest.mark.parametrize(
    ("text", "cut", "expected"),
    [
        ("tea,jam,rye\n" + "1,0,0\n" * 5, 12, [["tea"]] * 5),
        ("whole milk\ntea,jam\n", 11, [["whole milk"], ["tea", "jam"]]),
        ('["a", "b"]\n["c"]\n', 4, [["a", "b"], ["c"]]),
        ("Item 1,Item 2,Item 3\na,b\n", 4, [["a", "b"]]),
        ('a,b\nc,d,"e\nf\n', 7, [["a", "b"], ["f"]]),
    ],
    ids=range(5),
)
def test_what_was_misread_for_want_of_the_rest_is_read_again(folder, store, text, cut, expected):
    for part in (text[:cut], text):
        store.ingest(write(folder / "a", part), skip_bad_rows=True)
    assert counted(store) == sorted(map(sorted, expected))


def test_a_shape_that_was_named_is_not_told_anew(folder, store):
    store.ingest(write(folder / "a", "a b\n"), separator="space")
    store.ingest(write(folder / "a", "a b\n1,5 c\n"))
    assert kept(store) == [["a", "b"], ["1,5", "c"]]


def test_a_last_line_is_amended_though_its_file_was_mended_since(folder, store):
    for text in ("a,b\nc,d\ne,br", "a,b\n", "a,b\nc,d\ne,br", "a,b\nc,d\ne,bread\n"):
        store.ingest(write(folder / "a", text))
    assert kept(store) == [["a", "b"], ["c", "d"], ["bread", "e"]]


@pytest.mark.parametrize("together", [False, True])
def test_a_cut_copy_may_stay_beside_the_whole_file(folder, store, together):
    text = "k,v\n" + "".join(f"1,n{n}\n" for n in range(200))
    write(folder / "a", text[:-3])
    if not together:
        store.ingest(folder, columns="v")
    write(folder / "b", text)
    store.ingest(folder, columns="v")
    assert store.ingest(folder) == []
    assert counted(store) == sorted([f"v=n{n}"] for n in range(200))


def test_a_mended_copy_is_not_committed_before_the_file_that_it_repeats(folder, store, killed):
    store.ingest(write(folder / "b", export("rows", 2)), columns="k")
    write(folder / "a", export("rows", 9)), write(folder / "b", export("rows", 9))
    killed(store, folder)
    store.ingest(folder)
    assert counted(store) == baskets("rows", 9)


def test_a_repeat_on_purpose_is_not_withdrawn(folder, store):
    path = write(folder / "a", export("lines", 5))
    store.ingest(path), store.ingest(path, again=True)
    for size in (2, 6):
        store.ingest(write(path, export("lines", size)))
    assert counted(store) == sorted(baskets("lines", 5) + baskets("lines", 6))


def test_an_unloaded_file_stays_out_until_again_which_doubles_nothing(folder, db, store, caplog):
    path = write(folder / "a", export("lines", 3))
    write(folder / "b", export("lines", 12, 10))
    store.ingest(folder), store.unload(path)
    assert store.ingest(folder) == []
    assert f"stays out until you run `miner ingest {db} {path} --again`" in caplog.text
    assert rows_read(store, write(path, export("lines", 5))) == 2
    store.ingest(folder, again=True)
    assert store.ingest(folder) == []
    assert counted(store) == sorted(baskets("lines", 5) + baskets("lines", 12, 10))


def test_a_follower_reads_only_what_is_added_to_an_unloaded_file(folder, store):
    path = write(folder / "a", "a\n")
    follow_briefly(store, folder), store.unload(path), append(path, "b\n")
    follow_briefly(store, folder), follow_briefly(store, folder)
    assert kept(store) == [["b"]]


def test_an_unloaded_load_does_not_set_the_stores_shape(folder, store):
    store.unload(*store.ingest(write(folder / "a", "a,b\n")))
    store.ingest(write(folder / "b", "c d\n"))
    assert kept(store) == [["c", "d"]]


@pytest.mark.parametrize("changed", ["a", "b"])
@pytest.mark.parametrize("shape", ["lines", "rows"])
def test_the_advice_for_a_changed_unfinished_load_works(folder, store, killed, shape, changed):
    other = folder / "ab".replace(changed, "")
    write(folder / changed, export(shape, 50))
    if shape == "rows":  # tables are loaded together
        write(other, export(shape, 90, 50))
    killed(store, folder, **SHAPES[shape][0])
    write(folder / changed, export(shape, 50, 1)), write(other, export(shape, 90, 50))
    with pytest.raises(InputError, match="miner unload") as refusal:
        store.ingest(folder)
    store.unload(*map(int, shlex.split(str(refusal.value).split("`")[1])[3:]))
    store.ingest(folder)
    assert counted(store) == baskets(shape, 90, 1)


def corrected(store, path, first):
    """Loads an export, and then without --replace one in which a basket has jam for milk."""
    text = export("long", first + 9, first)
    store.ingest(write(path, text), **ROLES)
    store.ingest(write(path, text.replace("milk", "jam", 1)))


def test_replace_reads_again_what_was_merged(folder, db, store, caplog):
    corrected(store, folder / "a", 10), corrected(store, folder / "b", 20)
    store.ingest(folder, replace=True)
    assert (by_id(store)["10"], by_id(store)["20"]) == (["jam", "milk", "n10"], ["jam", "n20"])
    assert f"run `miner ingest {db} {folder / 'a'} --replace`" in caplog.text
    assert store.ingest(folder, replace=True) == []
    assert [rows_read(store, folder / "a", replace=True) for _ in range(2)] == [18, 0]
    assert store.ingest(folder) == [] and by_id(store)["10"] == ["jam", "n10"]


def test_replace_leaves_a_merged_file_alone_beside_a_new_one(folder, store):
    corrected(store, folder / "a", 10)
    write(folder / "b", export("long", 1))
    assert [rows_read(store, folder, replace=True) for _ in range(2)] == [2, 0]


def test_positions_of_the_last_release_go_on(folder, db):
    """They do not say which load they go on from, nor whether they repeat one on purpose."""
    path = folder / "a"
    with miner.open(db, keep="all") as store:
        store.ingest(write(path, export("lines", 3))), store.ingest(path, again=True)
        store.ingest(write(path, export("lines", 5)))
    with duckdb.connect(db) as client:
        older = '{"after": null, "repeats": null, "form": {"guessed": null}}'
        client.execute("update _loads set position = json_merge_patch(position, ?)", [older])
    with miner.open(db) as store:
        assert store.ingest(path) == [] and loads_of(path, loads_in(store)) == [1, 2, 3]
        for size in (2, 6):
            store.ingest(write(path, export("lines", size)))
        assert counted(store) == sorted(baskets("lines", 3) + baskets("lines", 6))


def test_the_loads_of_a_path(folder, store):
    path = folder / "a"
    for text in ("old\n", export("lines", 3), export("lines", 5)):
        store.ingest(write(path, text))
    store.ingest(write(folder / "twin", export("lines", 5)), again=True)
    store.ingest(write(folder / "other", "x\n"))
    loads = loads_in(store)
    assert loads_of(path, loads) == [2, 3, 4]
    renamed = path.rename(folder / "renamed")
    assert loads_of(path, loads) == loads_of(renamed, loads) == [2, 3, 4]
    assert loads_of(write(path, "new\n"), loads) == [2, 3, 4]
    assert loads_of(folder / "never", loads) == []
    store.unload(4)
    assert loads_of(path, loads_in(store)) == [2, 3]


def test_the_file_of_a_load(folder, store):
    path = write(folder / os.fsdecode(b"caf\xe9"), b"th\xe9\n")
    (load,) = store.ingest(path, encoding="cp1252")
    append(path, "more\n")
    assert unchanged_file(load, "cp1252") == path
    write(path, "other\n")
    assert unchanged_file(load, "cp1252") is None
    path.unlink()
    assert unchanged_file(load, "cp1252") is None
