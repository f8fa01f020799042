-- Stores the entries of a span's snapshots. One `incoming` row each.
INSERT INTO _snapshot_counts
SELECT :monitor, snapshot + :snapshot, itemset + :itemset, count FROM incoming;
