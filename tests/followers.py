"""Followers that a test drives step by step, and what logrotate does to their files."""

import gzip
import shutil
import threading
from unittest import mock

from miner.formats.context import Context
from miner.options.input import Inputs
from miner.sources.files.follow import Follower


class Polled:
    """A follower without a store or a thread, so that a test says when it looks."""

    def __init__(self, *sources, **options):
        self.sources, self.inputs = sources, Inputs.parse(options)
        self.loads, self.made, self.follower, self.bad_rows = [], [], None, []
        self.start()

    def start(self, again=False):
        if self.follower:
            self.follower.close()
        self.context = Context(self.inputs, self.loads, follow=True, again=again)
        self.follower = Follower(self.sources, self.context)

    @property
    def lines(self):
        return [line for _, line in self.made]

    def poll(self):
        """The baskets that are new, each as a line."""
        before = len(self.lines)
        for _ in range(2):  # a truncated file is taken up in the poll after it is noticed
            for delivery in self.follower.poll(relist=True):
                batch, advance = delivery.batch, delivery.advances[0]
                self.made = [one for one in self.made if one[0] not in advance.withdraws]
                self.bad_rows += advance.bad_rows
                if delivery.amends:
                    self.made.pop()
                for index in range(len(batch)):
                    ids = batch.baskets.slice(index, index + 1).flat
                    line = "|".join(sorted(batch.names[item] for item in ids))
                    self.made.append((advance.load, line))
        return self.lines[before:]


def append(path, text):
    with open(path, "ab") as file:
        file.write(text if isinstance(text, bytes) else text.encode())


def shift(log):
    """As logrotate numbers its files. Returns the name that is free."""
    numbered = [(int(p.name.split(".")[2]), p) for p in log.parent.glob(f"{log.name}.*")]
    for number, path in sorted(numbered, reverse=True):
        path.rename(path.with_name(path.name.replace(f".{number}", f".{number + 1}")))
    return log.with_name(f"{log.name}.1")


def pack(path):
    path.with_name(f"{path.name}.gz").write_bytes(gzip.compress(path.read_bytes()))
    shutil.copystat(path, path.with_name(f"{path.name}.gz"))
    path.unlink()


def follow_briefly(store, source, **options):
    """Until the follower has caught up."""
    stop, poll = threading.Event(), Follower.poll
    with mock.patch.object(Follower, "poll", lambda *a, **k: stop.set() or poll(*a, **k)):
        store.ingest(source, follow=True, stop=stop, **options)
