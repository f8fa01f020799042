-- One row: the first id that none of a monitor's snapshot itemsets has.
SELECT coalesce(max(id), 0) + 1 AS id FROM _snapshot_itemsets WHERE monitor = :monitor;
