"""Following files: half-written lines, rotation, truncation, restarts and signals."""

import gzip
import os
import shutil
import signal
import tempfile
from collections import Counter
from pathlib import Path

import pytest
from followers import Polled, append, follow_briefly, pack, shift
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, precondition, rule
from processes import eventually, finish, following, running, stored_baskets, transactions
from streams import answer

import miner
from miner.sources.files import follow


@pytest.fixture
def log(tmp_path):
    (path := tmp_path / "logs" / "app.log").parent.mkdir()
    path.touch()
    return path


class Rotations(RuleBasedStateMachine):
    """Whatever happens to a log, each line is read once."""

    source = "app.log"

    def __init__(self):
        super().__init__()
        self.folder = tempfile.TemporaryDirectory()
        self.log = Path(self.folder.name, "app.log")
        self.log.touch()
        self.polled = Polled(Path(self.folder.name, self.source))
        self.polled.poll()
        self.written, self.rest = [], ""

    def next_line(self):
        self.written.append(f"a|n{len(self.written)}")
        return self.written[-1].replace("|", " ") + "\n"

    @rule(count=st.sampled_from([1, 1, 3, 700]))
    def append(self, count):
        append(self.log, self.rest + "".join(self.next_line() for _ in range(count)))
        self.rest = ""

    @precondition(lambda self: not self.rest)
    @rule(cut=st.integers(1, 4))
    def write_part(self, cut):
        line = self.next_line()
        append(self.log, line[:cut])
        self.rest = line[cut:]

    @rule(looks=st.booleans())
    def rotate(self, looks):
        self.log.rename(rotated := shift(self.log))
        if looks:
            self.polled.poll()
        self.log.touch()
        append(rotated, self.rest)  # the writer ends its line before it turns to the new file
        self.rest = ""

    @precondition(lambda self: not self.rest)
    @rule(looks=st.booleans())
    def copy_and_truncate(self, looks):
        shutil.copyfile(self.log, shift(self.log))
        if looks:
            self.polled.poll()
        self.log.write_bytes(b"")

    @rule()
    def compress(self):
        for path in self.log.parent.glob("app.log.*[0-9]"):
            pack(path)

    @rule()
    def restart(self):
        self.polled.start()

    @rule()
    def poll(self):
        self.polled.poll()
        whole = self.written[: len(self.written) - bool(self.rest)]
        assert Counter(self.polled.lines) == Counter(whole)

    def teardown(self):
        self.poll()
        self.polled.follower.close()
        self.folder.cleanup()


class RotationsInAFolder(Rotations):
    source = "."


class RotationsUnderAGlob(Rotations):
    source = "*.log"


QUICK = settings(
    max_examples=int(os.environ.get("MINER_TEST_SEEDS", 30)),
    stateful_step_count=25,
    deadline=None,
    derandomize=True,
    database=None,
)
TestRotations = Rotations.TestCase
TestRotationsInAFolder = RotationsInAFolder.TestCase
TestRotationsUnderAGlob = RotationsUnderAGlob.TestCase
TestRotations.settings = TestRotationsInAFolder.settings = TestRotationsUnderAGlob.settings = QUICK


@pytest.mark.parametrize("restarts", [False, True])
def test_the_old_file_is_drained_first_even_if_the_new_one_begins_alike(log, restarts):
    polled = Polled(log)
    append(log, "a b\n")
    assert polled.poll() == ["a|b"]
    append(log, "old\n")
    log.rename(log.with_name("app-old.log"))
    append(log, "a b\nnew\n")
    if restarts:
        polled.start()
    assert polled.poll() == ["old", "a|b", "new"]


def test_files_rotated_before_the_first_follow_are_left_alone(log):
    append(log.with_name("app.log.1"), "history\n")
    append(log, "a\n")
    polled = Polled(log)
    assert polled.poll() == ["a"]
    log.rename(shift(log))
    append(log, "b\n")
    polled.start()
    assert polled.poll() == ["b"]


def test_a_rotated_files_last_line_needs_no_line_end(log, monkeypatch):
    polled = Polled(log)
    append(log, "a\nb")
    monkeypatch.setattr(follow, "_GRACE", 0)
    assert polled.poll() == ["a"]
    log.rename(shift(log))
    assert polled.poll() == ["b"]
    polled.start()
    assert polled.poll() == []


def test_truncation_is_noticed_though_the_file_has_regrown(log):
    polled = Polled(log)
    append(log, "a\nb\nhal")
    assert polled.poll() == ["a", "b"]
    log.write_text("a\nc\nd\ne\nf\n")
    assert polled.poll() == list("acdef")
    polled.start()
    assert polled.poll() == []


def test_lines_read_between_a_copy_and_its_truncation_count_once(log):
    polled = Polled(log)
    append(log, "".join(f"n{number}\n" for number in range(2000)))
    polled.poll()
    shutil.copyfile(log, shift(log))
    append(log, "late\n")
    assert polled.poll() == ["late"]
    log.write_text("next\n")
    assert polled.poll() == ["next"]


