-- Alembic's table, with one row: the revision that a new store begins at.
CREATE TABLE alembic_version AS SELECT CAST(:revision AS VARCHAR) AS version_num;
