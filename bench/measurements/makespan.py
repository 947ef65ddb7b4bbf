"""Time from start to end with agents that sleep. Only `ap` runs a gate and a review per task."""

import sys
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from statistics import median
from time import sleep

from bench import plans
from bench.lab import Lab, interleaved, medians
from bench.orchestrators import CHECKED, PEER_RUNNERS, ap
from bench.site import Failure
from bench.table import Row, compare, seconds, times

RUNNERS = {"ap": ap(*CHECKED), **PEER_RUNNERS}
# Plan sizes. The lanes take about equally long, and run side by side.
LANES = [[200], [12, 25, 50, 100]]


def run(lab: Lab, name: str, plan: plans.Plan) -> float:
    return RUNNERS[name](lab.site(), plan).seconds


def graph(lab: Lab) -> Iterator[Row]:
    """makespan of a 12-task graph whose critical path is 12 s"""
    trials = {name: partial(run, lab, name, plans.twelve_tasks()) for name in RUNNERS}
    results = interleaved(1, trials)
    results["ap"] += [trials["ap"](), trials["ap"]()]
    yield compare("Makespan, 12-task graph", seconds, medians(results, float), 12.6)


def reviewed_chain(lab: Lab) -> Iterator[Row]:
    """a chain of 6 tasks whose reviews take as long as the work, against doing them in turn"""
    size, each = 6, 3
    site = lab.site()
    site.env["JUDGING_SECONDS"] = str(each)
    took = ap(*CHECKED)(site, plans.chain(size, each)).seconds
    what = "A chain of 6 tasks with equally long reviews, over their time in turn"
    yield compare(what, times, {"ap": took / (2 * size * each)}, 0.65)


def random_plans(lab: Lab) -> Iterator[Row]:
    """makespan of random plans of 12-200 tasks, against the lower bound"""

    def lane(name: str, sizes: list[int]) -> list[float]:
        ratios = []
        for plan in (plans.drawn(size, lab.seed) for size in sizes):
            try:
                ratios.append(run(lab, name, plan) / plans.lower_bound(plan))
            except Failure as failure:
                if name == "ap":
                    raise
                print(f"A run of {name} is left out: {failure}", file=sys.stderr)
        return ratios

    with ThreadPoolExecutor(len(RUNNERS) * len(LANES)) as pool:
        started = []
        for sizes in LANES:
            for name in RUNNERS:
                started.append((name, pool.submit(lane, name, sizes)))
                # Starting is the busiest moment of each, so they do not start together.
                sleep(1.5)
        ratios: dict[str, list[float]] = {name: [] for name in RUNNERS}
        for name, result in started:
            ratios[name] += result.result()
    usual = {name: median(each) for name, each in ratios.items()}
    yield compare("Makespan over the lower bound, median of 5 random plans", times, usual, 1.10)
    yield compare("The worst of them", times, {name: max(each) for name, each in ratios.items()})
