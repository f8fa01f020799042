-- One row a table or view of the database.
SELECT table_name FROM duckdb_tables() WHERE NOT temporary
UNION ALL
SELECT view_name FROM duckdb_views() WHERE NOT internal AND NOT temporary;
