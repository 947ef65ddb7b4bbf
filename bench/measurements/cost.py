"""What a task costs when its agent takes no time: isolated and merged, no gates or review."""

from collections.abc import Iterator
from functools import partial
from statistics import median

from bench.lab import Lab, interleaved, medians
from bench.orchestrators import BARE, PEER_RUNNERS, Run, ap, run_ap
from bench.plans import independent
from bench.site import Site
from bench.table import Row, compare, mebibytes, millis

RUNNERS = {"ap": ap(*BARE), **PEER_RUNNERS}


def run(lab: Lab, name: str, size: int) -> Run:
    return RUNNERS[name](lab.site(), independent(size))


def per_task(lab: Lab) -> Iterator[Row]:
    """cost per task and memory, at 20 and 200 tasks"""
    few = interleaved(5, {name: partial(run, lab, name, 20) for name in RUNNERS})
    at_20 = medians(few, lambda run: run.seconds / 20)
    half = at_20["ralph-tui"] / 2
    yield compare("Cost per task, 20 tasks", millis, at_20, half, "half of ralph-tui's")

    many = interleaved(1, {name: partial(run, lab, name, 200) for name in RUNNERS})
    many["ap"] += [run(lab, "ap", 200), run(lab, "ap", 200)]
    at_200 = medians(many, lambda run: run.seconds / 200)
    yield compare("Cost per task, 200 tasks", millis, at_200, 1.3 * at_20["ap"], "1.3x that at 20")
    memory = medians(many, lambda run: run.memory)
    yield compare("Peak memory, 200 tasks", mebibytes, memory, 25 * 2**20)


def longest_plan(lab: Lab) -> Iterator[Row]:
    """the same at 2,000 tasks, the most that a plan may have"""
    longest = run(lab, "ap", 2000)
    yield compare("Cost per task, 2,000 tasks", millis, {"ap": longest.seconds / 2000})
    yield compare("Peak memory, 2,000 tasks", mebibytes, {"ap": longest.memory})


def large_repository(lab: Lab) -> Iterator[Row]:
    """cost per task in a repository of 20,000 files"""
    origin = lab.site()
    origin.commit(lab.sources(20_000))
    origin.run("git", "gc", "--quiet")

    def clone() -> Site:
        site = lab.site()
        site.run("git", "fetch", "--quiet", origin.repo, "main")
        site.run("git", "reset", "--quiet", "--hard", "FETCH_HEAD")
        return site

    site = clone()
    cold = RUNNERS["ap"](site, independent(8)).seconds / 8
    # The peers make a new worktree for every task, so they are never warm.
    peers = {name: peer(clone(), independent(8)).seconds / 8 for name, peer in PEER_RUNNERS.items()}
    yield compare("Cost per task, 20,000 files, first run of 8", millis, {"ap": cold, **peers})
    warm = median(run_ap(site, independent(20, prefix), *BARE).seconds / 20 for prefix in "uvw")
    yield compare("Cost per task, 20,000 files, later runs of 20", millis, {"ap": warm}, 0.250)
