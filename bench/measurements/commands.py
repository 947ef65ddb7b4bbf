"""The commands that answer at once, on a usual input and on ten times as much."""

import json
import shutil
from collections.abc import Iterator

from bench import plans
from bench.lab import Lab, usual_time
from bench.orchestrators import CHECKED, ap, ap_plan
from bench.site import Failure, Site
from bench.table import Row, compare, millis

ON_A_RUN = [
    "", "status --json", "report", "logs", "logs t7s0", "diff", "diff t7s0", "plan show",
    "resume", "doctor", "clean --dry-run",
]  # fmt: skip


def measure(lab: Lab) -> Iterator[Row]:
    """status, tick, report, logs, diff, doctor, plan check, merge and others"""
    small, large = sites = [finished_run(lab, 20), finished_run(lab, 200)]
    yield compare("`ap status`, 200 tasks", millis, {"ap": usual_time(large, "ap", "status")}, 0.02)
    tick = {"ap": usual_time(large, "ap", "tick")}
    yield compare("`ap tick` with nothing to do, 200 tasks", millis, tick, 0.01)

    for command in ON_A_RUN:
        took = [usual_time(site, "ap", *command.split(), rounds=5) for site in sites]
        yield both(f"`{f'ap {command}'.strip()}`, 20 and 200 tasks", took)
    merges = [site.run("ap", "merge").seconds for site in sites]
    yield both("`ap merge`, 20 and 200 tasks", merges)
    checks = [plan_check(lab, 100), plan_check(lab, 1000)]
    yield both("`ap plan check`, 150 KB and 1.5 MB", checks)
    yield compare("`ap status --all`, 100 projects", millis, {"ap": status_of_all(small)}, 0.1)


def both(what: str, took: list[float]) -> Row:
    return Row(what, " and ".join(map(millis, took)))


def finished_run(lab: Lab, size: int) -> Site:
    site = lab.site()
    ap(*CHECKED)(site, plans.drawn(size, lab.seed, 0, 0))
    return site


def plan_check(lab: Lab, size: int) -> float:
    site = lab.site()
    description = "Say what is to be built, why, and how it is tested. " * 26
    site.commit({"plan.json": ap_plan(plans.drawn(size, lab.seed), description)})
    return usual_time(site, "ap", "plan", "check", "plan.json", rounds=5)


def status_of_all(site: Site) -> float:
    copies = [site.folder / f"copy{number}" for number in range(99)]
    for copy in copies:
        shutil.copytree(site.repo, copy, ignore=shutil.ignore_patterns("logs", "objects"))
    path = site.home / ".ap/registry.json"
    registry = json.loads(path.read_text())
    registry["projects"] += map(str, copies)
    path.write_text(json.dumps(registry))
    shown = json.loads(site.run("ap", "status", "--all", "--json").output)
    if [project.get("status") for project in shown] != ["completed"] * 100:
        raise Failure("`ap status --all` does not show 100 completed runs")
    return usual_time(site, "ap", "status", "--all")
