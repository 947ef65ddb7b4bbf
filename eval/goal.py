#!/usr/bin/env python3
"""Prepares, prints and scores one goal of the evaluation, for a trial that you run yourself."""

import argparse
import sys
import tempfile
from pathlib import Path

from kit.base import Goal, KitError
from kit.catalog import all_goals
from kit.jq import JqGoal, score_command
from kit.library import LibraryGoal


def score(goal: Goal, project: Path, log: Path | None) -> None:
    if not project.is_dir():
        raise KitError(f"{project} is not a folder")
    result = goal.score(project)
    if log:
        log.write_text(result.log, encoding="utf-8")
    for label, names in (("FAILED", result.failed), ("REGRESSED", result.regressions)):
        for name in names:
            print(label, name[:200])
    print(result)


def check(goal: Goal, jq: Path | None) -> None:
    """Fails unless the start passes no hidden test and upstream, where there is one, passes all."""
    with tempfile.TemporaryDirectory() as folder:
        project = Path(folder)
        goal.prepare(project)
        start = goal.score(project)
        print(f"start: {start}")
        if isinstance(goal, LibraryGoal):
            upstream = goal.score(goal.upstream.files())
        elif isinstance(goal, JqGoal) and jq:
            upstream = score_command([str(jq.resolve())], project)
        else:
            upstream = None
    print(f"upstream: {upstream or 'not tried'}")
    wrong = start.regressions + (upstream.failed + upstream.regressions if upstream else [])
    if start.passed or wrong:
        raise KitError("\n".join([f"the scorer of {goal.name} is not sound", *wrong]))


def main() -> None:
    goals = all_goals()
    parser = argparse.ArgumentParser(description=__doc__)
    verbs = parser.add_subparsers(dest="verb", required=True)
    for verb, purpose in (
        ("prepare", "make the starting repository in a new or empty folder"),
        ("text", "print the goal"),
        ("score", "run the hidden tests on a folder's files"),
        ("check", "score the start and upstream, to test the scorer"),
    ):
        command = verbs.add_parser(verb, help=purpose)
        command.add_argument("goal", choices=goals)
        if verb in ("prepare", "score"):
            command.add_argument("folder", type=Path)
        if verb == "score":
            command.add_argument("--log", type=Path, help="write the tests' output here")
        if verb == "check":
            command.add_argument("--jq", type=Path, help="a jq 1.7.1 binary, as jq's upstream")
    options = parser.parse_args()
    goal = goals[options.goal]
    if options.verb == "prepare":
        goal.prepare(options.folder.resolve())
    elif options.verb == "text":
        print(goal.text(), end="")
    elif options.verb == "score":
        score(goal, options.folder.resolve(), options.log)
    else:
        check(goal, options.jq)


if __name__ == "__main__":
    try:
        main()
    except KitError as error:
        sys.exit(str(error))
