"""Runs the migrations on the connection that the store hands over, or on `-x store=PATH`."""

from pathlib import Path

import duckdb_sqlalchemy.alembic_impl  # noqa: F401  (teaches Alembic the dialect)
from alembic import context
from sqlalchemy import Connection

from miner.store import schema
from miner.store.database import Database


def run(connection: Connection) -> None:
    context.configure(connection=connection, target_metadata=schema.metadata)
    with context.begin_transaction():
        context.run_migrations()


if "connection" in context.config.attributes:
    run(context.config.attributes["connection"])
else:
    path = Path(context.get_x_argument(as_dictionary=True)["store"])
    with Database(path) as database, database.transaction():
        run(database.connection)
