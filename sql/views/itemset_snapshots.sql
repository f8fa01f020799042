-- One row an itemset that was frequent at a snapshot.
CREATE OR REPLACE VIEW itemset_snapshots AS
SELECT
    monitor.name AS monitor, entry.t, entry.period, items, len(items) AS size, count,
    if(counted, count, low) AS count_low,
    if(counted, count, high) AS count_high,
    if(counted, count / entry.n, support) AS support,
    entry.n, entry.complete_to_size
FROM (
    SELECT
        monitor, t, period, n, complete_to_size, supports IS NULL AS counted,
        unnest(itemsets) AS id, unnest(counts) AS count,
        unnest(lows) AS low, unnest(highs) AS high, unnest(supports) AS support
    FROM _snapshots
) AS entry
JOIN _snapshot_itemsets USING (monitor, id)
JOIN _monitors AS monitor ON monitor.id = entry.monitor;
