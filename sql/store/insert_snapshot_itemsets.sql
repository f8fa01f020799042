-- Names the itemsets that new snapshots refer to. One `incoming` row an itemset.
INSERT INTO _snapshot_itemsets (monitor, id, items)
SELECT :monitor, id, list_sort(CAST(items AS VARCHAR[])) FROM incoming;
