#!/usr/bin/env python3
"""Evaluates `ap` with the agent that you have configured. It spends that agent's money or quota."""

from __future__ import annotations

import argparse
import json
import os
import shlex
import shutil
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from kit.base import Goal, KitError
from kit.catalog import all_goals
from kit.small import SmallGoal

KIT = Path(__file__).resolve().parent
REVIEWS = KIT / "reviews"

# Stands in for the Implementer and the Auditor, so that only the Reviewer is measured.
PATCHER = """\
if [ "$AP_ROLE" = implementer ]; then git apply {patch}
else echo '{{"verdict": "pass", "criteria": [], "findings": []}}'; fi"""
ONE_ATTEMPT = 'on_failure = "skip"\n[limits]\nattempts = 1\n'


@dataclass
class Trial:
    """One run of `ap`, in a folder of its own with a copy of the user's configuration."""

    ap: Path
    agent: str | None
    folder: Path

    @property
    def project(self) -> Path:
        return self.folder / "project"

    def run(self, args: list[str], user_config: str = "", config: str = "") -> dict[str, Any]:
        """Returns the run's final state."""
        own = Path(os.environ.get("AP_HOME", Path.home() / ".ap")) / "config.toml"
        home = self.folder / "home"
        home.mkdir(mode=0o700, parents=True)
        settings = home / "config.toml"
        settings.write_text((own.read_text() if own.exists() else "") + "\n" + user_config)
        (self.project / ".ap").mkdir(parents=True)
        (self.project / ".ap/config.toml").write_text(config)
        agent = ["--agent", self.agent] if self.agent else []
        log = self.folder / "ap.log"
        try:
            with log.open("w") as output:
                subprocess.run(
                    [self.ap, "-C", self.project, "setup", "--yes", *agent, *args],
                    env={**os.environ, "AP_HOME": str(home)},
                    stdin=subprocess.DEVNULL,
                    stdout=output,
                    stderr=subprocess.STDOUT,
                    check=False,
                )
        finally:
            settings.unlink()  # It may hold keys.
        state = self.project / ".ap/state.json"
        if not state.exists():
            sys.exit(f"ap did not start:\n{log.read_text()}")
        result: dict[str, Any] = json.loads(state.read_text())
        return result

    def git(self, *args: str) -> None:
        subprocess.run(["git", *args], cwd=self.project, check=True, capture_output=True)


@dataclass
class GoalResult:
    goal: str
    mode: str
    status: str
    passed: int
    tests: int
    regressions: int
    seconds: int
    cost_usd: float | None


@dataclass
class ReviewResult:
    case: str
    has_defect: bool
    verdict: str | None
    names_the_file: bool
    cost_usd: float | None


def total(costs: list[float | None]) -> float | None:
    known = [cost for cost in costs if cost is not None]
    return sum(known) if known else None


def cost_of(state: dict[str, Any]) -> float | None:
    return total([job.get("usage", {}).get("cost_usd") for job in state["ledger"]])


def dollars(cost: float | None) -> str:
    return "unknown" if cost is None else f"${cost:.2f}"


def only_gates(*gates: str) -> str:
    """Configuration that keeps `ap` from detecting a project's own set-up and checks."""
    return f"setup = []\ngates = {json.dumps(gates)}\nfinal_gates = []\n"


def try_goal(trial: Trial, goal: Goal, mode: str) -> GoalResult:
    goal.prepare(trial.project)
    started = time.monotonic()
    if mode == "ap":
        # A copy, so that no path leads an agent to the kit.
        text = trial.folder / "goal.md"
        text.write_text(goal.text(), encoding="utf-8")
        tests = goal.test_command()
        state = trial.run(["--file", str(text)], config=only_gates(tests) if tests else "")
    else:
        task = {"id": "all", "title": f"Build {goal.name}", "description": goal.text()}
        plan = trial.folder / "plan.json"
        plan.write_text(json.dumps({"tasks": [task]}))
        state = trial.run(["--plan", str(plan), "--no-review"], config=only_gates() + ONE_ATTEMPT)
    seconds = round(time.monotonic() - started)

    # A run that did not complete is scored on what it landed.
    trial.git("checkout", "--quiet", "--detach", state["tip"])
    score = goal.score(trial.project)
    (trial.folder / "hidden-tests.log").write_text(score.log, encoding="utf-8")
    counts = score.passed, score.tests, len(score.regressions)
    return GoalResult(goal.name, mode, state["status"], *counts, seconds, cost_of(state))


