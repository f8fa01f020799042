import pytest
from streams import Ran

from miner import commands


@pytest.fixture
def db(tmp_path):
    return tmp_path / "store.duckdb"


@pytest.fixture
def cli(capsys):
    """Runs a command line in this process."""

    def run(*arguments):
        capsys.readouterr()
        code = commands.run([str(argument) for argument in arguments])
        return Ran(code, *capsys.readouterr())

    return run
