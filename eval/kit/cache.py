"""Fetches pinned releases and tools from PyPI, once."""

import fcntl
import hashlib
import os
import shutil
import sys
import tarfile
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from kit.base import KitError, run

TEMP = Path(tempfile.gettempdir())
CACHE = Path(os.environ.get("AP_EVAL_CACHE", TEMP / "eval-cache")).resolve()
# Projects name this folder, so it is apart from the cache, which holds the answers.
TOOLS = Path(os.environ.get("AP_EVAL_TOOLS", TEMP / "eval-tools")).resolve()


def digest(*parts: str) -> str:
    return hashlib.sha256("\0".join(parts).encode()).hexdigest()[:12]


def once(folder: Path, fill: Callable[[Path], None]) -> Path:
    """Returns `folder`, after filling it unless an earlier call finished doing so."""
    folder.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    if folder.parent.stat().st_uid != os.getuid():
        raise KitError(f"{folder.parent} belongs to another user")
    done = folder / ".complete"
    with (folder.parent / f"{folder.name}.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not done.exists():
            shutil.rmtree(folder, ignore_errors=True)
            folder.mkdir()
            fill(folder)
            done.touch()
    return folder


def unpack(archive: Path, folder: Path) -> None:
    with tarfile.open(archive) as tar:
        tar.extractall(folder, filter="data")


@dataclass(frozen=True)
class Release:
    """A source distribution on PyPI."""

    name: str
    version: str
    sha256: str

    def files(self) -> Path:
        stem = f"{self.name}-{self.version}"
        return once(CACHE / f"{stem}-{self.sha256[:12]}", self._download) / stem

    def _download(self, folder: Path) -> None:
        # pip compares the hash before it runs anything in the archive.
        pin = folder / "requirements.txt"
        pin.write_text(f"{self.name}=={self.version} --hash=sha256:{self.sha256}\n")
        only_source = ["--no-deps", "--no-binary", self.name]
        run(sys.executable, "-m", "pip", "download", *only_source, "-r", pin, "-d", folder)
        unpack(next(folder.glob("*.tar.gz")), folder)


def python_with(packages: list[str]) -> Path:
    """Returns an interpreter that sees the standard library and exactly these packages."""

    def install(folder: Path) -> None:
        run(sys.executable, "-m", "venv", "--without-pip", folder)
        pip = [sys.executable, "-m", "pip", "--python", str(folder / "bin/python")]
        run(*pip, "install", "--no-deps", *packages)

    return once(TOOLS / digest(sys.version, *packages), install) / "bin/python"
