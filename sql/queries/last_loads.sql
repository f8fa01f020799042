-- The loads that moved last, newest first. One row a load.
SELECT id, source, finished, rows_read, baskets, dropped, updated_at, unloaded
FROM _loads
ORDER BY updated_at DESC, id DESC
LIMIT 5;
