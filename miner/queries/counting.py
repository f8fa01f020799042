"""One itemset's count, however rare it is."""

from collections.abc import Sequence
from typing import Any

from miner.errors import UsageError
from miner.options import values
from miner.queries import find
from miner.queries.answer import holding
from miner.queries.scope import Scope


def itemset(scope: Scope, items: Any) -> list[str]:
    names = sorted(set(scope.items(values.repeated(items))))
    if not names:
        raise UsageError("name at least one item")
    return names


def figures(scope: Scope, names: Sequence[str]) -> dict[str, Any]:
    """`count`, its bounds, `support` and `n`: from the kept baskets, else from a stored answer."""
    if scope.span:
        row = scope.query("queries/count", scope.span, names)
        n, count = row["n"][0].as_py(), row["count"][0].as_py()
        counts = dict.fromkeys(("count", "count_low", "count_high"), count)
        return counts | {"support": count / max(n, 1), "n": n}
    (answer,) = find.find(scope).answers
    same = holding(answer.itemsets, answer.ids(names)) & (answer.itemsets.sizes == len(names))
    if not same.any():
        scope.kept_span("counting an itemset that is not in the monitor's answer")
    return answer.where(same).figures.to_pylist()[0] | {"n": answer.n}
