"""What every kind of goal provides."""

import re
import subprocess
from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from pathlib import Path


class KitError(Exception):
    """The kit cannot go on, for a reason that its user can act on."""


@dataclass
class Score:
    tests: int
    failed: list[str]
    log: str
    # The tests that are not counted because they already pass at the start.
    others: int = 0
    regressions: list[str] = field(default_factory=list)

    @property
    def passed(self) -> int:
        return self.tests - len(self.failed)

    def __str__(self) -> str:
        counted = f"{self.passed} of {self.tests} hidden tests passed"
        broken = f"; {len(self.regressions)} of {self.others} other tests regressed"
        return counted + (broken if self.others else "")


class Goal(ABC):
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.name = folder.name

    def text(self) -> str:
        return (self.folder / "goal.md").read_text(encoding="utf-8")

    def test_command(self) -> str | None:
        """The command that the goal's text gives for a project's existing tests, if any."""
        stated = re.search(r"tests run with `([^`]+)`", " ".join(self.text().split()))
        return stated[1] if stated else None

    def prepare(self, project: Path) -> None:
        """Makes `project` a repository whose one commit holds the starting files."""
        if project.exists() and any(project.iterdir()):
            raise KitError(f"{project} is not empty")
        project.mkdir(parents=True, exist_ok=True)
        self.write_start(project)
        for args in (
            ["init", "--initial-branch=main"],
            ["config", "user.name", "Evaluation"],
            ["config", "user.email", "evaluation@example.com"],
            ["add", "--all", "--force"],
            ["commit", "--allow-empty", "--no-gpg-sign", "--message=Start"],
        ):
            run("git", "-C", project, *args)

    @abstractmethod
    def write_start(self, project: Path) -> None:
        """Writes the starting files into an empty folder."""

    @abstractmethod
    def score(self, project: Path) -> Score:
        """Runs the hidden tests on the files in `project`, committed or not."""


def run(*command: str | Path) -> str:
    """Returns the output of a command that must succeed."""
    result = subprocess.run(command, capture_output=True, encoding="utf-8", check=False)
    if result.returncode != 0:
        raise KitError(f"{' '.join(map(str, command))} failed:\n{result.stdout}{result.stderr}")
    return result.stdout
