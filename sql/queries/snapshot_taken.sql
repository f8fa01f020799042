-- One row for a monitor's snapshot at a position or of a period, if it has one.
SELECT t AS position, n, period, complete_to_size, stale_by IS NOT NULL AS stale
FROM _snapshots
WHERE monitor = :monitor AND (t = :t OR period = :period)
ORDER BY t DESC
LIMIT 1;
