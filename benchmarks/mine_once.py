"""A peer mines a whole file and prints the itemsets as JSON.

python -m benchmarks.mine_once PEER FILE PERCENT KIND BASKETS
"""

import json
import sys
from pathlib import Path

from benchmarks import remine


def main(peer: str, file: str, percent: str, kind: str, baskets: str) -> None:
    n = int(baskets)
    least = -(-int(percent) * n // 100)
    if peer == "rusket":
        itemsets, counts = remine.rusket_miner("fpgrowth", file, n)(0, n, least)
        found = zip(itemsets.to_pylist(), counts.tolist(), strict=True)
    else:
        import fim

        stream = [line.split() for line in Path(file).read_text().splitlines()]
        found = fim.fpgrowth([*stream, []], target=kind[0], supp=-least)  # see `remine` for the []
    print(json.dumps([{"items": items, "count": count} for items, count in found]))


if __name__ == "__main__":
    main(*sys.argv[1:])
