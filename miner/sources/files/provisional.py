from pathlib import Path

from miner.core.load import Load


def loads_of(path: Path, loads: list[Load]) -> list[int]:
    own = [load for load in loads if load.source == str(path.resolve())]
    return [one.id for one in own if (one.origin or one.id) == (own[-1].origin or own[-1].id)]


def unchanged_file(load: Load, encoding: str | None) -> Path | None:
    return Path(load.source) if Path(load.source).exists() else None


def pass_over_whole(load: Load) -> None:
    load.position.pop("stage", None)
