-- One row a load: what was read, when (UTC), and how many rows or baskets were dropped, by cause.
CREATE OR REPLACE VIEW loads AS
SELECT
    id, source, shape, finished, rows_read, baskets, dropped, started_at, updated_at, position,
    unloaded
FROM _loads;
