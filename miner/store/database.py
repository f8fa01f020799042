"""One connection to a store, and the errors of opening and using it."""

from __future__ import annotations

import os
import re
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self
from weakref import WeakSet

import duckdb
import sqlalchemy
from sqlalchemy import URL, CursorResult, Executable
from sqlalchemy.exc import DBAPIError
from sqlalchemy.pool import NullPool

from miner.errors import StoreBusyError, StoreError, UsageError
from miner.store import revisions, statements

if TYPE_CHECKING:
    import pyarrow as pa

warnings.filterwarnings("ignore", "Arrow output on a DB-API result")

_CONFIG = {
    "storage_compatibility_version": "v1.0.0",  # any DuckDB client can read the file
    "autoinstall_known_extensions": False,
    "python_enable_replacements": False,
}
#: DuckDB's file lock keeps other processes out, but not a second connection of this one.
_open: WeakSet[Database] = WeakSet()

#: The name of a file in `sql/`, or a SQLAlchemy statement.
Statement = str | Executable


class Database:
    """Opens a store, creating or upgrading it unless `read_only`.

    Among a statement's parameters, an Arrow table is offered as a table of that name.
    Outside `transaction`, each statement commits by itself.
    """

    def __init__(self, path: Path, *, read_only: bool = False) -> None:
        self.path, self.read_only = path, read_only
        self._real_path = path.resolve()
        self._in_transaction = False
        self._check_file()
        self._connect()
        try:
            if not revisions.is_current(self):
                self._upgrade()
        except BaseException:
            self.close()
            raise

    def _check_file(self) -> None:
        path = self.path
        others = [db for db in _open if db._real_path == self._real_path]
        if any(not (self.read_only and db.read_only) for db in others):
            raise StoreBusyError(f"{path} is already open in this process; close it first")
        if others:
            return  # closing any other handle on the file would drop DuckDB's lock
        try:
            with path.open("rb") as file:
                header = file.read(12)
        except FileNotFoundError:
            header = b""
        except OSError as error:
            raise StoreError(f"cannot open {path}: {error.strerror}; name a store file") from None
        if not header:
            if self.read_only:
                raise StoreError(f"there is no store at {path}; create one with `miner ingest`")
            if not self._real_path.parent.is_dir():
                raise StoreError(f"there is no folder {path.parent}; create it first")
            if path.exists():
                self._real_path.unlink()  # DuckDB refuses an empty file
        elif header[8:] != b"DUCK":
            raise StoreError(f"{path} is not a miner store; the store comes first, then the input")

    def _connect(self) -> None:
        self._engine = sqlalchemy.create_engine(
            URL.create("duckdb"),
            poolclass=NullPool,
            connect_args={
                # The prefix keeps DuckDB from guessing the kind of file from its name.
                "database": f"duckdb:{self._real_path}",
                "read_only": self.read_only,
                "config": dict(_CONFIG),
            },
        )
        with self._explained():
            self.connection = self._engine.connect()
        _open.add(self)

    def _upgrade(self) -> None:
        if not self.read_only:
            revisions.upgrade(self)
            return
        if not self.rows("store/tables"):
            raise StoreError(f"{self.path} holds no store yet; create one with `miner ingest`")
        self.close()
        Database(self.path).close()
        self._connect()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        _open.discard(self)
        self.connection.close()
        self._engine.dispose()

    def reopen(self) -> None:
        """After some failures, such as a full disk, DuckDB refuses all work until reopened."""
        with suppress(DBAPIError, duckdb.Error):
            self.close()
        self._connect()

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except (DBAPIError, duckdb.Error) as error:
            cause = error.orig if isinstance(error, DBAPIError) else error
            message = first_line(cause)
            if "lock" in message and isinstance(cause, duckdb.IOException):
                holder = re.search(r"held in (\S+) \(PID (\d+)\)", message)
                who = f"{os.path.basename(holder[1])} (PID {holder[2]})" if holder else "a process"
                raise StoreBusyError(
                    f"{self.path} is in use by {who}; wait for it to finish, or stop it"
                ) from cause
            if "No space left" in message or "File too large" in message:
                raise StoreError(
                    f"the disk that holds {self.path} is full; free some space and run the same "
                    "command again"
                ) from cause
            raise StoreError(f"{self.path}: {message}") from cause

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """All or nothing. Within a transaction, it is part of that one."""
        if self._in_transaction:
            yield
            return
        self._in_transaction = True
        try:
            with self._explained(), self.connection.begin():
                yield
        finally:
            self._in_transaction = False

    @contextmanager
    def _result(self, statement: Statement, parameters: dict[str, Any]) -> Iterator[CursorResult]:
        tables = {name: v for name, v in parameters.items() if hasattr(v, "__arrow_c_stream__")}
        scalars = {name: v for name, v in parameters.items() if name not in tables}
        clause = statements.statement(statement) if isinstance(statement, str) else statement
        with self.transaction(), self._explained():
            driver: Any = self.connection.connection.driver_connection
            for name, table in tables.items():
                driver.register(name, table)
            with self.connection.execute(clause, scalars) as result:
                yield result
            for name in tables:
                driver.unregister(name)

    def run(self, statement: Statement, /, **parameters: Any) -> None:
        with self._result(statement, parameters):
            pass

    def rows(self, statement: Statement, /, **parameters: Any) -> Sequence[Any]:
        with self._result(statement, parameters) as result:
            return result.all()

    def arrow(self, statement: Statement, /, **parameters: Any) -> pa.Table:
        with self._result(statement, parameters) as result:
            return result.cursor.to_arrow_table()

    def insert(self, table: sqlalchemy.Table, rows: pa.Table, **same: Any) -> None:
        """Appends rows, matching columns by name. Each of `same` is one more column."""
        if len(rows):
            columns = "".join(f', :{name} AS "{name}"' for name in same)
            sql = f"INSERT INTO {table.name} BY NAME SELECT *{columns} FROM incoming"
            self.run(sqlalchemy.text(sql), incoming=rows, **same)

    def query(self, sql: str) -> pa.Table:
        """Runs a user's query, which may only read."""
        try:
            kinds = [statement.type for statement in duckdb.extract_statements(sql)]
            if kinds != [duckdb.StatementType.SELECT]:
                raise UsageError("give one query that only reads, such as `from frequent_itemsets`")
            with self.connection.begin():
                driver: Any = self.connection.connection.driver_connection
                return driver.sql(sql).to_arrow_table()
        except duckdb.Error as error:
            message = " ".join(str(error).partition("\n\nLINE")[0].split())
            raise UsageError(message) from None

    def checkpoint(self) -> None:
        """Moves what the write-ahead log holds into the file."""
        self.run("store/checkpoint")


def first_line(error: BaseException | None) -> str:
    return str(error).strip().partition("\n")[0]
