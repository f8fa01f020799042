-- One snapshot. One row an itemset, in no order.
SELECT items, count, count_low, count_high, support
FROM itemset_snapshots
WHERE monitor = :monitor AND t = :t AND period IS NOT DISTINCT FROM :period;
