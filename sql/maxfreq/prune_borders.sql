-- Deletes the borders that can never again start the best window: up to the horizon, the border
-- before is at least as frequent, or the frequency has been below the threshold. It was at its lowest
-- just before the next border, or is now.
DELETE FROM _borders AS border
USING (
    SELECT
        target, p,
        CAST(at_horizon - before AS HUGEINT) AS x, CAST(:horizon - p + 1 AS HUGEINT) AS y
    FROM _borders JOIN _targets ON _targets.monitor = _borders.monitor AND id = target
    WHERE _borders.monitor = :monitor
    WINDOW hull AS (PARTITION BY target ORDER BY p)
    QUALIFY lag(x) OVER hull * y >= x * lag(y) OVER hull
        OR x * :support_below < y * :support_above
        OR (x - lead(x) OVER hull) * :support_below < (y - lead(y) OVER hull) * :support_above
) AS stale
WHERE border.monitor = :monitor AND border.target = stale.target AND border.p = stale.p;
