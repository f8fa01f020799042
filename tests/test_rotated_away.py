"""Logs that were rotated while no follower ran, to other places and names."""

import gzip
import lzma
import os
import shutil
from itertools import count

import pytest
from exports import read, write
from followers import Polled, append

from miner import InputError

NAMES = [
    "old/app.log.{}",
    "../archive/app.log.{}.gz",
    "app.{}.log",
    "old/app.{}.log.gz",
    "app.log.{}.xz",
]


@pytest.fixture
def log(tmp_path):
    for name in ("logs/old", "archive"):
        (tmp_path / name).mkdir(parents=True)
    return write(tmp_path / "logs" / "app.log", "")


def rotate(log, name, *, copies=False):
    free = next(number for number in count(1) if not (log.parent / name.format(number)).exists())
    for number in range(free, 1, -1):
        (log.parent / name.format(number - 1)).rename(log.parent / name.format(number))
    target = log.parent / name.format(1)
    pack = {".gz": gzip.compress, ".xz": lzma.compress}.get(target.suffix)
    if pack or copies:
        shutil.copystat(log, write(target, (pack or bytes)(log.read_bytes())))
    if not copies:
        log.unlink() if pack else log.rename(target)
    write(log, "")


@pytest.mark.parametrize("copies", [False, True])
@pytest.mark.parametrize("name", NAMES)
def test_the_rest_is_found_and_history_is_left_alone(log, name, copies):
    append(log, "history\n")
    os.utime(log, (1e9, 1e9))
    rotate(log, name)
    polled = Polled(log)
    for first, rest, between in ("abc", "def"):
        append(log, f"{first}\n")
        polled.poll()
        polled.follower.close()
        for line in (rest, between):
            append(log, f"{line}\n")
            rotate(log, name, copies=copies)
        polled.start()
        polled.poll()
    assert polled.lines == list("abcdef") and not polled.context.passed_over


@pytest.mark.parametrize("name", ["old/app.log.{}.gz", "app.{}.log"])
def test_a_followed_folder_reads_them_once(log, name):
    polled = Polled(log.parent)
    for line in "ab":
        append(log, f"{line}\n"), polled.poll(), append(log, f"{line}2\n")
        polled.follower.close()
        rotate(log, name)
        polled.start()
        polled.poll()
    assert polled.lines == ["a", "a2", "b", "b2"]


def test_a_running_follower_finds_a_copy_in_another_folder(log):
    polled = Polled(log)
    append(log, "a\n"), polled.poll(), append(log, "b\n")
    rotate(log, NAMES[0], copies=True)
    append(log, "c\n")
    assert polled.poll() == ["b", "c"]


def test_a_file_that_vanished_is_reported_once_and_no_stranger_is_read(log, caplog):
    polled = Polled(log)
    append(log, "a\n"), polled.poll()
    write(log.with_name("app.1.log"), "stranger\n")
    write(log.parent / "old" / "app.log", "a\n"), write(log.parent / "old" / "app.log.1", "a\nx\n")
    write(log.with_name("next"), "b\n").rename(log)
    for expected in ([str(log)], []):
        polled.start()
        polled.poll(), polled.poll()
        assert [source for source, _ in polled.context.passed_over] == expected
    assert polled.lines == ["a", "b"] and caplog.text.count("unknown rest") == 1


@pytest.mark.parametrize("change", [os.unlink, lambda path: write(path, "")])
def test_a_file_that_was_seen_to_go_is_not_reported(log, change):
    polled = Polled(log)
    append(log, "a\n"), polled.poll(), change(log), polled.poll()
    append(log, "b\n"), polled.poll(), polled.start(), polled.poll()
    assert polled.lines == ["a", "b"] and not polled.context.passed_over


def test_xz_is_read_like_any_compression(tmp_path):
    packed = lzma.compress(b"a b\nc\n")
    assert read(write(tmp_path / "a", packed)) == [["a", "b"], ["c"]]
    with pytest.raises(InputError, match="cannot read"):
        read(write(tmp_path / "cut", packed[:-20]))
