-- One row: the first ids that none of a monitor's snapshots, and of their itemsets, has.
SELECT
    (SELECT coalesce(max(id), 0) + 1 FROM _snapshots WHERE monitor = :monitor) AS snapshot,
    (SELECT coalesce(max(id), 0) + 1 FROM _snapshot_itemsets WHERE monitor = :monitor) AS itemset;
