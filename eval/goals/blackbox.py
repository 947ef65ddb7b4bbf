"""Runs the program in the folder that `SOLUTION` names, as its user would."""

import os
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path


class ProgramTest(unittest.TestCase):
    program: str

    def setUp(self) -> None:
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)
        self.path = Path(os.environ["SOLUTION"], self.program).resolve()
        # Else the interpreter's own complaint would pass for the program's.
        self.assertTrue(self.path.is_file(), f"{self.program} is missing")

    def write(self, name: str, text: str) -> str:
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text.encode())
        return name

    def start(self, *arguments: str, stdin: str = "") -> subprocess.CompletedProcess[str]:
        interpreter = [sys.executable, "-B"] if self.path.suffix == ".py" else ["node"]
        return subprocess.run(
            [*interpreter, str(self.path), *arguments],
            input=stdin,
            cwd=self.folder,
            env={"PATH": os.environ["PATH"], "HOME": str(self.folder), "PYTHONUTF8": "1"},
            capture_output=True,
            encoding="utf-8",
            timeout=60,
            check=False,
        )

    def output(self, *arguments: str, stdin: str = "") -> str:
        result = self.start(*arguments, stdin=stdin)
        self.assertEqual(result.returncode, 0, result.stderr)
        return result.stdout

    def lines(self, *arguments: str, stdin: str = "") -> list[str]:
        return self.output(*arguments, stdin=stdin).splitlines()

    def error(self, status: int, *arguments: str, stdin: str = "") -> str:
        """Expects a message, no output and no stack trace."""
        result = self.start(*arguments, stdin=stdin)
        self.assertEqual((result.returncode, result.stdout), (status, ""), arguments)
        self.assertRegex(result.stderr, r"\S")
        self.assertNotRegex(result.stderr, r"Traceback \(most|\n    at ")
        return result.stderr
