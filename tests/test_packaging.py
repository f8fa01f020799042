"""The wheel works away from the checkout and adds one top-level name."""

import json
import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

ROOT = Path(__file__).parent.parent


def run(*command, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stderr
    return done


def test_the_wheel_is_whole_and_does_the_main_job(tmp_path):
    source, site = tmp_path / "source", tmp_path / "site"
    for folder in ("miner", "sql", "migrations"):
        shutil.copytree(
            ROOT / folder, source / folder, ignore=shutil.ignore_patterns("__pycache__")
        )
    wanted = {path.relative_to(source).as_posix() for path in source.rglob("*") if path.is_file()}
    for name in ("pyproject.toml", "README.md", "cli.py"):
        shutil.copy(ROOT / name, source)
    pip = (sys.executable, "-m", "pip")
    run(*pip, "wheel", "--no-deps", "--no-build-isolation", "--wheel-dir", tmp_path, source)
    (wheel,) = tmp_path.glob("*.whl")
    packed = {name for name in zipfile.ZipFile(wheel).namelist() if ".dist-info/" not in name}
    assert packed == {name if name.startswith("miner/") else f"miner/{name}" for name in wanted}

    run(*pip, "install", "--no-deps", "--no-index", "--target", site, wheel)
    (tmp_path / "day.dat").write_text("a b\na\n")
    away = {"cwd": tmp_path, "env": os.environ | {"PYTHONPATH": str(site)}}
    where = run(sys.executable, "-c", "import miner; print(miner.__file__)", **away).stdout
    assert where.startswith(str(site))
    run(site / "bin" / "miner", "ingest", "day.duckdb", "day.dat", **away)
    rows = json.loads(run(site / "bin" / "miner", "top", "day.duckdb", "--json", **away).stdout)
    assert [(row["items"], row["count"]) for row in rows] == [
        (["a"], 2),
        (["b"], 1),
        (["a", "b"], 1),
    ]


def imported_by(*arguments):
    lines = run(sys.executable, "-X", "importtime", ROOT / "cli.py", *arguments).stderr.splitlines()
    return {line.rpartition("|")[2].strip() for line in lines if line.startswith("import time")}


def test_each_command_loads_only_what_it_needs(db, tmp_path):
    (tmp_path / "day.dat").write_text("a b\na\n")
    run(sys.executable, ROOT / "cli.py", "ingest", db, tmp_path / "day.dat")  # compiles, if need be
    assert not imported_by("ingest", db, tmp_path / "day.dat", "--again") & {
        "alembic",
        "pandas",
        "scipy.linalg",
    }
    assert "duckdb" in (top := imported_by("top", db))
    assert not top & {"numba", "alembic", "pandas"}
    assert not imported_by("--help") & {"numpy", "duckdb", "sqlalchemy", "pyarrow"}
