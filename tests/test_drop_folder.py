"""A folder that cron loads, against a model that takes nothing from the store.

Its files are half copied, sent again, overlapping, late, misdated, corrected and unloaded. A load
either gives the model's answer, or is refused and changes nothing; its advice is then followed.
"""

import os
import random
from datetime import timedelta

import pytest
import shop
from shop import READING, as_text, corrected, day

import miner

SEEDS = range(int(os.environ.get("MINER_TEST_SEEDS", 8)))
DAYS, SUPPORT = 4, 0.3


class Folder:
    def __init__(self, rng, store, path):
        self.rng, self.store, self.path = rng, store, path
        #: By file, its rows and whether they replace; and the newest day, and those that are late.
        self.files, self.today, self.missing, self.names = {}, 0, [], iter(range(1000))
        self.days, self.keeps_all = {}, store.status()["keep"] == "all"
        path.mkdir()

    def rows(self, number):
        return self.days.setdefault(number, day(random.Random(number), number))

    def put(self, rows, path=None):
        path = path or self.path / f"{next(self.names)}.csv"
        path.write_text(as_text(rows))
        return path

    def state(self):
        views = "baskets", "itemset_snapshots", "frequent_itemsets", "loads"
        return [list(self.store.sql(f"from {view} order by all")) for view in views]

    def cron(self, **options):
        """Returns the refusal, if there is one."""
        before = self.state()
        try:
            self.store.ingest(self.path, **READING, **options)
        except miner.InputError as error:
            assert self.state() == before
            return str(error)

    def arrive(self, rows, path=None, replace=False):
        path = self.put(rows, path)
        assert self.cron(replace=replace) is None
        self.files[path] = rows, replace
        return path

    def tonight(self, overlap=0):
        self.today += 1
        numbers = range(max(self.today - overlap, 1), self.today + 1)
        return [
            row for number in numbers if number not in self.missing for row in self.rows(number)
        ]

    def plain(self):
        self.arrive(self.tonight())

    def overlapping(self):
        self.arrive(self.tonight(overlap=self.rng.choice([1, 3])))

    def skipped(self):
        self.today += 1
        self.missing.append(self.today)

    def late(self):
        if self.missing and (number := self.missing.pop()) > self.today - DAYS:
            self.arrive(self.rows(number))

    def half_copied(self):
        rows, path = self.tonight(self.rng.choice([0, 1])), self.put([])
        self.cut_short(path, as_text(rows))
        self.arrive(rows, path)

    def cut_short(self, path, text):
        for cut in sorted(self.rng.sample(range(len(text)), self.rng.choice([1, 2]))):
            path.write_text(text[:cut])
            self.cron()

    def sent_again(self):
        """Under its own name or another, and perhaps caught half way."""
        if self.files:
            path = list(self.files)[-1]
            text, target = path.read_text(), self.rng.choice([path, self.put([])])
            if self.rng.random() < 0.5:
                self.cut_short(target, text)
            target.write_text(text)
            assert self.cron() is None
            if target != path:
                target.unlink()

    def misdated(self):
        rows = self.tonight()
        path = self.put([row._replace(time=row.time + timedelta(days=366)) for row in rows])
        if self.files:
            assert f"{path} has baskets of 2025" in (refusal := self.cron())
            if self.rng.random() < 0.5:  # wrongly trusted, and taken back
                assert "--trust-dates" in refusal and self.cron(trust_dates=True) is None
                self.store.unload(path)
                self.check()
        self.arrive(rows, path)

    def correction(self):
        if self.today and self.today not in self.missing:
            rows = corrected(self.rng, self.rows(self.today))
            if any(rows == known for known, _ in self.files.values()):
                return
            if self.rng.random() < 0.5:
                self.arrive(rows, replace=True)
                return
            path = self.arrive(rows)  # merged at first
            self.check()
            self.store.ingest(path, replace=True)
            self.files[path] = rows, True

    def unloaded(self):
        if self.files:
            path = self.rng.choice(list(self.files)) if self.keeps_all else list(self.files)[-1]
            try:
                self.store.unload(path)
            except miner.ConfirmationError:
                assert not self.keeps_all
                return
            rows, _ = self.files.pop(path)
            assert self.cron() is None
            self.check()
            if self.rng.random() < 0.3:
                self.store.ingest(path, again=True)
                self.files[path] = rows, False
            else:
                path.unlink()

    def check(self):
        truth = shop.answers(shop.baskets_of(self.files.values()), DAYS, SUPPORT)
        found, stale = shop.stored_answers(self.store)
        assert not (stale and self.keeps_all)
        assert max(found, default=None) == max(truth, default=None)
        assert found == {one: rows for one, rows in truth.items() if one not in stale}


@pytest.mark.parametrize("seed", SEEDS)
def test_the_store_equals_the_model(db, tmp_path, seed):
    rng, options = random.Random(seed), {"window": f"{DAYS}d", "snapshot_every": "1d"}
    with miner.open(db, min_support=SUPPORT, keep=(None, "all")[seed % 2], **options) as store:
        folder = Folder(rng, store, tmp_path / "in")
        events = (
            "plain overlapping skipped late half_copied sent_again misdated correction unloaded"
        )
        for event in rng.sample(events.split() * 2, 18):
            getattr(folder, event)()
            folder.check()
