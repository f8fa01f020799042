"""One connection to a store, and the errors of opening and using it."""

from __future__ import annotations

import os
import tempfile
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self
from weakref import WeakSet

import duckdb
import sqlalchemy
from sqlalchemy import URL, Executable
from sqlalchemy.exc import DBAPIError
from sqlalchemy.pool import NullPool

from miner.errors import StoreBusyError, StoreError, UsageError
from miner.store import copying, failures, files, revisions, statements

if TYPE_CHECKING:
    import pyarrow as pa

_CONFIG = {
    "storage_compatibility_version": "v1.0.0",  # any DuckDB client can read the file
    "autoinstall_known_extensions": False,
    "python_enable_replacements": False,
    "asof_loop_join_threshold": 0,  # DuckDB takes any Arrow stream for a table of one row
    "checkpoint_threshold": "1TB",  # see `Database.tidy`
}
#: A checkpoint is due after this many bytes. A reader of a held store replays as many.
_CHECKPOINT_BYTES = 8 << 20
_FRUGAL_MB_A_CORE = 150
_ROWS_A_THREAD = 122_880  # DuckDB's row group
#: DuckDB's file lock keeps other processes out, but not a second connection of this one.
_open: WeakSet[Database] = WeakSet()
_opening = threading.RLock()
_PROCESS = os.urandom(8).hex()

#: The name of a file in `sql/`, or a SQLAlchemy statement.
Statement = str | Executable
Bound = tuple[Any, dict[str, Any]]


