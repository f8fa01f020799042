-- A monitor's stored answer, most frequent first. One row an itemset.
SELECT items, count, count_low, count_high, support
FROM frequent_itemsets
WHERE monitor = :monitor
ORDER BY support DESC, size, items
LIMIT :limit;
