-- One row: the bytes that DuckDB holds for anything but its cache of the file.
SELECT coalesce(sum(memory_usage_bytes), 0) FROM duckdb_memory() WHERE tag <> 'BASE_TABLE';
