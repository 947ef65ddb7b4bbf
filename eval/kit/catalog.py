"""Finds the goals under `goals/`."""

import tomllib
from pathlib import Path

from kit.base import Goal
from kit.jq import JqGoal
from kit.library import EmptiedGoal, LibraryGoal
from kit.small import SmallGoal


def load(folder: Path) -> Goal:
    settings = folder / "library.toml"
    if settings.exists():
        emptied = "empty" in tomllib.loads(settings.read_text())
        return EmptiedGoal(folder) if emptied else LibraryGoal(folder)
    return JqGoal(folder) if folder.name == "jq" else SmallGoal(folder)


def all_goals() -> dict[str, Goal]:
    texts = sorted(Path(__file__).resolve().parent.parent.glob("goals/*/goal.md"))
    return {text.parent.name: load(text.parent) for text in texts}
