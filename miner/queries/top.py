"""The rows of `top` and `mine`, out of an answer."""

from dataclasses import replace

import numpy as np
import pyarrow as pa

from miner.core import arrow
from miner.options.question import Question
from miner.output.rows import Rows
from miner.queries import find
from miner.queries.answer import Answer, first
from miner.queries.scope import Scope


def top(scope: Scope) -> Rows:
    return find.to_rows(find.find(scope), pick, noun(scope.question))


def noun(question: Question) -> str:
    return "maximal " * question.maximal + "closed " * question.closed + "itemset"


def pick(answer: Answer, question: Question) -> tuple[pa.Table, int]:
    """The first rows of the wanted items and sizes, and how many of those there are."""
    answer = answer.where(answer.wanted(question))
    keys = [answer["support"]]
    if question.sort in ("lift", "leverage"):
        measure = _against_chance(answer, question.sort)
        known = ~np.isnan(measure)
        figures = answer.figures.append_column(question.sort, arrow.array(measure, known))
        answer, keys = replace(answer, figures=figures), [np.where(known, measure, -np.inf), *keys]
    elif question.sort == "count":
        keys.insert(0, answer["count"])
    rows = first(question.limit, keys, answer.itemsets, np.arange(len(answer)))
    table = answer.figures.take(arrow.array(rows))
    if answer.has_bounds:
        certain = answer["count_low"][rows] >= answer.threshold
        table = table.append_column("certain", arrow.array(certain))
    return table.add_column(0, "items", answer.spelled(answer.itemsets.take(rows))), len(answer)


def _against_chance(answer: Answer, measure: str) -> np.ndarray:
    """Each support over, or less, what it would be if the items were independent."""
    itemsets = answer.itemsets
    if not len(itemsets):
        return np.empty(0)
    starts = itemsets.offsets[:-1] - itemsets.offsets[0]
    expected = np.multiply.reduceat(answer.item_counts[itemsets.flat] / answer.n, starts)
    if measure == "leverage":
        return answer["support"] - expected
    return answer["support"] / np.maximum(expected, np.finfo(float).tiny)
