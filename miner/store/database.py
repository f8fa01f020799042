"""One connection to a store, and the errors of opening and using it."""

from __future__ import annotations

import logging
import os
import shutil
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, nullcontext, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self
from weakref import WeakSet, finalize

import duckdb
import sqlalchemy
from sqlalchemy import URL, Executable
from sqlalchemy.exc import DBAPIError, SQLAlchemyError
from sqlalchemy.pool import NullPool

from miner.errors import MinerError, StoreBusyError, StoreError, UsageError
from miner.store import copying, failures, files, lock, reading_only, revisions, schema, statements

if TYPE_CHECKING:
    import pyarrow as pa

log = logging.getLogger("miner")
_CONFIG: dict[str, Any] = {
    "storage_compatibility_version": "v1.0.0",  # any DuckDB client can read the file
    "autoinstall_known_extensions": False,
    "python_enable_replacements": False,
    "asof_loop_join_threshold": 0,  # DuckDB takes any Arrow stream for a table of one row
    "checkpoint_threshold": "1TB",  # see `Database.tidy`
}
#: A checkpoint is due after this many bytes. A reader of a held store replays as many.
_CHECKPOINT_BYTES = 8 << 20
_FRUGAL = 150_000_000  # bytes a core
#: A store of this many rows is vacuumed on closing only if this share of them is deleted.
_LARGE_ROWS, _DELETED_SHARE = 2_000_000, 0.1
_ROWS_A_THREAD = 122_880  # DuckDB's row group
#: DuckDB's file lock keeps other processes out, but not a second connection of this one.
_open: WeakSet[Database] = WeakSet()
_opening = threading.RLock()

#: The name of a file in `sql/`, or a SQLAlchemy statement.
Statement = str | Executable
Bound = tuple[Any, dict[str, Any]]


