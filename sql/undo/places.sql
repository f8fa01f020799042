-- One row a basket that has a t, or counts and needs one. In order; `place` is its t or the one
-- that it follows.
SELECT rowid AS row, coalesce(t, arrived_after) AS place, t IS NULL AS is_new
FROM _baskets
WHERE t IS NOT NULL OR NOT aside
ORDER BY place, is_new, row;
