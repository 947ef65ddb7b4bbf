"""A scratch repository with a home, a PATH and an environment of its own."""

import os
import shutil
import signal
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from subprocess import DEVNULL, STDOUT, Popen
from threading import Timer

# Nothing else is on PATH, so that no program can find an agent that the machine has.
TOOLS = """basename bash cat cksum cp cut date df dirname env git grep head ls mkdir mv node ps rm
    sed sh sleep sort tail touch tr uname wc which""".split()
GIT_CONFIG = """[user]
name = Benchmark
email = benchmark@example.invalid
[init]
defaultBranch = main
[gc]
autoDetach = false
"""
PATIENCE_SECONDS = 900


class Failure(Exception):
    """A program did not do what was being timed, so there is no figure."""


@dataclass(frozen=True)
class Outcome:
    started: float
    seconds: float
    output: str


def find(program: str) -> str:
    path = shutil.which(program)
    if path is None:
        raise Failure(f"`{program}` is not on PATH; install it")
    return path


class Site:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.repo, self.home, self.bin = folder / "repo", folder / "home", folder / "bin"
        # Where confined agents and gates may leave notes for the benchmark.
        self.notes = folder / "notes"
        for made in (self.repo, self.home, self.bin, self.notes, folder / "tmp"):
            made.mkdir(parents=True)
        self.env = {
            "HOME": str(self.home),
            "PATH": str(self.bin),
            "TMPDIR": str(folder / "tmp"),
            "NOTES": str(self.notes),
            "LANG": "C.UTF-8",
            "TERM": "xterm-256color",
            "DO_NOT_TRACK": "1",
            "DISABLE_TELEMETRY": "1",
        }
        for tool in TOOLS:
            self.link(tool)
        self.write({".gitconfig": GIT_CONFIG}, self.home)
        self.run("git", "init", "--quiet")

    def link(self, program: str, path: str | Path | None = None) -> None:
        (self.bin / program).symlink_to(path or find(program))

    def write(self, files: Mapping[str, str], folder: Path | None = None) -> None:
        for name, text in files.items():
            path = (folder or self.repo) / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text)

    def commit(self, files: Mapping[str, str]) -> None:
        self.write(files)
        self.run("git", "add", "--all")
        self.run("git", "commit", "--quiet", "--message=Start")

    @contextmanager
    def running(self, *command: str | Path, log: str = "background") -> Iterator[Popen[bytes]]:
        """The program does not outlive the block."""
        with (self.folder / log).open("w") as output:
            process = Popen(
                command,
                cwd=self.repo,
                env=self.env,
                stdin=DEVNULL,
                stdout=output,
                stderr=STDOUT,
                start_new_session=True,
            )

        def end() -> None:
            if process.poll() is None:
                os.killpg(process.pid, signal.SIGKILL)

        # `wait` with a timeout would poll, and so blur short times.
        watchdog = Timer(PATIENCE_SECONDS, end)
        watchdog.start()
        try:
            yield process
        finally:
            watchdog.cancel()
            end()
            process.wait()

    def run(self, *command: str | Path, may_fail: bool = False) -> Outcome:
        started = time.monotonic()
        with self.running(*command, log="output") as process:
            code = process.wait()
            seconds = time.monotonic() - started
        output = (self.folder / "output").read_text(errors="replace")
        if code and not may_fail:
            raise Failure(f"`{' '.join(map(str, command))}` exited with {code}:\n{output[-2000:]}")
        return Outcome(started, seconds, output)

    def run_weighed(self, *command: str | Path, may_fail: bool = False) -> tuple[Outcome, int]:
        """Also gives the peak resident bytes of its largest process."""
        # A child of Python's would count Python's memory as its own.
        report = self.folder / "memory"
        weigh = [find("time"), "--quiet", "--format=%M", f"--output={report}"]
        outcome = self.run(*weigh, *command, may_fail=may_fail)
        return outcome, int(report.read_text()) * 1024
