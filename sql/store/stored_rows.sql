-- One row: how many rows all tables have, with the deleted ones that still take space.
SELECT coalesce(sum(estimated_size), 0) FROM duckdb_tables() WHERE NOT temporary;
