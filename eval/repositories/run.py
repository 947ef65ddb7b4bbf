#!/usr/bin/env python3
"""Runs `ap` with no configuration on clones of real repositories, and says how each run went.

Only the Architect is a real agent. The Implementer makes the edit that `list.toml` gives, and the
judges pass it, so that the result depends on nothing but the commands, the hooks and the sandbox.
"""

from __future__ import annotations

import argparse
import json
import os
import pwd
import shlex
import shutil
import subprocess
import sys
import tempfile
import time
import tomllib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

KIT = Path(__file__).resolve().parent
IDENTITY = {
    f"GIT_{who}_{what}": value
    for who in ("AUTHOR", "COMMITTER")
    for what, value in (("NAME", "Evaluation"), ("EMAIL", "evaluation@example.com"))
}


@dataclass(frozen=True)
class Options:
    clones: Path
    out: Path
    ap: Path
    architect: list[str]
    writable: list[str]
    user: pwd.struct_passwd | None
    namespaces: bool
    flags: list[str]


@dataclass(frozen=True)
class Trial:
    """One run, on a copy of the clone and with an `AP_HOME` of its own."""

    repository: dict[str, str]
    options: Options

    @property
    def name(self) -> str:
        return self.repository["name"].split("/")[1]

    @property
    def folder(self) -> Path:
        return self.options.out / self.name

    @property
    def project(self) -> Path:
        return self.folder / "checkout" / self.name

    def prepare(self) -> None:
        shutil.copytree(self.options.clones / self.name, self.project, symlinks=True)
        # An ordinary user may be unable to read these where they are.
        tools = self.folder / "tools"
        tools.mkdir()
        for source in (KIT / "scripted_agent.py", KIT / "without_namespaces.py"):
            shutil.copy(source, tools)
        (tools / "edit.json").write_text(json.dumps(self.repository))
        scripted = [sys.executable, str(tools / "scripted_agent.py"), str(tools / "edit.json")]
        (self.folder / "home").mkdir(mode=0o700)
        (self.folder / "home/config.toml").write_text(
            'agent = "scripted"\nroles.architect = "architect"\nschedule.auto = false\n'
            f"sandbox.writable = {json.dumps(self.options.writable)}\n"
            f'[agents.scripted]\nkind = "command"\ncommand = {json.dumps(scripted)}\n'
            f'[agents.architect]\nkind = "command"\n'
            f"command = {json.dumps(self.options.architect)}\n"
        )
        if user := self.options.user:
            subprocess.run(
                ["chown", "-hR", f"{user.pw_uid}:{user.pw_gid}", self.folder], check=True
            )

    def ap(self, *args: str, output: Path) -> None:
        command = [str(self.options.ap), *args]
        if not self.options.namespaces:
            command = [sys.executable, str(self.folder / "tools/without_namespaces.py"), *command]
        env = {**IDENTITY, **os.environ, "AP_HOME": str(self.folder / "home")}
        if user := self.options.user:
            env |= {"HOME": user.pw_dir, "USER": user.pw_name, "LOGNAME": user.pw_name}
        with output.open("w") as file:
            subprocess.run(
                command,
                cwd=self.project,
                env=env,
                stdin=subprocess.DEVNULL,
                stdout=file,
                stderr=subprocess.STDOUT,
                user=user.pw_uid if user else None,
                group=user.pw_gid if user else None,
                extra_groups=[] if user else None,
            )

    def run(self) -> dict[str, Any]:
        started, log = time.monotonic(), self.folder / "ap.log"
        self.ap("setup", "--yes", *self.options.flags, self.repository["goal"], output=log)
        seconds = round(time.monotonic() - started)
        if not (self.project / ".ap/state.json").exists():
            sys.exit(f"ap did not start on {self.name}:\n{log.read_text()}")
        self.ap("status", "--json", output=self.folder / "status.json")
        status = json.loads((self.folder / "status.json").read_text())
        state = json.loads((self.project / ".ap/state.json").read_text())
        results = state["ending"].get("results") or state["baseline"]
        counts = [result["tests"] for result in results if "tests" in result]
        counts = [count for count in counts if count["passed"] is not None]
        return {
            "name": self.repository["name"],
            "landed": state["status"] == "completed" and state["tip"] != state["base"],
            "questions": [question["text"] for question in status["questions"]],
            **{key: state["brief"][key] for key in ("setup", "gates", "final_gates")},
            "tests_run": sum(map(tests_run, counts)) if counts else None,
            "failing": [result["command"] for result in results if "failure" in result],
            "architect_calls": sum(
                job["work"] in ("plan", "find_commands") for job in state["ledger"]
            ),
            "seconds": seconds,
        }


