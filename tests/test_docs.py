"""Every `console` and `python` block of the docs runs, beside a copy of `examples/`."""

import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import typer

from miner import commands

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^```(console|python)\n(.*?)^```", re.MULTILINE | re.DOTALL)


def run_line(line, cli):
    """Returns what it printed. A plain `miner` command runs in this process, which is quicker."""
    words = shlex.split(line, comments=True)
    if words[0] == "miner" and not any(word in ("|", "<", ">", "&&") for word in words):
        ran = cli(*words[1:])
        assert ran.code == 0, f"{line}\n{ran.err}"
        return ran.out + ran.err
    script = f'miner() {{ "{sys.executable}" "{ROOT / "cli.py"}" "$@"; }}\n{line}'
    ran = subprocess.run(["sh", "-ec", script], capture_output=True, text=True)
    assert ran.returncode == 0, f"{line}\n{ran.stderr}"
    return ran.stdout + ran.stderr


@pytest.mark.parametrize(
    "page", [page for page in PAGES if BLOCK.search(page.read_text())], ids=lambda page: page.name
)
def test_the_examples_run_and_print_what_is_shown(page, tmp_path, monkeypatch, cli):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    names = {}
    for language, block in BLOCK.findall(page.read_text()):
        if language == "python":
            exec(compile(block, page.name, "exec"), names)
            continue
        for step in re.split(r"^\$ ", block.replace("\\\n", ""), flags=re.MULTILINE)[1:]:
            line, *shown = step.strip().splitlines()
            printed = " ".join(run_line(line, cli).split())
            for expected in shown:
                for part in expected.split("..."):
                    assert " ".join(part.split()) in printed, line


def leaves(command, path=()):
    for name, sub in getattr(command, "commands", {}).items():
        yield from leaves(sub, (*path, name))
    if not hasattr(command, "commands"):
        yield " ".join(path), command


def test_every_command_and_option_is_documented():
    manual = "".join(page.read_text() for page in PAGES)
    reference = (ROOT / "docs" / "commands.md").read_text()
    for name, command in leaves(typer.main.get_command(commands.application())):
        assert f"`miner {name}" in reference
        for parameter in command.params:
            if parameter.opts[0].startswith("-"):
                assert any(re.search(rf"{opt}\b(?!-)", manual) for opt in parameter.opts), name


def test_links_lead_somewhere():
    for page in PAGES:
        for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
            linked = page.parent / target if target else page
            assert linked.exists(), f"{page.name} links to {target}"
            if anchor:
                headings = re.findall(r"^#+ (.*)", linked.read_text(), re.MULTILINE)
                slugs = [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]
                assert anchor in slugs, f"{page.name} links to {target}#{anchor}"