class Database:
    """Opens a store, creating or upgrading it unless `read_only`.

    `file` is a copy to open in place of `path`.
    Among a statement's parameters, an Arrow table is offered as a table of that name.
    Outside `transaction`, each statement commits by itself.
    """

    def __init__(self, path: Path, *, read_only: bool = False, file: Path | None = None) -> None:
        self.path, self.read_only = path, read_only
        self._file = (file or path).resolve()
        self._in_transaction = self._broken = False
        self._bytes_written = 0
        with _opening:
            self._open_file()
        try:
            if not self._is_current():
                self._upgrade()
        except BaseException:
            self.close()
            raise

    def _open_file(self) -> None:
        path, file = self.path, self._file
        inode = _inode(file)
        if others := [db for db in _open if db._file == file or db._inode == inode]:
            # DuckDB would hand out its open instance even if another file has the name by now.
            if not all(self.read_only and db.read_only and db._inode == inode for db in others):
                raise StoreBusyError(f"{path} is already open in this process; close it first")
            self._connect()
        elif not files.has_database(file, path):
            if self.read_only:
                raise files.NoStoreError(path)
            self._create()
        elif not self.read_only and files.is_sealed(file):
            raise StoreError(
                f"{path} is a read-only copy; write to the store itself, or copy this file and "
                "`chmod u+w` the copy"
            )
        else:
            self._connect()

    def _create(self) -> None:
        file = self._file
        if not file.parent.is_dir():
            raise StoreError(f"there is no folder {self.path.parent}; create it first")
        with copying.gate(file, shared=False, patience=2):  # one creator at a time
            mode = None
            if not files.has_database(file, self.path) and file.exists():
                mode = file.stat().st_mode
                file.unlink()  # DuckDB refuses an empty file
            self._connect()
            if mode is not None:
                file.chmod(mode)

    def _connect(self) -> None:
        self._engine = sqlalchemy.create_engine(
            URL.create("duckdb"),
            poolclass=NullPool,
            connect_args={
                # The prefix keeps DuckDB from guessing the kind of file from its name.
                "database": f"duckdb:{self._file}",
                "read_only": self.read_only,
                "config": _CONFIG | {"temp_directory": self._spill_folder()},
            },
        )
        with self._explained():
            self.connection = self._engine.connect()
        self._inode = _inode(self._file)
        _open.add(self)

    def _spill_folder(self) -> str:
        """DuckDB makes it if memory runs short. Its own choice would begin with our prefix."""
        if self.read_only:
            return os.path.join(tempfile.gettempdir(), f"miner-{_PROCESS}-{hash(self._file):x}")
        return f"{self._file}.tmp"

    def _is_current(self) -> bool:
        """False for an older store or an empty database. Refuses anything else."""
        tables = {row.table_name for row in self.rows("store/tables")}
        if not tables:
            return False
        if not {"alembic_version", "_stream", "_monitors"} <= tables:
            raise StoreError(
                f"{self.path} is a DuckDB database but not a miner store; name another file"
            )
        if (revision := self.rows("store/revision")[0].version_num) not in revisions.known():
            raise StoreError(f"{self.path} was written by a newer miner; upgrade miner to open it")
        return bool(revision == revisions.known()[-1])

    def _upgrade(self) -> None:
        """Creates or migrates the tables and makes the views anew, in one transaction."""
        if not self.read_only:
            with self.transaction():
                is_new = not self.rows("store/tables")
                (revisions.create if is_new else revisions.migrate)(self.connection)
                for view in statements.views():
                    self.run(view)
            self.checkpoint()  # DDL left in the write-ahead log is where recovery has had its bugs
            return
        if not self.rows("store/tables"):
            raise files.NoStoreError(self.path)
        self._disconnect()
        Database(self.path, file=self._file).close()
        self._connect()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._disconnect()
        self._broken = False

    def _disconnect(self) -> None:
        # A writer's last act is a checkpoint.
        quiet = copying.gate(self._file, shared=False, patience=2)
        with nullcontext() if self.read_only else quiet, _opening:
            _open.discard(self)
            if self._broken and not self.connection.closed:
                self.connection.invalidate()  # closing would try a rollback
            self.connection.close()
            self._engine.dispose()

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except (DBAPIError, duckdb.Error) as error:
            cause = error.orig if isinstance(error, DBAPIError) else error
            self._broken |= not self.read_only and isinstance(cause, duckdb.FatalException)
            raise failures.explain(self.path, cause) from cause
        except RuntimeError as error:
            if isinstance(error.__cause__, KeyboardInterrupt):  # as DuckDB reports one
                raise error.__cause__ from None
            raise

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """All or nothing. Within a transaction, it is part of that one."""
        if self._in_transaction:
            yield
            return
        if self._broken:  # after a failed checkpoint DuckDB refuses all work until reopened
            self._disconnect()
            self._connect()
            self._broken = False
        if self.connection.closed:
            raise UsageError(f"{self.path} is closed; open it again")
        self._in_transaction = True
        try:
            with self._explained(), self.connection.begin():
                yield
        finally:
            self._in_transaction = False

    @contextmanager
    def _result(self, statement: Statement, parameters: dict[str, Any]) -> Iterator[Bound]:
        """Within this block the statement may be run, and its result read."""
        tables = {name: _Lent(v) for name, v in parameters.items() if hasattr(v, "num_rows")}
        scalars = {name: v for name, v in parameters.items() if name not in tables}
        clause = statements.statement(statement) if isinstance(statement, str) else statement
        with self.transaction(), self._explained():
            for name, lent in tables.items():
                self._driver.register(name, lent)
                self._bytes_written += lent.rows.nbytes
            yield clause, scalars
            for name, lent in tables.items():
                self._driver.unregister(name)
                del lent.rows

    @property
    def _driver(self) -> Any:
        return self.connection.connection.driver_connection

    def run(self, statement: Statement, /, **parameters: Any) -> None:
        with self._result(statement, parameters) as bound:
            self.connection.execute(*bound).close()

    def rows(self, statement: Statement, /, **parameters: Any) -> Sequence[Any]:
        with self._result(statement, parameters) as bound:
            return self.connection.execute(*bound).all()

    def arrow(self, statement: Statement, /, **parameters: Any) -> pa.Table:
        """DuckDB's own interface gives Arrow three times as fast as the DB-API does."""
        with self._result(statement, parameters) as (clause, scalars):
            compiled = clause.compile(self.connection)
            values = compiled.construct_params(scalars)
            ordered = [values[name] for name in compiled.positiontup]
            return self._driver.sql(compiled.string, params=ordered).to_arrow_table()

    def insert(self, table: sqlalchemy.Table, rows: pa.Table, **same: Any) -> None:
        """Appends rows, matching columns by name. Each of `same` is one more column."""
        if len(rows):
            columns = "".join(f', :{name} AS "{name}"' for name in same)
            sql = f"INSERT INTO {table.name} BY NAME SELECT *{columns} FROM incoming"
            self.run(sqlalchemy.text(sql), incoming=rows, **same)

    def query(self, sql: str) -> pa.Table:
        """Runs a user's query, which may only read."""
        with self.transaction():
            try:
                kinds = [statement.type for statement in duckdb.extract_statements(sql)]
                if kinds != [duckdb.StatementType.SELECT]:
                    raise UsageError(
                        "give one query that only reads, such as `from frequent_itemsets`"
                    )
                return self._driver.sql(sql).to_arrow_table()
            except duckdb.Error as error:
                message = " ".join(str(error).partition("\n\nLINE")[0].split())
                raise UsageError(message) from None

    @contextmanager
    def frugally(self) -> Iterator[None]:
        """For plain reading or writing of many baskets, which DuckDB would otherwise cache."""
        self._driver.execute(f"SET memory_limit = '{_FRUGAL_MB_A_CORE * (os.cpu_count() or 1)}MB'")
        try:
            yield
        finally:
            with suppress(duckdb.Error):  # a store that has failed is opened anew
                self._driver.execute("RESET memory_limit")

    def checkpoint(self) -> None:
        """Moves what the write-ahead log holds into the file, and frees deleted rows' space."""
        self.run("store/checkpoint")
        self._bytes_written = 0

    def tidy(self) -> None:
        """Makes a checkpoint if one is due, and no reader is copying the store.

        DuckDB's own rule would not wait for readers, and overlooks large inserts, which bypass
        the log: the file would grow for as long as the batches are large.
        """
        log = Path(copying.log_of(self._file))
        written = max(self._bytes_written, log.stat().st_size if log.exists() else 0)
        if written >= _CHECKPOINT_BYTES:
            overdue = written >= max(8 * _CHECKPOINT_BYTES, self._file.stat().st_size // 2)
            with copying.gate(self._file, shared=False, patience=2 * overdue) as free:
                if free or overdue:
                    self.checkpoint()


class _Lent:
    """An Arrow table for one statement. DuckDB would hold the table itself until the commit."""

    def __init__(self, rows: pa.Table) -> None:
        self.rows = rows

    def __arrow_c_schema__(self) -> object:
        return self.rows.schema.__arrow_c_schema__()

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        return self.rows.to_reader(_ROWS_A_THREAD).__arrow_c_stream__(requested_schema)


def _inode(file: Path) -> tuple[int, int] | None:
    try:
        status = file.stat()
    except OSError:
        return None
    return status.st_dev, status.st_ino