def try_review(trial: Trial, case: str) -> ReviewResult:
    # Everything is copied out first, so that no path leads the Reviewer to the labels.
    shutil.copytree(REVIEWS / "cases" / case, trial.folder)
    shutil.copytree(REVIEWS / "projects" / case.split("-", 1)[1], trial.project)
    trial.git("init", "--quiet")
    trial.git("add", "--all")
    trial.git("commit", "--quiet", "--message", "Start")
    script = PATCHER.format(patch=shlex.quote(str(trial.folder / "change.patch")))
    state = trial.run(
        ["--plan", str(trial.folder / "plan.json")],
        f'[agents.patcher]\nkind = "command"\ncommand = {json.dumps(["sh", "-c", script])}\n',
        f'review = true\n{ONE_ATTEMPT}[roles]\nimplementer = "patcher"\nauditor = "patcher"\n',
    )
    reviews = [attempt["review"] for attempt in state["tasks"][0]["history"] if "review" in attempt]
    review = reviews[0] if reviews else {"verdict": None, "findings": []}
    defect = json.loads((REVIEWS / "labels.json").read_text())["cases"][case]["defect"]
    blocking = [finding for finding in review["findings"] if finding["severity"] == "blocking"]
    located = defect is not None and any(found["file"] == defect["file"] for found in blocking)
    return ReviewResult(case, defect is not None, review["verdict"], located, cost_of(state))


def report_goals(results: list[GoalResult]) -> None:
    print(f"{'goal':14}{'mode':8}{'status':18}{'hidden tests':14}{'regressed':11}{'time':8}cost")
    for row in results:
        score, took = f"{row.passed}/{row.tests}", f"{row.seconds} s"
        print(
            f"{row.goal:14}{row.mode:8}{row.status:18}{score:14}{row.regressions:<11}{took:8}"
            f"{dollars(row.cost_usd)}"
        )
    for mode in sorted({row.mode for row in results}):
        rows = [row for row in results if row.mode == mode]
        print(
            f"{mode}: {sum(row.passed == row.tests for row in rows)} of {len(rows)} goals and "
            f"{sum(row.passed for row in rows)} of {sum(row.tests for row in rows)} tests passed, "
            f"in {sum(row.seconds for row in rows)} s; "
            f"cost {dollars(total([row.cost_usd for row in rows]))}"
        )


def report_reviews(results: list[ReviewResult]) -> None:
    rejected = [row for row in results if row.verdict not in ("pass", None)]
    faulty = [row.case for row in results if row.has_defect]
    caught = [row for row in rejected if row.has_defect]
    alarms = [row.case for row in rejected if not row.has_defect]
    located = sum(row.names_the_file for row in caught)
    print(f"defects caught: {len(caught)} of {len(faulty)} ({located} naming the defect's file)")
    print(f"false alarms: {len(alarms)} of {len(results) - len(faulty)}")
    print(f"review cost: {dollars(total([row.cost_usd for row in results]))}")
    for label, cases in (
        ("missed", [row.case for row in results if row.has_defect and row.verdict == "pass"]),
        ("wrongly rejected", alarms),
        ("without a verdict", [row.case for row in results if row.verdict is None]),
    ):
        if cases:
            print(f"{label}: {', '.join(cases)}")


def main() -> None:
    goals = all_goals()
    cases = sorted(path.name for path in (REVIEWS / "cases").iterdir())
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "names",
        nargs="*",
        help="`goals`, `large`, `reviews`, or single ones; by default all but `large`",
    )
    parser.add_argument("--agent", help="as for `ap setup`")
    parser.add_argument("--ap", type=Path, help="the binary; by default this checkout is built")
    parser.add_argument("--mode", choices=["ap", "single"], help="run the goals one way only")
    parser.add_argument("--parallel", type=int, default=1, help="trials at once")
    options = parser.parse_args()
    names = options.names or ["goals", "reviews"]
    if unknown := set(names) - {"goals", "large", "reviews", *goals, *cases}:
        parser.error(f"unknown: {', '.join(sorted(unknown))}; the goals are {', '.join(goals)}")
    if options.ap is None:
        subprocess.run(["cargo", "build", "--release", "--bin=ap"], cwd=KIT.parent, check=True)
    ap = (options.ap or KIT.parent / "target/release/ap").resolve()
    work = Path(tempfile.mkdtemp(prefix="ap-eval-"))
    print(f"Each trial's project and log is kept in {work}", flush=True)

    modes = [options.mode] if options.mode else ["ap", "single"]
    with ThreadPoolExecutor(options.parallel) as pool:
        goal_jobs = [
            pool.submit(try_goal, Trial(ap, options.agent, work / f"{name}-{mode}"), goal, mode)
            for name, goal in goals.items()
            if {name, "goals" if isinstance(goal, SmallGoal) else "large"} & set(names)
            for mode in modes
        ]
        review_jobs = [
            pool.submit(try_review, Trial(ap, options.agent, work / case), case)
            for case in cases
            if {case, "reviews"} & set(names)
        ]
    goal_results = [job.result() for job in goal_jobs]
    review_results = [job.result() for job in review_jobs]
    rows = {"goals": [*map(asdict, goal_results)], "reviews": [*map(asdict, review_results)]}
    (work / "results.json").write_text(json.dumps({"format": 1, **rows}, indent=2))
    if goal_results:
        report_goals(goal_results)
    if review_results:
        report_reviews(review_results)


if __name__ == "__main__":
    try:
        main()
    except KitError as error:
        sys.exit(str(error))
