import shutil
from pathlib import Path


def files(folder: Path) -> list[str]:
    """The paths of all files below `folder`, relative to it and sorted."""
    return sorted(p.relative_to(folder).as_posix() for p in folder.rglob("*") if p.is_file())


def take(source: Path, snapshot: Path) -> None:
    snapshot.mkdir(parents=True)
    for name in files(source):
        (snapshot / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy2(source / name, snapshot / name)
