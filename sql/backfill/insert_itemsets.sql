-- Names the itemsets of a span's snapshots. One `incoming` row an itemset.
INSERT INTO _snapshot_itemsets SELECT :monitor, id + :itemset, items FROM incoming;
