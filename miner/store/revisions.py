"""The store's formats, and Alembic's way from any of them to the newest."""

from sqlalchemy import Connection

from miner.core import resources


def known() -> list[str]:
    """Every revision, oldest first. A migration's file name starts with its revision."""
    folder = resources.folder("migrations") / "versions"
    return sorted(path.name.partition("_")[0] for path in folder.glob("[0-9]*.py"))


def migrate(connection: Connection) -> None:
    from alembic import command
    from alembic.config import Config

    config = Config(attributes={"connection": connection})
    config.set_main_option(
        "script_location", str(resources.folder("migrations")).replace("%", "%%")
    )
    command.upgrade(config, "head")
