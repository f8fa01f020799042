"""The papers' algorithms as printed, a transaction at a time. Standard library only."""

from fractions import Fraction
from math import floor

from oracle import subsets


class Published:
    """Every subset of every transaction gets a record, a list that starts with `t_s` and `f`."""

    def __init__(self, window, min_support, error, block, max_size=None):
        self.w, self.m, self.max_size = window, block, max_size
        self.s, self.error = Fraction(str(min_support)), Fraction(str(error))
        self.t, self.records = 0, {}

    @property
    def first(self):
        return self.t - self.w + 1

    def add(self, basket):
        self.t += 1
        for itemset in subsets(basket, self.max_size):
            self.append(itemset)
        self.records = {p: record for p, record in self.records.items() if self.lives(record)}
        if self.t % self.m == 0:
            self.records = {p: self.records[p] for p in self.answer(self.error)}

    def estimate(self, t_s, f):
        if t_s > self.first:
            compensation = floor(((t_s - 1) // self.m * self.m - self.first) * self.error)
            return Fraction(f + max(compensation, 0), self.w)
        return Fraction(f, self.t - t_s + 1)

    def answer(self, bar=None):
        estimates = {p: self.estimate(*record[:2]) for p, record in self.records.items()}
        return {p: estimate for p, estimate in estimates.items() if estimate >= (bar or self.s)}


class Ats(Published):
    def append(self, itemset):
        t_s, f, total = self.records.get(itemset, (self.t, 0, 0))
        self.records[itemset] = [t_s, f + 1, total + self.t]

    def lives(self, record):
        t_s, f, total = record
        return not (t_s < self.first and Fraction(total, f) < t_s + Fraction(self.first - t_s, 2))


class Fcp(Published):
    def append(self, itemset):
        t_s, f, t_e, c_d, queue = self.records.get(itemset, (self.t, 0, self.t, 0, []))
        if self.t - t_e > 1 / self.s:
            queue, c_d = [*queue, (self.t, f - c_d)], f
        self.records[itemset] = [t_s, f + 1, self.t, c_d, queue]

    def lives(self, record):
        t_s, f, t_e, c_d, queue = record
        gap = floor(1 / self.s)
        while queue and t_s < self.first:
            ct, ac = queue[0]
            latest = min(ct - gap, t_s + (ac - 1) * gap + 1) - 1
            if not (ct <= self.first or ac == 1 or latest < self.first):
                break
            t_s, f, c_d, queue = ct, f - ac, c_d - ac, queue[1:]
        record[:] = t_s, f, t_e, c_d, queue
        return t_e >= self.first


def summary(holds):
    """The borders `(p, x, y)` by the second paper's `Update`, from a truth value a transaction."""
    borders = []
    for t, held in enumerate(holds, 1):
        if held:
            new = [] if borders and borders[-1][1] == borders[-1][2] else [(t, 1, 1)]
            borders = [(p, x + 1, y + 1) for p, x, y in borders] + new
        else:
            old, borders, high = borders, [], 0
            for p, x, y in old:
                if Fraction(x, y + 1) > high:
                    borders.append((p, x, y + 1))
                    high = Fraction(x, y + 1)
    return borders


def best_window(holds, shortest=1):
    """The count, length and start of the longest window of the highest frequency."""
    best, x = None, 0
    for y, held in enumerate(reversed(holds), 1):
        x += held
        if y >= shortest and (best is None or x * best[1] >= best[0] * y):
            best = x, y, len(holds) - y + 1
    return best
