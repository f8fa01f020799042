"""Prints the lowest versions that pyproject.toml allows: `python .ci/lowest.py [EXTRA]...`."""

import re
import sys
import tomllib
from pathlib import Path

project = tomllib.loads(Path("pyproject.toml").read_text("utf-8"))["project"]
extras = [one for extra in sys.argv[1:] for one in project["optional-dependencies"][extra]]
for requirement in project["dependencies"] + extras:
    if not (floor := re.match(r"([\w.-]+)>=([\w.]+)", requirement)):
        sys.exit(f"give {requirement} a lowest version in pyproject.toml")
    print(f"{floor[1]}=={floor[2]}")
