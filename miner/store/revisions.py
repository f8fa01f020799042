"""Tells a store's format, and brings it up to this release's with Alembic."""

from __future__ import annotations

from typing import TYPE_CHECKING

from miner.core import resources
from miner.errors import StoreError
from miner.store import statements

if TYPE_CHECKING:
    from miner.store.database import Database


def known() -> list[str]:
    """Every revision, oldest first. A migration's file name starts with its revision."""
    folder = resources.folder("migrations") / "versions"
    return sorted(path.name.partition("_")[0] for path in folder.glob("[0-9]*.py"))


def is_current(db: Database) -> bool:
    """False for an older store or an empty database. Refuses anything else."""
    tables = {row.table_name for row in db.rows("store/tables")}
    if not tables:
        return False
    if not {"alembic_version", "_stream", "_monitors"} <= tables:
        raise StoreError(f"{db.path} is a DuckDB database but not a miner store; name another file")
    revision = db.rows("store/revision")[0].version_num
    if revision not in known():
        raise StoreError(f"{db.path} was written by a newer miner; upgrade miner to open it")
    return bool(revision == known()[-1])


def upgrade(db: Database) -> None:
    """Migrates and makes the views anew, in one transaction."""
    from alembic import command
    from alembic.config import Config

    config = Config(attributes={"connection": db.connection})
    config.set_main_option(
        "script_location", str(resources.folder("migrations")).replace("%", "%%")
    )
    with db.transaction():
        command.upgrade(config, "head")
        for view in statements.views():
            db.run(view)
    db.checkpoint()  # DDL left in the write-ahead log is where recovery has had its bugs
