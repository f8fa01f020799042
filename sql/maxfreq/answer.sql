-- One row an itemset whose max-frequency reaches the threshold, with its longest maximal window.
-- A window starts at a border or just after the horizon. Along a hull the frequencies up to `t`
-- rise and then fall, so the best start is the first that the next does not beat. Where a target
-- never occurred, every window is maximal.
INSERT INTO _answers (
    monitor, items, count, count_low, count_high, support, window_start, min_frequency
)
WITH targets AS (FROM _targets WHERE monitor = :monitor),
starts AS (
    SELECT target AS id, p, before FROM _borders WHERE monitor = :monitor
    UNION ALL
    SELECT id, if(at_t = 0, :first, :horizon + 1) AS p, at_horizon FROM targets WHERE p <= :t
),
peaks AS (
    SELECT
        id, items, absent, p,
        CAST(at_t - before AS HUGEINT) AS x, CAST(:t - p + 1 AS HUGEINT) AS y
    FROM starts JOIN targets USING (id)
    WINDOW hull AS (PARTITION BY id ORDER BY p)
    QUALIFY coalesce(x * lead(y) OVER hull >= lead(x) OVER hull * y, true)
),
best AS (SELECT DISTINCT ON (id) items, absent, p, x, y FROM peaks ORDER BY id, p)
SELECT
    :monitor, items, here.x, here.x, here.x, here.x / here.y, here.p, (away.y - away.x) / away.y
FROM (FROM best WHERE NOT absent) AS here
LEFT JOIN (FROM best WHERE absent) AS away USING (items)
WHERE here.x * :support_below >= here.y * :support_above;
