"""A DuckDB in memory for what users write. It can reach no file, and cannot be told to."""

from functools import cache

import duckdb
import pyarrow as pa


@cache
def _database() -> duckdb.DuckDBPyConnection:
    switches = (
        "enable_external_access",
        "autoinstall_known_extensions",
        "autoload_known_extensions",
        "python_enable_replacements",
    )
    settings = dict.fromkeys(switches, False) | {"lock_configuration": True}
    return duckdb.connect(config={**settings, "threads": 1, "temp_directory": ""})


def cursor(**tables: pa.Table) -> duckdb.DuckDBPyConnection:
    db = _database().cursor()
    for name, table in tables.items():
        db.register(name, table)
    return db


def reason(error: duckdb.Error) -> str:
    return str(error).strip().partition("\n")[0].partition("Error: ")[2]
