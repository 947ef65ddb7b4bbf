"""Goals for an empty folder, whose hidden tests are kept in the kit."""

import os
import re
import subprocess
import sys
from pathlib import Path

from kit.base import Goal, Score


class SmallGoal(Goal):
    def write_start(self, project: Path) -> None:
        """There are no starting files."""

    def score(self, project: Path) -> Score:
        log = subprocess.run(
            [sys.executable, "-B", "-m", "unittest", "--verbose", f"{self.name}.hidden"],
            cwd=self.folder.parent,
            env={**os.environ, "SOLUTION": str(project)},
            capture_output=True,
            text=True,
            check=False,
        ).stderr
        tests = int(re.findall(r"^Ran (\d+) test", log, re.MULTILINE)[-1])
        failed = set(re.findall(r"^(?:FAIL|ERROR): (\w+)", log, re.MULTILINE))
        return Score(tests, sorted(failed), log)
