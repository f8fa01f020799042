"""The Python API: its docstrings' examples run, and a type checker knows its options."""

import doctest
import subprocess
import sys
from dataclasses import fields
from importlib.metadata import version
from pathlib import Path

import pytest

import miner
from miner.options.declaring import declared
from miner.options.input import InputOptions, Inputs
from miner.options.monitor import MonitorOptions, Settings

ROOT = Path(__file__).parent.parent
METHODS = {
    "Reader": "top rules changes explain report count sql status",
    "Store": "add_monitor drop_monitor set unload ingest add commit",
}


@pytest.mark.parametrize("name", ["open", "mine", "generate", "evaluate", "Reader", "Store"])
def test_each_public_function_has_an_example_that_runs(name, tmp_path, monkeypatch):
    """A method's example goes on from that of its class."""
    monkeypatch.chdir(tmp_path)
    public, names = getattr(miner, name), {"miner": miner}
    for part in [public, *(getattr(public, method) for method in METHODS.get(name, "").split())]:
        test = doctest.DocTestParser().get_doctest(part.__doc__, names, part.__name__, None, 0)
        failed, attempted = doctest.DocTestRunner().run(test, clear_globs=False)
        assert attempted and not failed, part.__name__
        names = test.globs
    if "store" in names:
        names["store"].close()


def test_a_type_checker_finds_a_misspelled_option(tmp_path):
    (script := tmp_path / "script.py").write_text(
        "import miner\n"
        'miner.open("s", min_support=0.1).top(with_=["a"], last="7d")\n'
        'miner.open("s", min_suport=0.1)\n'
        'miner.mine("s", closed="yes")\n'
    )
    command = [sys.executable, "-m", "mypy", "--no-error-summary", script]
    found = subprocess.run(command, cwd=ROOT, capture_output=True, text=True).stdout.splitlines()
    assert {line.split(":")[1] for line in found if ": error:" in line} == {"3", "4"}


@pytest.mark.parametrize(("group", "checked"), [(MonitorOptions, Settings), (InputOptions, Inputs)])
def test_each_declared_option_has_a_place_for_its_value(group, checked):
    assert set(declared(group)) == {field.name for field in fields(checked)}


def test_a_misspelled_option_is_refused(db):
    with pytest.raises(miner.UsageError, match=r"min_suport is not an option here.*min_support"):
        miner.open(db, min_suport=0.1)


def test_the_command_tells_its_version(cli):
    assert cli("--version").out == f"miner {version('miner')}\n"
