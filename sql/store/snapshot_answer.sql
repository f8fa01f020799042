-- Copies a monitor's answer into a snapshot, once `name_snapshot` has run. One row an itemset.
INSERT INTO _snapshot_estimates
SELECT monitor, :snapshot, named.id, count, count_low, count_high, support
FROM _answers JOIN _snapshot_itemsets AS named USING (monitor, items)
WHERE monitor = :monitor;
