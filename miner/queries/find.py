"""Finds the itemsets for a question: stored where that is enough, else from the kept baskets."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa

from miner.core import arrow
from miner.core.sets import Sets
from miner.options.monitor import Settings
from miner.options.question import Question
from miner.output.rows import Rows
from miner.queries import hints, mining, notes, stored
from miner.queries.answer import Answer
from miner.queries.mining import Baskets
from miner.queries.scope import Scope

Miner = Callable[[Baskets, Question, Settings], Answer]
#: Picks an answer's first rows, and says of how many.
Picker = Callable[[Answer, Question], tuple[pa.Table, int]]


@dataclass(frozen=True)
class Found:
    """An answer for each group of `--by`, or just one."""

    scope: Scope
    answers: Sequence[Answer]
    groups: Sequence[str | None] = (None,)
    #: The baskets of each group; None if the answer is a stored one.
    baskets: Sequence[Baskets] | None = None
    notes: Sequence[str] = ()


def find(scope: Scope, *, mine: Miner = mining.mine, afresh: bool = False) -> Found:
    """With `afresh`, a stored answer serves only where the baskets are not kept."""
    question = scope.question
    if scope.own and not (afresh and scope.span):
        found = Found(scope, [stored.current(scope)])
    elif scope.span is None and (taken := stored.snapshot_taken(scope)):
        note = "From a snapshot."
        if taken.stale:
            note = (
                "From a snapshot that is stale: its baskets have changed, and are no longer kept."
            )
        found = Found(scope, [stored.snapshot(scope, taken)], notes=[note])
    else:
        return _mined(scope, mine)
    if lacks := stored.lacks(scope, found.answers[0]):
        return _mined(scope, mine, lacks)
    answer = stored.narrowed(scope, found.answers[0])
    might_fit = question.with_ or question.max_itemsets or scope.criteria != scope.settings
    if not answer.complete and might_fit and scope.span:
        return _mined(scope, mine)
    return replace(found, answers=[answer])


def _mined(scope: Scope, mine: Miner, what: str = "that") -> Found:
    groups = dict(scope.groups(scope.kept_span(what)))
    answers = [mine(baskets, scope.question, scope.criteria) for baskets in groups.values()]
    return Found(scope, answers, list(groups), list(groups.values()))


def to_rows(found: Found, pick: Picker, noun: str) -> Rows:
    """The picked rows of every group, with notes on what they are worth."""
    scope, question, answers = found.scope, found.scope.question, found.answers
    nothing = Answer.counted(Sets.of(), np.empty(0, np.int64), [], 0, 1)
    picked = [pick(answer, question) for answer in answers or [nothing]]
    table, total = pa.concat_tables(t for t, _ in picked), sum(count for _, count in picked)
    if question.by is not None:
        table = _with_groups(table, found, [len(t) for t, _ in picked])
    said = [
        f"{notes.window(scope)}: {notes.shown(len(table), total, noun).lower()} {_reaching(found)}."
    ]
    said += [*found.notes, *notes.caveats(scope, stored=found.baskets is None)]
    said += [*notes.estimated(answers), *notes.cut(answers, scope.criteria.max_itemsets)]
    if question.by is not None and question.min_count is None:
        said.append(
            f"With --by an itemset needs {scope.criteria.min_count} baskets, or a small group "
            "would make everything frequent; --min-count changes that."
        )
    if len(answers) == 1:
        said += notes.idle_min_count(question, scope.criteria, answers[0].threshold)
    if not total:
        said += _why_empty(found, question)
    return Rows(table, said, scope.labels(table), all(answer.complete for answer in answers))


def _with_groups(table: pa.Table, found: Found, lengths: list[int]) -> pa.Table:
    rows = np.repeat(np.arange(len(lengths)), lengths)
    named = np.array([group is not None for group in found.groups], bool)
    groups = arrow.strings([group or "" for group in found.groups]).cast(pa.string())
    sizes = np.array([answer.n for answer in found.answers], np.int64)
    table = table.add_column(0, "group", groups.take(arrow.array(rows, named[rows])))
    return table.append_column("n", arrow.array(sizes[rows]))


def _reaching(found: Found) -> str:
    scope, criteria = found.scope, found.scope.criteria
    if scope.question.by is not None:
        n = sum(answer.n for answer in found.answers)
        return (
            f"in at least {notes.percent(criteria.min_support)} of their group's baskets; "
            f"{notes.number(n, 'basket')} in {notes.number(len(found.groups), 'group')} by "
            f"{scope.question.by}"
        )
    answer = found.answers[0]
    if scope.windowless:
        watched = ", or watched" if scope.settings.watch else ""
        return f"with a max-frequency of at least {notes.percent(criteria.min_support)}{watched}"
    return notes.reaching(answer.threshold, answer.n)


def _why_empty(found: Found, question: Question) -> list[str]:
    scope = found.scope
    if any(answer.wanted(question).any() for answer in found.answers):
        return [notes.FILTERED]
    if scope.windowless and scope.point.end < (scope.settings.min_window or 0):
        return [f"There are fewer baskets than the shortest window, {scope.settings.min_window:,}."]
    if scope.span is None:
        return ["Without the baskets (see --keep) there is no telling which support gives rows."]
    groups = found.baskets or [baskets for _, baskets in scope.groups(scope.span)]
    if question.for_ and not any(map(len, groups)):
        column = next(iter(question.for_))
        common = [row.value for row in scope.db.rows("queries/common_values", column=column)]
        return [f"No basket has that; the commonest values of {column} are {', '.join(common)}."]
    return [*hints.way_to_rows(groups, question, scope.criteria), *unknown(scope, question.with_)]


def unknown(scope: Scope, names: Sequence[str]) -> list[str]:
    """For each item that the store does not know, those that it may be a slip for."""
    said = []
    for name in names:
        if name not in scope.vocabulary.ids:
            like = [row.name for row in scope.db.rows("queries/items_like", text=name)]
            said.append(f"There is no item {name}" + (f"; try {', '.join(like)}." if like else "."))
    return said
