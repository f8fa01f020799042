-- Copies a monitor's answer into one snapshot row, once `name_snapshot` has run.
INSERT INTO _snapshots BY NAME
SELECT id AS monitor, t, n, period, complete_to_size, answer.*
FROM _monitors, (
    SELECT
        list(named.id ORDER BY named.id) AS itemsets,
        list(count ORDER BY named.id) AS counts,
        list(count_low ORDER BY named.id) AS lows,
        list(count_high ORDER BY named.id) AS highs,
        list(support ORDER BY named.id) AS supports
    FROM _answers JOIN _snapshot_itemsets AS named USING (monitor, items)
    WHERE monitor = :monitor
) AS answer
WHERE id = :monitor;