class Database:
    """Opens a store, creating or upgrading it unless `read_only`.

    `file` is a copy to open in place of `path`. A writer that `borrows` may open a store whose
    holder has let go of it for a while.
    Among a statement's parameters, an Arrow table is offered as a table of that name.
    Outside `transaction`, each statement commits by itself.
    """

    def __init__(
        self,
        path: Path,
        *,
        read_only: bool = False,
        file: Path | None = None,
        borrows: bool = False,
    ) -> None:
        self.path, self.read_only = path, read_only
        #: The format that the file had, if that was an older one.
        self.upgraded_from: str | None = None
        self._file = (file or path).resolve()
        self._in_transaction = self._broken = False
        self._bytes_written = 0
        self._locks, self._session = ExitStack(), ExitStack()
        finalize(self, _close_all, self._session, self._locks).atexit = False
        self._open(borrows=borrows)

    def _open(self, *, borrows: bool) -> None:
        try:
            with _opening:
                self._open_file(borrows)
            if not self._is_current():
                self._upgrade()
        except BaseException:
            self.close()
            raise

    def _open_file(self, borrows: bool) -> None:
        path, file = self.path, self._file
        inode = _inode(file)
        if others := [db for db in _open if db._file == file or db._inode == inode]:
            if borrows:
                raise files.HeldError(path, "this process")
            # DuckDB would hand out its open instance even if another file has the name by now.
            if not all(self.read_only and db.read_only and db._inode == inode for db in others):
                raise StoreBusyError(f"{path} is already open in this process; close it first")
        elif self.read_only:
            if not files.has_database(file, path):
                raise files.NoStoreError(path)
            if holder := lock.holder(file, lock.WRITER) or lock.holder(file, lock.LENT):
                raise files.HeldError(path, holder)
        else:
            self._prepare_to_write(borrows)
        self._connect()

    def _prepare_to_write(self, borrows: bool) -> None:
        path, file = self.path, self._file
        if files.has_database(file, path) and files.is_sealed(file):
            raise StoreError(
                f"{path} is a read-only copy; write to the store itself, or copy this file and "
                "`chmod u+w` the copy"
            )
        if not file.parent.is_dir():
            raise StoreError(f"there is no folder {path.parent}; create it first")
        with self._explained(), failures.beside(path):
            is_ours = self._locks.enter_context(lock.holding(file, lock.WRITER))
            if not borrows and (lender := lock.holder(file, lock.LENT)):
                raise files.HeldError(path, lender)
            if not is_ours:
                raise files.HeldError(path, lock.holder(file, lock.WRITER) or "another process")
            if not files.has_database(file, path):  # asked again, now that no other can create it
                _create(file)
            self._locks.enter_context(lock.gate_for_copiers(file))

    def _connect(self) -> None:
        engine = sqlalchemy.create_engine(
            URL.create("duckdb"),
            poolclass=NullPool,
            connect_args={
                # The prefix keeps DuckDB from guessing the kind of file from its name.
                "database": f"duckdb:{self._file}",
                "read_only": self.read_only,
                "config": _CONFIG | {"temp_directory": self._spill_folder()},
            },
        )
        pin = self._session.enter_context(ExitStack())  # it must outlast the connection
        with self._explained(), failures.beside(self.path):
            self.connection = engine.connect()
            self._session.callback(engine.dispose)
            self._session.callback(self.connection.close)
            pin.enter_context(lock.pinning(self._file, shared=self.read_only))
        self._inode = _inode(self._file)
        _open.add(self)

    def _spill_folder(self) -> str:
        """DuckDB makes it if memory runs short. Its own choice would begin with our prefix.

        A reader has none: others could read what it spilled, and a kill would leave that behind.
        """
        return "" if self.read_only else f"{self._file}.tmp"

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
        if revision != revisions.known()[-1]:
            self.upgraded_from = revision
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
        can_write = os.access(self._file, os.W_OK) and os.access(self._file.parent, os.W_OK)
        if files.is_sealed(self._file) or not can_write:
            raise files.OutdatedError(self.path)
        self._disconnect()
        Database(self.path, file=self._file).close()
        with _opening:
            self._open_file(borrows=False)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        with self._locks:
            self._disconnect()
        self._broken = False

    def _disconnect(self) -> None:
        # A writer's last act is a checkpoint.
        writes = not self.read_only and self in _open
        quiet = copying.gate(self._file, shared=False, patience=2) if writes else nullcontext()
        with quiet, _opening, self._session:
            _open.discard(self)
            if writes and not self._broken:
                self._put_off_vacuum()
            if self._broken and not self.connection.closed:
                self.connection.invalidate()  # closing would try a rollback

    def _put_off_vacuum(self) -> None:
        """Merging half-empty row groups rewrites them. In a large store that can wait for more."""
        with suppress(duckdb.Error, SQLAlchemyError, MinerError):  # closing must go on
            if (rows := self.rows("store/stored_rows")[0][0]) >= _LARGE_ROWS:
                counts = (f"(SELECT count(*) FROM {name})" for name in schema.metadata.tables)
                (live,) = self.rows(sqlalchemy.text(f"SELECT {' + '.join(counts)}"))[0]
                if rows - live < _DELETED_SHARE * rows:
                    self._driver.execute("SET max_vacuum_tasks = 0")

    @property
    def is_wanted(self) -> bool:
        """Whether another writer is knocking, and waits for this one to `let_go`."""
        return lock.holder(self._file, lock.KNOCK) is not None

    def let_go(self) -> None:
        """Closes the store, and opens it again once those who knock have had their turn.

        Meanwhile other writers go on waiting, and readers take copies. Anything in the store may
        have changed afterwards. If this is interrupted, the store stays closed.
        """
        assert not self._in_transaction and not self.read_only
        with failures.beside(self.path), lock.holding(self._file, lock.LENT):
            self.close()
            self._bytes_written, tell_at = 0, time.monotonic() + 10
            while True:
                try:
                    if not self.is_wanted:
                        return self._open(borrows=True)
                except files.HeldError as error:
                    if time.monotonic() >= tell_at:
                        log.info("%s; waiting to go on.", error.held)
                        tell_at = float("inf")
                time.sleep(0.02)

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
                reading_only.check(sql)
                with self._driver.duplicate() as own:  # what it sets or makes ends with it
                    return own.execute("BEGIN READ ONLY").sql(sql).to_arrow_table()
            except duckdb.Error as error:
                message = " ".join(str(error).partition("\n\nLINE")[0].split())
                raise UsageError(message) from None

    @contextmanager
    def frugally(self) -> Iterator[None]:
        """For one plain read or write of many baskets, which DuckDB would otherwise cache.

        It leaves room for all that cannot be evicted. No other statement is ever limited.
        """
        (held,) = self.rows("store/memory_held")[0]
        self._driver.execute(f"SET memory_limit = '{held + _FRUGAL * (os.cpu_count() or 1)}B'")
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
        """Makes a checkpoint if one is due, no transaction is open and no reader is copying.

        DuckDB's own rule would not wait for readers, and overlooks large inserts, which bypass
        the log: the file would grow for as long as the batches are large.
        """
        if self._in_transaction:
            return
        wal = Path(copying.log_of(self._file))
        written = max(self._bytes_written, wal.stat().st_size if wal.exists() else 0)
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


def _create(file: Path) -> None:
    """Makes an empty database in one step, so that a shorter file is always a damaged one."""
    new = file.with_name(f".{file.name}.new")
    new.unlink(missing_ok=True)
    try:
        duckdb.connect(f"duckdb:{new}", config=_CONFIG).close()
        if file.exists():
            shutil.copymode(file, new)
        Path(copying.log_of(file)).unlink(missing_ok=True)  # that of a store that was deleted
        new.replace(file)
    finally:
        new.unlink(missing_ok=True)


def _close_all(*stacks: ExitStack) -> None:
    for stack in stacks:
        stack.close()


def _inode(file: Path) -> tuple[int, int] | None:
    try:
        status = file.stat()
    except OSError:
        return None
    return status.st_dev, status.st_ino
