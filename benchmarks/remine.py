"""The peers: they mine the window again for each answer, and store the answers as Parquet.

    python -m benchmarks.remine PEER FILE WINDOW EVERY SUPPORT FIRST LAST OUT

Gives the answers from FIRST to LAST, and prints the seconds spent on parsing and on each answer.
"""

import gc
import json
import sys
import time
from fractions import Fraction
from itertools import islice
from math import ceil

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

PEERS = ("rusket.fpgrowth", "rusket.eclat", "pyfim.eclat")


def rusket_miner(method, path, baskets):
    """rusket at its best: NumPy parses the file once, and each window is a view of a CSR matrix."""
    import rusket
    from scipy.sparse import csr_matrix

    parts, lines = [], 0
    with open(path, "rb") as file:
        while lines < baskets and (chunk := file.read(1 << 22) + file.readline()):
            parts.append(np.fromstring(chunk.replace(b"\n", b" -1 "), np.int32, sep=" "))
            lines += chunk.count(b"\n")
    tokens = np.concatenate(parts)
    ends = np.flatnonzero(tokens < 0)
    offsets = np.concatenate(([0], ends - np.arange(len(ends)))).astype(np.int32)
    items, width = tokens[tokens >= 0], int(tokens.max()) + 1
    ones = np.ones(len(items), bool)

    def mine(start, end, least):
        span = slice(offsets[start], offsets[end])
        rows = (ones[span], items[span], offsets[start : end + 1] - offsets[start])
        matrix = csr_matrix(rows, shape=(end - start, width), copy=False)
        found = getattr(rusket, method)(matrix, min_support=(least - 0.5) / (end - start))
        counts = np.rint(found["support"].to_numpy() * (end - start)).astype(np.int64)
        return pa.array(found["itemsets"]).cast(pa.list_(pa.string())), counts

    return mine


def pyfim_miner(method, path, baskets):
    import fim

    with open(path) as file:
        stream = [line.split() for line in islice(file, baskets)]

    def mine(start, end, least):
        # pyfim leaves out items that are in every basket, unless one basket is empty.
        found = getattr(fim, method)([*stream[start:end], []], supp=-least)
        itemsets = pa.array([itemset for itemset, _ in found], pa.list_(pa.string()))
        return itemsets, np.array([count for _, count in found], np.int64)

    return mine


def main(peer, path, window, every, support, first, last, out):
    library, method = peer.split(".")
    __import__({"pyfim": "fim"}.get(library, library))
    gc.disable()  # or it walks millions of parsed lines again and again
    began = time.perf_counter()
    mine = {"rusket": rusket_miner, "pyfim": pyfim_miner}[library](method, path, int(last))
    clock, answers = [time.perf_counter()], []
    for t in range(int(first), int(last) + 1, int(every)):
        start = max(t - int(window), 0)
        itemsets, counts = mine(start, t, ceil(Fraction(support) * (t - start)))
        answers.append(pa.table({"t": np.full(len(counts), t), "items": itemsets, "count": counts}))
        clock.append(time.perf_counter())
    pq.write_table(pa.concat_tables(answers), out)
    print(json.dumps({"parsing": clock[0] - began, "answers": np.diff(clock).tolist()}))


if __name__ == "__main__":
    main(*sys.argv[1:])
