-- One row an itemset that was frequent at a snapshot. That is `stale` if its window's baskets have
-- changed since.
CREATE OR REPLACE VIEW itemset_snapshots AS
SELECT
    monitor.name AS monitor, taken.t, taken.period, items, len(items) AS size,
    count, count_low, count_high, coalesce(support, count / taken.n) AS support,
    taken.n, taken.complete_to_size, taken.stale_by IS NOT NULL AS stale
FROM (
    SELECT *, count AS count_low, count AS count_high FROM _snapshot_counts
    UNION ALL BY NAME
    FROM _snapshot_estimates
) AS entry
JOIN _snapshots AS taken ON taken.monitor = entry.monitor AND taken.id = entry.snapshot
JOIN _snapshot_itemsets AS named ON named.monitor = entry.monitor AND named.id = entry.itemset
JOIN _monitors AS monitor ON monitor.id = entry.monitor;
