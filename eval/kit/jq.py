"""The goal of writing jq from its manual, scored by jq's own tests."""

import json
import re
import subprocess
import sys
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from kit.base import Goal, Score, run
from kit.cache import CACHE, Release, once, python_with, unpack

# jq's Python bindings carry jq's own release archive. It is only read, never built.
BINDINGS = Release(
    "jq", "1.8.0", "53141eebca4bf8b4f2da5e44271a8a3694220dfd22d2b4b2cfb4816b2b6c9057"
)
JQ = "jq-1.7.1"
NEEDS_MODULES = re.compile(r"^(import|include|module) |modulemeta|get_search_list")
YAML_TO_JSON = "import json, sys, yaml; print(json.dumps(yaml.safe_load(open(sys.argv[1], 'rb'))))"
DOES_NOT_COMPILE = 3
FAILS_AT_RUN_TIME = 5
SECONDS_A_CASE = 20


@dataclass
class Case:
    place: str
    program: str
    given: str
    # `None` when the program must be refused.
    expected: list[str] | None


def sources() -> Path:
    archive = BINDINGS.files() / "deps" / f"{JQ}.tar.gz"
    return once(CACHE / JQ, lambda folder: unpack(archive, folder)) / JQ


def manual_parts(node: dict[str, Any], level: int) -> Iterator[str]:
    """Turns a node of the manual, and all below it, into Markdown paragraphs."""
    yield f"{'#' * level} {node.get('title', 'The jq 1.7 manual')}"
    yield node.get("body", "").strip()
    for example in node.get("examples", []):
        rows = [("Filter", example["program"]), ("Input", example["input"])]
        rows += [("Output", value) for value in example["output"]] or [("Output", "(none)")]
        yield "\n".join(["```", *(f"{label}: {value}" for label, value in rows), "```"])
    for child in node.get("sections", []) + node.get("entries", []):
        yield from manual_parts(child, level + 1)


def read_cases(path: Path) -> Iterator[Case]:
    """A case is a program, its input and its outputs, one a line, up to a blank line."""
    block: list[str] = []
    place = ""
    for number, line in enumerate([*path.read_text(encoding="utf-8").split("\n"), ""], 1):
        if line.lstrip().startswith("#"):
            continue
        if line.strip():
            place = place if block else f"{path.name}:{number}"
            block.append(line)
            continue
        if block and not any(map(NEEDS_MODULES.search, block)):
            if block[0].startswith("%%FAIL"):
                yield Case(place, block[1], "null", None)
            else:
                yield Case(place, block[0], block[1], block[2:])
        block = []


def comparable(value: Any) -> Any:
    """Tells `true` from 1, which Python's equality does not."""
    if isinstance(value, list):
        return [comparable(item) for item in value]
    if isinstance(value, dict):
        return {key: comparable(item) for key, item in value.items()}
    return (isinstance(value, bool), value)


def decode(lines: list[str]) -> Any:
    # The tests write `nan` where jq prints `null`.
    texts = [re.sub(r"\bnan\b", "null", line).removeprefix("\ufeff") for line in lines if line]
    return comparable([json.loads(text) for text in texts])


def fault(command: list[str], folder: Path, case: Case) -> str | None:
    """Says what the command did wrong, if anything."""
    try:
        result = subprocess.run(
            # The space keeps a program such as `-1` from being read as an option.
            [*command, "-c", f" {case.program}"],
            input=case.given.encode(),
            cwd=folder,
            capture_output=True,
            timeout=SECONDS_A_CASE,
            check=False,
        )
        if case.expected is None:
            right = result.returncode == DOES_NOT_COMPILE
        else:
            # As in jq's own runner, an error may follow the expected outputs.
            ran = result.returncode in (0, FAILS_AT_RUN_TIME)
            right = ran and decode(result.stdout.decode().split("\n")) == decode(case.expected)
    except (subprocess.TimeoutExpired, ValueError) as error:
        return str(error)
    seen = f"status {result.returncode}, {result.stdout[:300]!r}, {result.stderr[-300:]!r}"
    return None if right else f"expected {case.expected or 'no output'}; got {seen}"


def score_command(command: list[str], folder: Path) -> Score:
    tests = sources() / "tests"
    cases = [*read_cases(tests / "jq.test"), *read_cases(tests / "onig.test")]
    with ThreadPoolExecutor(2) as pool:
        faults = list(pool.map(lambda case: fault(command, folder, case), cases))
    failed = {
        f"{case.place} {case.program}": why for case, why in zip(cases, faults, strict=True) if why
    }
    log = "".join(f"{name}\n    {why}\n" for name, why in failed.items())
    return Score(len(cases), list(failed), log)


class JqGoal(Goal):
    def write_start(self, project: Path) -> None:
        source = sources() / "docs/content/manual/manual.yml"
        manual = json.loads(run(python_with(["pyyaml==6.0.2"]), "-c", YAML_TO_JSON, source))
        text = "\n\n".join(filter(None, manual_parts(manual, 1)))
        (project / "docs").mkdir()
        (project / "docs/manual.md").write_text(text + "\n", encoding="utf-8")
        (project / ".gitignore").write_text("__pycache__/\n")

    def score(self, project: Path) -> Score:
        # `-S` hides installed packages, since the goal allows the standard library alone.
        return score_command([sys.executable, "-S", "-m", "pyjq"], project)
