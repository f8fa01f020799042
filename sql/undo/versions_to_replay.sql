-- One row a version of each basket that one of the `unloaded` has brought, unless all its versions
-- are alike. In order, with the basket's place.
WITH keys AS (
    SELECT key FROM _versions WHERE item_ids IS NOT NULL OR cancels
    INTERSECT (
        SELECT key FROM _versions WHERE load IN (FROM unloaded)
        UNION SELECT key FROM _baskets WHERE load IN (FROM unloaded)
    )
), stored AS (FROM _baskets SEMI JOIN keys USING (key))
SELECT version.*, stored.t, coalesce(stored.t - 1, stored.arrived_after) AS arrived_after
FROM (
    FROM _versions SEMI JOIN keys USING (key)
    UNION ALL BY NAME
    SELECT key, load, 0 AS step, item_ids, instant, attributes, false AS replaces, false AS cancels
    FROM stored ANTI JOIN (FROM _versions WHERE step = 0) USING (key)
) AS version
JOIN stored USING (key)
ORDER BY key, step, version.load;
