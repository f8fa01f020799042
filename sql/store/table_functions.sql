-- One row a function that can stand in a FROM clause.
SELECT DISTINCT function_name FROM duckdb_functions() WHERE function_type = 'table';
