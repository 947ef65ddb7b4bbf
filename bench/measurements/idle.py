"""A run in which nothing is happening: what it costs, and how soon it stops."""

import time
from collections.abc import Callable, Iterator
from pathlib import Path

from bench.lab import Lab
from bench.orchestrators import PROJECT, ap_setup, configure_ap
from bench.plans import JOBS, independent
from bench.site import Failure, Site
from bench.table import Row, compare, millis, percent

WATCH_SECONDS = 8
THINKING = 'touch "$NOTES/$$"; exec sleep 600'
OUT_OF_QUOTA = 'touch "$NOTES/$$"; echo retry-after: 3600; exit 75'


def measure(lab: Lab) -> Iterator[Row]:
    """processor use of a waiting runner, and `ap kill`"""
    site = project(lab, OUT_OF_QUOTA)
    with site.running(*ap_setup(site, independent(200))) as runner:
        wait_until(lambda: bool(agents(site)))
        share = {"ap": share_of_a_core(runner.pid)}
    yield compare("Share of a core, waiting for a usage limit, 200 tasks", percent, share, 0.005)

    site = project(lab, THINKING)
    with site.running(*ap_setup(site, independent(200))) as runner:
        wait_until(lambda: len(agents(site)) == JOBS)
        share = {"ap": share_of_a_core(runner.pid)}
        started = time.monotonic()
        with site.running("ap", "kill", log="kill"):
            wait_until(lambda: not any(agent.exists() for agent in agents(site)))
            gone = {"ap": time.monotonic() - started}
    yield compare("Share of a core, waiting for 4 agents, 200 tasks", percent, share, 0.005)
    yield compare("`ap kill` until the agents are gone", millis, gone, 1)


def project(lab: Lab, agent: str) -> Site:
    site = lab.site()
    configure_ap(site, {"kind": "command", "command": ["sh", "-c", agent]})
    site.commit(PROJECT)
    return site


def agents(site: Site) -> list[Path]:
    return [Path("/proc", note.name) for note in site.notes.iterdir()]


def wait_until(condition: Callable[[], bool]) -> None:
    deadline = time.monotonic() + 60
    while not condition():
        if time.monotonic() > deadline:
            raise Failure("the agents did not start, or did not stop, within a minute")
        time.sleep(0.002)


def share_of_a_core(pid: int) -> float:
    # The id of the process's CPU clock, as Linux's clock_getcpuclockid makes it.
    clock = (~pid << 3) | 2
    time.sleep(1)
    before = time.clock_gettime(clock)
    time.sleep(WATCH_SECONDS)
    if Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2].startswith("Z"):
        raise Failure("the runner ended instead of waiting")
    return (time.clock_gettime(clock) - before) / WATCH_SECONDS
