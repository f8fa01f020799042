"""The DuckDB file: its schema, its connection and its SQL. Nothing else opens the database."""