def tests_run(count: dict[str, Any]) -> int:
    return int(count["passed"] + len(count["failed"]) - count.get("surplus_names", 0))


def show(result: dict[str, Any]) -> None:
    tests = "an uncounted number of" if result["tests_run"] is None else result["tests_run"]
    print(
        f"{result['name']}: {'landed' if result['landed'] else 'NOT LANDED'}, "
        f"questions: {len(result['questions'])}, {tests} tests ran, "
        f"calls of the Architect: {result['architect_calls']}, {result['seconds']} s"
    )
    for key in ("setup", "gates", "final_gates", "failing", "questions"):
        for line in result[key]:
            print(f"  {key:<12}{line}")
    sys.stdout.flush()


def read_arguments() -> tuple[list[str], Options]:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("clones", type=Path, help="a folder with a clone of each repository, under its own name")
    add("names", nargs="*", help="the repositories to run, such as uuid; by default all")
    add("--architect", required=True, metavar="COMMAND", help="a `command` agent")
    add("--writable", action="append", default=[], metavar="PATH", help="for that agent's files")
    add("--ap", default="ap", help="the program to try")
    add("--out", type=Path, help="where the runs are kept; by default a new temporary folder")
    add("--user", help="run ap as this user, which takes root")
    add("--no-namespaces", action="store_true", help="forbid them, as most containers do")
    add("--no-plan", action="store_true", help="pass --no-plan to ap")
    args = parser.parse_intermixed_args()
    ap = shutil.which(args.ap) or parser.error(f"there is no program {args.ap}; give --ap")
    try:
        user = pwd.getpwnam(args.user) if args.user else None
    except KeyError:
        parser.error(f"there is no user {args.user}")
    if not args.out:
        args.out = Path(tempfile.mkdtemp(prefix="ap-repositories-"))
        args.out.chmod(0o755)
    return args.names, Options(
        clones=args.clones.resolve(),
        out=args.out.resolve(),
        ap=Path(ap).resolve(),
        architect=shlex.split(args.architect),
        writable=[str(Path(path).resolve()) for path in args.writable],
        user=user,
        namespaces=not args.no_namespaces,
        flags=["--no-plan"] if args.no_plan else [],
    )


def main() -> None:
    names, options = read_arguments()
    listed = tomllib.loads((KIT / "list.toml").read_text())["repository"]
    known = {trial.name: trial for trial in (Trial(entry, options) for entry in listed)}
    if unknown := [name for name in names if name not in known]:
        sys.exit(f"{unknown[0]} is not in the list, which has: {', '.join(known)}")
    trials = [known[name] for name in dict.fromkeys(names) or known]
    for trial in trials:
        if not (options.clones / trial.name / ".git").exists():
            sys.exit(f"There is no clone of {trial.repository['name']} in {options.clones}")
        if trial.folder.exists():
            sys.exit(f"{trial.folder} holds an earlier run; remove it, or give another --out")
    results = []
    for trial in trials:
        trial.prepare()
        results.append(trial.run())
        (trial.folder / "result.json").write_text(json.dumps(results[-1], indent=2))
        show(results[-1])
    landed = sum(result["landed"] for result in results)
    print(f"{landed} of {len(results)} landed with no question. The runs are in {options.out}")
    sys.exit(landed < len(results))


if __name__ == "__main__":
    main()
