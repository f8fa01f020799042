"""Files that are caught half copied, unloaded or merged, and positions from the last release."""

import os
import random
import shlex
from collections import Counter

import pytest
from exports import ROLES, by_id, kept, write
from followers import Polled, append, follow_briefly

import miner
from miner import InputError, sources
from miner.core.load import Load
from miner.formats.context import Context
from miner.options.input import Inputs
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


class Loads:
    """Loads files as a command does, with a list of loads in place of a store."""

    def __init__(self, **options):
        self.options, self.loads, self.made = options, [], []

    def ingest(self, *paths, deliveries=None, **context):
        """Returns how many baskets were read. It is killed after that many `deliveries`."""
        loads, count = [Load(**vars(load)) for load in self.loads], 0
        made = sources.deliveries(paths, Context(Inputs.parse(self.options), loads, **context))
        command = None
        for number, delivery in enumerate(made, 1):
            command, count = command or delivery.advances[0].load, count + len(delivery.batch)
            self.commit(delivery, command)
            if number == deliveries:
                break
        return count

    def commit(self, delivery, command):
        gone = {load for advance in delivery.advances for load in advance.withdraws}
        loads = {load.id: load for load in self.loads if load.id not in gone}
        self.made = [one for one in self.made if one[0] not in gone]
        for advance in delivery.advances:
            new = Load(advance.load, advance.source, origin=advance.origin, command=command)
            loads.setdefault(advance.load, new).apply(advance, 0, Counter())
        self.loads, batch = sorted(loads.values(), key=lambda load: load.id), delivery.batch
        owners = [advance.load] * len(batch) if batch.loads is None else batch.loads
        for owner, basket in zip(owners, batch.baskets.to_lists(), strict=True):
            self.made.append((owner, sorted(batch.names[item] for item in basket)))

    def unload(self, *ids):
        self.made = [one for one in self.made if one[0] not in ids]
        for load in self.loads:
            if load.id in ids:
                load.unloaded = load.finished = True

    @property
    def baskets(self):
        return sorted(basket for _, basket in self.made)


@pytest.mark.parametrize("follows", [False, True])
@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("seed", SEEDS[:2])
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
            except miner.BadRowError:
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
def test_what_was_misread_for_want_of_the_rest_is_read_again(folder, text, cut, expected):
    loads = Loads(skip_bad_rows=True)
    loads.ingest(write(folder / "a", text[:cut]))
    loads.ingest(write(folder / "a", text))
    assert loads.baskets == sorted(map(sorted, expected))


def test_a_shape_that_was_named_is_not_told_anew(folder):
    loads = Loads(separator="space")
    loads.ingest(write(folder / "a", "a b\n"))
    loads.options = {}
    loads.ingest(write(folder / "a", "a b\n1,5 c\n"))
    assert loads.baskets == [["1,5", "c"], ["a", "b"]]


@pytest.mark.parametrize("together", [False, True])
def test_a_cut_copy_may_stay_beside_the_whole_file(folder, together):
    loads, text = Loads(columns="v"), "k,v\n" + "".join(f"1,n{n}\n" for n in range(200))
    write(folder / "a", text[:-3])
    if not together:
        loads.ingest(folder)
    write(folder / "b", text)
    loads.ingest(folder)
    assert loads.ingest(folder) == 0 and loads.baskets == sorted([f"v=n{n}"] for n in range(200))


def test_a_mended_copy_is_not_committed_before_the_file_that_it_repeats(folder):
    loads, text = Loads(columns="k"), export("rows", 9)
    loads.ingest(write(folder / "b", export("rows", 2)))
    write(folder / "a", text), write(folder / "b", text)
    loads.ingest(folder, deliveries=1)
    loads.ingest(folder)
    assert loads.baskets == baskets("rows", 9)


def test_a_repeat_on_purpose_is_not_withdrawn(folder):
    loads, path = Loads(), write(folder / "a", export("lines", 5))
    loads.ingest(path), loads.ingest(path, again=True)
    loads.ingest(write(path, export("lines", 2)))
    loads.ingest(write(path, export("lines", 6)))
    assert loads.baskets == sorted(baskets("lines", 5) + baskets("lines", 6))


def test_an_unloaded_file_stays_out_until_again_which_doubles_nothing(folder, caplog):
    loads, path = Loads(), write(folder / "a", export("lines", 3))
    write(folder / "b", export("lines", 12, 10))
    loads.ingest(folder), loads.unload(1)
    assert loads.ingest(folder) == 0
    assert f"was unloaded, and stays out until you run `miner ingest DB {path} --again`" in (
        caplog.text
    )
    assert loads.ingest(write(path, export("lines", 5))) == 2
    loads.ingest(folder, again=True)
    assert loads.ingest(folder) == 0
    assert loads.baskets == sorted(baskets("lines", 5) + baskets("lines", 12, 10))