def test_a_file_replaced_by_a_longer_version_goes_on(log):
    polled = Polled(log)
    append(log, "a\nbre")
    assert polled.poll() == ["a"]
    log.with_name("next").write_text("a\nbread\n")
    log.with_name("next").rename(log)
    assert polled.poll() == ["bread"]


def test_a_file_edited_where_it_was_read_is_refused_until_again(log):
    polled, text = Polled(log), "".join(f"n{number}\n" for number in range(2000))
    append(log, text)
    polled.poll()
    log.write_text(text.replace("n1999", "other"))
    polled.start()
    with pytest.raises(miner.InputError, match="miner unload DB 1"):
        polled.poll()
    polled.start(again=True)
    assert len(polled.poll()) == 2000
    polled.start()
    assert polled.poll() == []


def test_a_folder_gains_files_beyond_those_that_stay_open(log, monkeypatch):
    monkeypatch.setattr(follow, "_MOST_OPEN", 2)
    polled, names = Polled(log.parent), [f"day{number}.dat" for number in (1, 2, 10)]
    for line in ("same\n", "more\n"):
        for name in names:
            append(log.with_name(name), line)
        assert polled.poll() == [line.strip()] * 3


def test_a_compressed_file_is_read_once_it_is_whole(log, monkeypatch):
    monkeypatch.setattr(follow, "_UPLOAD", (0, 1000))
    polled, packed = Polled(log.parent), gzip.compress(b"a\nb\n")
    append(log.with_name("day.dat.gz"), packed[:-10])
    assert polled.poll() == []
    append(log.with_name("day.dat.gz"), packed[-10:])
    assert polled.poll() == ["a", "b"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_bytes_may_come_one_at_a_time(log, encoding):
    polled = Polled(log, encoding=encoding.removesuffix("-sig"))
    for index, byte in enumerate("café,thé\r\nlait\r\nthé,pain\r\n".encode(encoding)):
        append(log, bytes([byte]))
        polled.poll()
        if index % 8 == 7:
            polled.start()
    assert polled.lines == ["café|thé", "lait", "pain|thé"]


def test_a_separator_is_not_guessed_wrong_in_silence(log):
    polled = Polled(log)
    append(log, "milk\n"), polled.poll(), append(log, "whole milk,tea\n"), polled.poll()
    log.rename(shift(log))
    append(log, "whole milk\n"), polled.poll(), append(log, "tea,jam\n"), polled.poll()
    assert polled.lines == ["milk", "tea|whole milk", "whole milk", "jam|tea"]
    polled = Polled(other := log.with_name("other.log"))
    append(other, "whole milk\n"), polled.poll(), append(other, "whole milk,tea\n")
    polled.poll()
    assert polled.lines == ["whole milk", "tea|whole milk"]


def test_loading_and_following_take_turns_on_one_file(db, log):
    with miner.open(db) as store:
        for text, follows in [("a\nbre", 0), ("ad\nc\nd", 1), ("e\n", 0), ("f\n", 1), ("", 0)]:
            append(log, text)
            follow_briefly(store, log) if follows else store.ingest(log)
        assert stored_baskets(store) == [["a"], ["bread"], ["c"], ["de"], ["f"]]


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_quiet_log_is_committed_and_a_signal_commits_and_exits(db, log, number):
    with running("ingest", db, log, "--follow") as process:
        append(log, "a b\n")
        eventually(lambda: transactions(db) == 1)
        append(log, "a\nhalf")
        process.send_signal(number)
        ran = finish(process)
    assert ran.code == 0 and "Committed 2 baskets" in ran.err
    assert transactions(db) == 2 and not db.with_name(f"{db.name}.wal").exists()


def test_json_lines_are_followed_into_a_time_window(db, log):
    def event(hour, level):
        return f'{{"ts": "2024-03-01T{hour:02}:00:00Z", "level": "{level}"}}\n'

    miner.open(db, window="3h").close()
    with following(db, log, columns="level", time="ts") as load:
        for hour in range(0, 8, 2):
            append(log, event(hour, "info") + event(hour, "warn")[:20])
            eventually(lambda: transactions(db) == hour + 1 or load.done())  # noqa: B023
            append(log, event(hour, "warn")[20:])
            log.rename(shift(log))
    with miner.open(db, read_only=True) as reader:
        assert answer(reader) == {("level=info",): 2, ("level=warn",): 2}


def test_a_long_tables_basket_may_arrive_row_by_row(db, log):
    rows = ["Receipt,Product\n", "1,tea\n", "1,jam\n2,t", "ea\n", '2,"a\n', 'b"\n3,jam\n']
    with miner.open(db) as store:
        for row in rows:
            append(log, row)
            follow_briefly(store, log, basket="Receipt", item="Product")
        assert stored_baskets(store) == [["jam", "tea"], ["a\nb", "tea"], ["jam"]]


def test_a_table_whose_sorted_load_was_cut_short_is_not_taken_for_read(log):
    polled = Polled(log, basket="Receipt", item="Product")
    append(log, "Receipt,Product\n1,tea\n2,jam\n")
    polled.poll()
    polled.loads[-1].position["stage"] = {"first": 1}
    polled.start()
    with pytest.raises(miner.InputError, match="without --follow"):
        polled.poll()
