-- One row an itemset that a span's snapshots may refer to.
SELECT id, items FROM _snapshot_itemsets WHERE monitor = :monitor;
