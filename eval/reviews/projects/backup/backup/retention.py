import shutil
from pathlib import Path


def prune(vault: Path, keep: int) -> list[str]:
    """Removes all but the newest `keep` snapshots, and returns the names of those removed."""
    if keep < 1:
        raise ValueError("keep at least one snapshot")
    old = sorted(p for p in vault.iterdir() if p.is_dir())[:-keep]
    for snapshot in old:
        shutil.rmtree(snapshot)
    return [snapshot.name for snapshot in old]