def test_an_unloaded_load_does_not_set_the_stores_shape(folder):
    loads = Loads()
    loads.ingest(write(folder / "a", "a,b\n")), loads.unload(1)
    loads.ingest(write(folder / "b", "c d\n"))
    assert loads.baskets == [["c", "d"]]


@pytest.mark.parametrize("shape", ["lines", "rows"])
def test_the_advice_for_a_changed_unfinished_load_works(folder, monkeypatch, shape):
    monkeypatch.setattr(streams, "CHUNK_BYTES", (60, 60))
    monkeypatch.setattr(scratch, "_FETCH_PARTS", 7)
    monkeypatch.setattr(scratch, "_BATCH_PARTS", 20)
    loads = Loads(**SHAPES[shape][0])
    write(folder / "a", export(shape, 50)), write(folder / "b", export(shape, 90, 50))
    loads.ingest(folder, deliveries=1)
    write(folder / "a", export(shape, 50, 1))
    with pytest.raises(InputError, match="miner unload DB") as refusal:
        loads.ingest(folder)
    loads.unload(*map(int, shlex.split(str(refusal.value).split("`")[1])[3:]))
    loads.ingest(folder)
    assert loads.baskets == baskets(shape, 90, 1)


def test_replace_reads_again_what_was_merged(folder, caplog):
    loads = Loads(**ROLES)
    for name, size in (("a", 2), ("b", 3)):
        loads.ingest(write(folder / name, export("long", 10 * size + size, 10 * size)))
        loads.loads[-1].merged = True
    assert loads.ingest(folder, replace=True) == 3
    assert f"run `miner ingest DB {folder / 'a'} --replace`" in caplog.text
    assert loads.ingest(folder, replace=True) == 0
    assert [loads.ingest(folder / "a", replace=True) for _ in range(2)] == [2, 0]
    assert loads.ingest(folder) == 0 and len(loads.loads) == 4


def test_replace_leaves_a_merged_file_alone_beside_a_new_one(folder):
    loads = Loads(**ROLES)
    loads.ingest(write(folder / "a", export("long", 5)))
    loads.loads[-1].merged = True
    write(folder / "b", export("long", 11, 10))
    assert loads.ingest(folder, replace=True) == 1


def test_replace_corrects_a_store_after_a_merge(folder, store):
    store.ingest(write(folder / "a", "Receipt,Code\n1,tea\n1,rye\n2,x\n3,x\n4,x\n"), **ROLES)
    store.ingest(write(folder / "a", "Receipt,Code\n1,tea\n1,jam\n2,x\n3,x\n4,x\n"))
    store.ingest(folder, replace=True)
    assert by_id(store)["1"] == ["jam", "tea"] and store.ingest(folder, replace=True) == []


def test_positions_of_the_last_release_go_on(folder):
    """They do not say which load they go on from, nor whether they repeat one on purpose."""
    loads, path = Loads(), folder / "a"
    loads.ingest(write(path, export("lines", 3))), loads.ingest(path, again=True)
    loads.ingest(write(path, export("lines", 5)))
    for load in loads.loads:
        load.position = {key: load.position[key] for key in ("bytes", "digest", "lines", "baskets")}
        load.position |= {"form": {"format": "lines", "separator": ","}, "stamp": None}
    assert loads.ingest(path) == 0 and loads_of(path, loads.loads) == [1, 2, 3]
    loads.ingest(write(path, export("lines", 2))), loads.ingest(write(path, export("lines", 6)))
    assert loads.baskets == sorted(baskets("lines", 3) + baskets("lines", 6))


def test_the_loads_of_a_path(folder):
    loads, path = Loads(), folder / "a"
    for text in ("old\n", export("lines", 3), export("lines", 5)):
        loads.ingest(write(path, text))
    loads.ingest(write(folder / "twin", export("lines", 5)), again=True)
    loads.ingest(write(folder / "other", "x\n"))
    assert loads_of(path, loads.loads) == [2, 3, 4]
    renamed = path.rename(folder / "renamed")
    assert loads_of(path, loads.loads) == loads_of(renamed, loads.loads) == [2, 3, 4]
    assert loads_of(write(path, "new\n"), loads.loads) == [2, 3, 4]
    assert loads_of(folder / "never", loads.loads) == []
    loads.unload(4)
    assert loads_of(path, loads.loads) == [2, 3]


def test_the_file_of_a_load(folder):
    loads = Loads(encoding="cp1252")
    loads.ingest(path := write(folder / os.fsdecode(b"caf\xe9"), b"th\xe9\n"))
    (load,) = loads.loads
    append(path, "more\n")
    assert unchanged_file(load, "cp1252") == path
    assert write(path, "other\n") and unchanged_file(load, "cp1252") is None
    path.unlink()
    assert unchanged_file(load, "cp1252") is None
