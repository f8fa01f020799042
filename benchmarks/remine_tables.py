"""The peer for nightly exports: DuckDB groups the window's files, and rusket mines the baskets.

python -m benchmarks.remine_tables SUPPORT OUT FILE...
"""

import sys
from fractions import Fraction
from math import ceil

import duckdb
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import rusket
from scipy.sparse import csr_matrix


def main(support: str, out: str, *files: str) -> None:
    duckdb.execute("SET enable_progress_bar = false")
    rows = duckdb.read_parquet(list(files)).aggregate("list(product::INT) AS items", "receipt")
    baskets = rows.to_arrow_table()["items"].combine_chunks()
    items, n = baskets.values.to_numpy(), len(baskets)
    # rusket's work grows with the columns, so only the products that occur get one.
    occurs = np.bincount(items) > 0
    products, columns = np.flatnonzero(occurs), (np.cumsum(occurs, dtype=np.int32) - 1)[items]
    cells = np.ones(len(items), bool), columns, np.array(baskets.offsets)
    matrix = csr_matrix(cells, shape=(n, len(products)))
    found = rusket.fpgrowth(matrix, min_support=(ceil(Fraction(support) * n) - 0.5) / n)
    itemsets = pa.array(found["itemsets"]).cast(pa.list_(pa.int64()))
    names = pa.array(products[itemsets.values.to_numpy()]).cast(pa.string())
    counts = np.rint(found["support"].to_numpy() * n).astype(np.int64)
    answer = {"items": pa.ListArray.from_arrays(itemsets.offsets, names), "count": counts}
    pq.write_table(pa.table(answer), out)


if __name__ == "__main__":
    main(*sys.argv[1:])
