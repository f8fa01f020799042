"""What is read of a folder, and what is said of the rest."""

import os

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from exports import kept, read, write
from followers import Polled, append, follow_briefly

import miner
from miner import InputError
from miner.formats.context import Context
from miner.options.input import Inputs
from miner.sources.files import paths


@pytest.fixture
def folder(tmp_path, caplog):
    caplog.set_level("INFO")
    (tmp_path / "in").mkdir()
    return tmp_path / "in"


def listed(*sources, store=None):
    """The names of the files to read, and by name why each other is not."""
    context = Context(Inputs(), store=store)
    files = paths.listed(sources, context).files
    return [p.name for p in files], {os.path.basename(s): why for s, why in context.passed_over}


def test_data_is_read_and_the_rest_is_named_in_one_note(folder, caplog):
    data = ["0.part", "_2024.csv", "license_sales.csv", "readme_counts.csv"]
    rest = [".hidden", "LICENSE", "README.txt", "_SUCCESS", "a.csv.part", "b.bak", "c.md"]
    for name in data + rest:
        write(folder / name, "a\n")
    names, causes = listed(folder)
    assert sorted(names) == data and list(causes) == rest
    (note,) = caplog.messages
    assert "Passed over 7:" in note and "LICENSE (a note)" in note and "and 2 more" in note


def test_links_are_followed_without_looping(folder, tmp_path):
    (real := tmp_path / "real").mkdir()
    write(real / "a", "a\n")
    links = {"dir": real, "file": write(tmp_path / "b", "b\n"), "up": folder, "lost": "nowhere"}
    for name, target in links.items():
        (folder / name).symlink_to(target)
    (real / "back").symlink_to(folder)
    assert listed(folder) == (["a", "file"], {"lost": "a broken link"})


def test_an_unreadable_subfolder_is_a_warning(folder, monkeypatch, caplog):
    def scandir(path, scan=os.scandir):
        if os.path.basename(path) == "locked":
            raise PermissionError(13, "Permission denied")
        return scan(path)

    (folder / "locked").mkdir()
    write(folder / "a", "a\n")
    monkeypatch.setattr(os, "scandir", scandir)
    assert listed(folder) == (["a"], {"locked": "unreadable: Permission denied"})
    assert [record.levelname for record in caplog.records] == ["WARNING"]


def test_no_file_at_all_is_said(folder, caplog):
    assert listed(folder) == ([], {"in": "no file to read"}) and "no file to read" in caplog.text


def test_a_follower_names_each_once(folder, caplog):
    write(folder / "a.bak", "x\n"), write(folder / "a", "a\n")
    polled = Polled(folder)
    polled.poll(), write(folder / "b.bak", "x\n"), polled.poll(), polled.poll()
    assert [os.path.basename(s) for s, _ in polled.context.passed_over] == ["a.bak", "b.bak"]
    assert len(caplog.messages) == 2


@pytest.mark.parametrize(
    ("log", "kind"), [("_delta_log/0.json", "Delta Lake"), ("metadata/v1.metadata.json", "Iceberg")]
)
@pytest.mark.parametrize("source", ["", "sales", "sales/data", "sales/*/*.csv"])
def test_a_managed_table_is_refused_by_name(folder, log, kind, source):
    for name in (log, "data/a.csv"):
        (folder / "sales" / name).parent.mkdir(parents=True)
        write(folder / "sales" / name, "a\n")
    with pytest.raises(InputError, match=f"sales is an? {kind} table"):
        read(folder / source)


@pytest.mark.parametrize("source", ["", "**/*"])
def test_the_stores_own_files_are_never_input(folder, source):
    for name in ("shop", "shop.wal", "shop.lock", "shop.copy.lock", "shop.csv", "shops"):
        write(folder / name, "a\n")
    names, causes = listed(folder / source, store=folder / "shop")
    assert names == ["shop.csv", "shops"] and not causes
    with pytest.raises(InputError, match="store's own files"):
        listed(folder / "shop.lock", store=folder / "shop")


@pytest.mark.parametrize("source", ["", "**/*"])
def test_nor_is_what_it_spills(folder, source):
    (folder / "shop.tmp").mkdir()
    write(folder / "shop.tmp" / "block", "a\n"), write(folder / "a", "a\n")
    assert listed(folder / source, store=folder / "shop") == (["a"], {})


@pytest.mark.parametrize("follows", [False, True])
def test_a_name_that_is_not_utf8_is_loaded_and_known_again(folder, db, follows):
    path = write(folder / os.fsdecode(b"caf\xe9.csv"), "a,b\n")
    write(folder / os.fsdecode(b"caf\xe9.bak"), "x\n")
    for line in ("c\n", "d\n"):
        with miner.open(db) as store:
            append(path, line)
            follow_briefly(store, folder) if follows else store.ingest(folder)
    with miner.open(db) as store:
        assert kept(store) == [["a", "b"], ["c"], ["d"]]
        assert {row["source"] for row in store.sql("from loads")} == {f"{folder}/caf\\xe9.csv"}


def test_so_is_a_parquet_files(folder):
    pq.write_table(pa.table({"k": ["x"]}), folder / "a")
    (folder / "a").rename(folder / os.fsdecode(b"caf\xe9.parquet"))
    assert read(folder, columns="k") == [["k=x"]]
