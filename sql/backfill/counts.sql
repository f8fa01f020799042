-- One row an entry of those snapshots.
SELECT snapshot, itemset, count
FROM _snapshot_counts
WHERE monitor = :monitor
    AND snapshot IN (SELECT id FROM _snapshots WHERE monitor = :monitor AND t >= :before);
