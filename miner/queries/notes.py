"""What an answer is worth, in words."""

from __future__ import annotations

from collections.abc import Iterable
from datetime import time
from fractions import Fraction
from typing import TYPE_CHECKING

from miner.options.monitor import Settings
from miner.options.question import Question
from miner.queries.answer import Answer

if TYPE_CHECKING:
    from miner.queries.scope import Scope, Span

FILTERED = "There are frequent itemsets, but the other options leave out every row."


def number(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def percent(share: float | Fraction) -> str:
    return f"{float(share) * 100:.3g}%"


def shown(rows: int, total: int, noun: str) -> str:
    if not total:
        return f"No {noun}s"
    return number(total, noun) if rows == total else f"{rows:,} of {number(total, noun)}"


def reaching(threshold: int, n: int) -> str:
    return f"in at least {threshold:,} of {number(n, 'basket')}"


def extent(scope: Scope, span: Span) -> str:
    """Where a span lies in the stream."""
    if span.since is None or span.until is None:
        if span.until is not None:
            return f"all up to {scope.local(span.until - 1):%Y-%m-%d %H:%M:%S}"
        return f"baskets {span.after + 1:,} to {span.end:,}" if span.end else "no baskets"
    ends = scope.local(span.since), scope.local(span.until)
    form = "%Y-%m-%d" if all(end.time() == time() for end in ends) else "%Y-%m-%d %H:%M:%S"
    return f"{ends[0]:{form}} to {scope.local(span.until - 1):{form}}"


def window(scope: Scope) -> str:
    """The monitor and the baskets of a question."""
    question = scope.question
    span = scope.span or scope.ending(scope.point, scope.length, "--last")
    parts = [f"Monitor {scope.monitor.name}"]
    if scope.windowless:
        parts.append("each itemset over its best window")
    else:
        parts.append(f"window {scope.length or 'all'}")
    parts.append(extent(scope, span) if span else f"at {question.at}")
    parts += [f"{column}={' or '.join(wanted)}" for column, wanted in question.for_.items()]
    return ", ".join(parts)


def caveats(scope: Scope, *, stored: bool) -> list[str]:
    """How the monitor falls short of the stream. `stored` is for an answer of its own making."""
    monitor, notes = scope.monitor, []
    if monitor.partial and not scope.question.last:
        notes.append(
            f"Partial window: monitor {monitor.name} was filled after some of its window's "
            "baskets were dropped, and does not count those."
        )
    if scope.stream.waiting:
        notes.append(
            f"{number(scope.stream.waiting, 'basket')} ahead of the stream must still wait, and "
            "are not counted; see the view waiting_baskets."
        )
    if (after := scope.stream.read_anew_after) and scope.reaches_back_to(after):
        notes.append(
            f"The input options changed after basket {after:,}, so earlier baskets were read in "
            "another way; a difference across that point may be due to it."
        )
    if stored and monitor.unapplied:
        notes.append(
            f"Late or corrected baskets that monitor {monitor.name} could not apply: "
            f"{monitor.unapplied:,}."
        )
    return notes


def estimated(answers: Iterable[Answer]) -> list[str]:
    """What the counts of an approximate monitor are worth."""
    for answer in answers:
        if answer.has_bounds:
            certain = int((answer["count_low"] >= answer.threshold).sum())
            return [
                f"Counts are estimates within true bounds: {certain:,} itemsets are certain to "
                f"be frequent, and {len(answer) - certain:,} more are possible."
            ]
        if not answer.exact:
            return ["Counts are the paper's estimates, with no bounds; itemsets can be missed."]
    return []


def cut(answers: Iterable[Answer], budget: int) -> list[str]:
    """Where the budget cut any of these answers."""
    short = [answer for answer in answers if not answer.complete]
    if not short:
        return []
    sizes = [answer.complete_to_size for answer in short if answer.complete_to_size is not None]
    if sizes:
        return [cut_at_size(min(sizes), budget)]
    count = max(answer.complete_from_count or 0 for answer in short)
    return [_cut(f"from a count of {count:,} up", budget)]


def cut_at_size(size: int, budget: int) -> str:
    return _cut(f"up to size {size}", budget)


def _cut(where: str, budget: int) -> str:
    return (
        f"Complete only {where}: the whole answer passes the budget of {budget:,} itemsets. "
        "Raise --min-support or --max-itemsets; if a few very large baskets are the cause, "
        "read the input with --max-basket N."
    )


def idle_min_count(question: Question, criteria: Settings, threshold: int) -> list[str]:
    if question.min_count and question.min_count < threshold and question.min_support is None:
        return [
            f"A support of {percent(criteria.min_support)} asks for more than --min-count; add "
            "--min-support 0 to go by the count alone."
        ]
    return []
