"""The store's formats, and Alembic's way from any of them to the newest."""

from sqlalchemy import Connection

from miner.core import resources
from miner.store import schema, statements


def known() -> list[str]:
    """Every revision, oldest first. A migration's file name starts with its revision."""
    folder = resources.folder("migrations") / "versions"
    return sorted(path.name.partition("_")[0] for path in folder.glob("[0-9]*.py"))


def create(connection: Connection) -> None:
    """Gives an empty database what the migrations would, without the time to load Alembic."""
    schema.metadata.create_all(connection, checkfirst=False)
    counts = "t set_aside kept_after items_in_use newest_load steps waiting dropped_ids"
    nothing: dict[str, object] = dict.fromkeys([*counts.split(), "read_anew_after"], 0)
    nothing |= {"inputs": "{}", "clock": "{}", "recent": "{}", "undo": "[]", "traced_from": 1}
    connection.execute(schema.stream.insert(), nothing)
    connection.execute(statements.statement("store/stamp_revision"), {"revision": known()[-1]})


def migrate(connection: Connection) -> None:
    from alembic import command
    from alembic.config import Config

    config = Config(attributes={"connection": connection})
    config.set_main_option(
        "script_location", str(resources.folder("migrations")).replace("%", "%%")
    )
    command.upgrade(config, "head")
