"""What measurements share: the binary, the seed and scratch space."""

import tempfile
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from random import Random
from statistics import median
from typing import TypeVar

from bench.site import Site

T = TypeVar("T")


@dataclass(frozen=True)
class Lab:
    folder: Path
    ap: Path
    seed: int

    def site(self) -> Site:
        site = Site(Path(tempfile.mkdtemp(dir=self.folder)))
        site.link("ap", self.ap)
        return site

    def sources(self, files: int) -> dict[str, str]:
        """A tree of source files of about 2 KB, fifty to a folder."""
        dice = Random(self.seed)
        line = "export const value{} = compute({});\n"
        lines = [line.format(number, dice.getrandbits(32)) for number in range(5000)]
        return {
            f"src/part{n // 1000}/module{n // 50}/file{n}.js": "".join(dice.choices(lines, k=50))
            for n in range(files)
        }


def interleaved(rounds: int, trials: Mapping[str, Callable[[], T]]) -> dict[str, list[T]]:
    """The programs take turns, so that a busy spell of the machine falls on all of them."""
    results: dict[str, list[T]] = {name: [] for name in trials}
    for _ in range(rounds):
        for name, trial in trials.items():
            results[name].append(trial())
    return results


def medians(results: Mapping[str, list[T]], figure: Callable[[T], float]) -> dict[str, float]:
    return {name: median(map(figure, trials)) for name, trials in results.items()}


def usual_time(site: Site, *command: str | Path, rounds: int = 11) -> float:
    return median(site.run(*command).seconds for _ in range(rounds))
