-- One row a snapshot of a monitor, from a position and a period on.
SELECT id, t, period, coalesce(load, :newest) AS load, stale_by
FROM _snapshots
WHERE monitor = :monitor AND t >= :t AND coalesce(period >= :period, true);
