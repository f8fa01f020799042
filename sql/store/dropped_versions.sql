-- One row a version of a basket that is being dropped, which is the `incoming` row with its key.
SELECT incoming.row, load, step = 0 AS is_first FROM _versions JOIN incoming USING (key);
