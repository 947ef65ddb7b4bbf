"""Goals in a real Python library, scored by that library's own tests."""

import json
import os
import re
import shlex
import shutil
import subprocess
import tempfile
import tomllib
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from kit.base import Goal, KitError, Score
from kit.cache import CACHE, Release, digest, once, python_with
from kit.hollow import hollow

PYTEST = [
    "pytest==8.4.2",
    "pytest-timeout==2.4.0",
    "iniconfig==2.3.1",
    "packaging==26.4",
    "pluggy==1.7.0",
    "pygments==2.21.1",
]
# A change to one of these makes the cached baselines stale.
SCORING_CODE = ["hollow.py", "library.py", "recorder.py"]
SECONDS_A_TEST = 30
SECONDS_A_FILE = 900
LAUNCHER = """\
#!/bin/sh
# Runs Python with this checkout and the test tools on its path.
PYTHONPATH="$(cd "$(dirname "$0")" && pwd)/{import_root}" exec {python} "$@"
"""
LITTER = ["__pycache__", ".pytest_cache"]

# Each test's name, and pytest's ids of the cases that must all pass for it to pass.
Tests = dict[str, list[str]]


def failing(tests: Tests, passed: set[str]) -> list[str]:
    return [name for name, cases in tests.items() if not passed.issuperset(cases)]


def copy(source: Path, target: Path) -> None:
    shutil.copytree(source, target, ignore=shutil.ignore_patterns(*LITTER), dirs_exist_ok=True)


def remove(path: Path) -> None:
    if path.is_dir():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)


class LibraryGoal(Goal):
    """The work that lies between two releases. `library.toml` describes it."""

    def __init__(self, folder: Path) -> None:
        super().__init__(folder)
        self.settings = tomllib.loads((folder / "library.toml").read_text())
        self.upstream = Release(**self.settings["upstream"])
        self.package = Path(self.settings["package"])
        self.import_root = Path(self.settings.get("import_root", "."))

    def python(self) -> Path:
        return python_with(PYTEST + self.settings.get("requires", []))

    def write_sources(self, project: Path) -> None:
        copy(Release(**self.settings["start"]).files(), project)

    def test_files(self) -> list[Path]:
        root = self.upstream.files()
        found = {path for pattern in self.settings["tests"] for path in root.glob(pattern)}
        return sorted(path.relative_to(root) for path in found)

    def write_start(self, project: Path) -> None:
        self.write_sources(project)
        for pattern in self.settings.get("remove", []):
            for path in list(project.glob(pattern)):
                remove(path)
        python = shlex.quote(str(self.python()))
        (project / "py").write_text(LAUNCHER.format(import_root=self.import_root, python=python))
        (project / "py").chmod(0o755)
        with (project / ".gitignore").open("a") as ignored:
            ignored.writelines(f"\n{pattern}/" for pattern in LITTER)
            ignored.write("\n")

    def score(self, project: Path) -> Score:
        counted, others = self.baseline()
        passed, log = self.run_tests(project)
        return Score(
            len(counted), failing(counted, passed), log, len(others), failing(others, passed)
        )

    def baseline(self) -> tuple[Tests, Tests]:
        """Splits the tests that upstream passes into those that fail at the start, and the rest."""

        def measure(folder: Path) -> None:
            with tempfile.TemporaryDirectory(dir=CACHE) as start:
                self.write_sources(Path(start))
                before, _ = self.run_tests(Path(start))
            after, log = self.run_tests(self.upstream.files())
            tests: Tests = {}
            for case in sorted(after):
                name = case if self.settings.get("count_cases") else case.partition("[")[0]
                tests.setdefault(name, []).append(case)
            new = failing(tests, before)
            asked = "|".join(self.settings.get("only", []))
            counted = {name: tests[name] for name in new if re.search(asked, name)}
            others = {name: cases for name, cases in tests.items() if name not in new}
            if not counted:
                raise KitError(f"no hidden test tells upstream from the start:\n{log}")
            (folder / "tests.json").write_text(json.dumps([counted, others], indent=1))

        kit = [Path(__file__).with_name(name).read_text() for name in SCORING_CODE]
        key = digest(json.dumps(self.settings), str(self.python()), *kit)
        folder = once(CACHE / f"{self.name}-baseline-{key}", measure)
        counted, others = json.loads((folder / "tests.json").read_text())
        return counted, others

    def run_tests(self, project: Path) -> tuple[set[str], str]:
        """Puts the project's package in place of upstream's, and runs upstream's tests."""
        upstream = self.upstream.files()
        if not (project / self.package).is_dir():
            raise KitError(f"{project} has no {self.package}")
        with tempfile.TemporaryDirectory(dir=CACHE) as scratch:
            tree = Path(scratch, "tree")
            copy(upstream, tree)
            remove(tree / self.package)
            copy(project / self.package, tree / self.package)
            for tests in (upstream / self.package).rglob("tests"):
                remove(tree / tests.relative_to(upstream))
                copy(tests, tree / tests.relative_to(upstream))
            shutil.copy(Path(__file__).with_name("recorder.py"), tree / "hidden_recorder.py")
            passed = Path(scratch, "passed")
            passed.touch()
            # A process for each file, so that a crash costs that file alone.
            with ThreadPoolExecutor(2) as pool:
                logs = list(
                    pool.map(lambda file: self.run_file(tree, file, passed), self.test_files())
                )
            return set(passed.read_text(encoding="utf-8").splitlines()), "".join(logs)

    def run_file(self, tree: Path, file: Path, passed: Path) -> str:
        options = ["-q", "--tb=short", "-p", "hidden_recorder", f"--timeout={SECONDS_A_TEST}"]
        try:
            return subprocess.run(
                [self.python(), "-m", "pytest", *options, "--continue-on-collection-errors", file],
                cwd=tree,
                env={
                    "PATH": os.environ["PATH"],
                    "HOME": str(tree.parent),
                    "PYTHONPATH": str(tree / self.import_root),
                    "PYTHONHASHSEED": "0",
                    "PYTHONUTF8": "1",
                    "HIDDEN_IGNORE": "\n".join(self.settings.get("ignore", [])),
                    "HIDDEN_PASSED": str(passed),
                },
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                encoding="utf-8",
                errors="replace",
                timeout=SECONDS_A_FILE,
                check=False,
            ).stdout
        except subprocess.TimeoutExpired:
            return f"{file} was stopped after {SECONDS_A_FILE} seconds\n"


class EmptiedGoal(LibraryGoal):
    """One release, with some of its modules emptied and their tests taken away."""

    def modules(self) -> list[Path]:
        return [self.package / name for name in self.settings["empty"]]

    def text(self) -> str:
        return super().text() + "\n" + "".join(f"- `{module}`\n" for module in self.modules())

    def test_files(self) -> list[Path]:
        return [module.parent / "tests" / f"test_{module.name}" for module in self.modules()]

    def write_sources(self, project: Path) -> None:
        copy(self.upstream.files(), project)
        for module in self.modules():
            path = project / module
            path.write_text(hollow(path.read_text(encoding="utf-8")), encoding="utf-8")
        for file in self.test_files():
            (project / file).unlink()
