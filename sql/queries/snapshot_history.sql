-- An itemset's support in a monitor's snapshots up to a point. One row a snapshot; its count is
-- null where the itemset was not frequent.
SELECT taken.t, taken.period AS time, taken.n, count, support, 'snapshot' AS source
FROM _snapshots AS taken
LEFT JOIN (FROM itemset_snapshots WHERE monitor = :name AND items = :names) AS entry
    ON entry.t = taken.t AND entry.period IS NOT DISTINCT FROM taken.period
WHERE taken.monitor = :monitor AND taken.t <= :end AND coalesce(taken.period < :until, true)
ORDER BY taken.period, taken.t;
