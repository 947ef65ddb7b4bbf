"""Task graphs, and the least time in which any scheduler could finish them."""

from dataclasses import dataclass
from random import Random

JOBS = 4


@dataclass(frozen=True)
class Task:
    name: str
    seconds: int = 0
    after: tuple["Task", ...] = ()

    @property
    def id(self) -> str:
        """The scripted agents read from it how long to take."""
        return f"{self.name}s{self.seconds}"

    @property
    def title(self) -> str:
        return f"Carry out job_{self.id} as work.sh says"


# Each task comes after those that it depends on.
Plan = list[Task]


def independent(size: int, prefix: str = "t") -> Plan:
    return [Task(f"{prefix}{number}") for number in range(size)]


def chain(size: int, seconds: int) -> Plan:
    plan: Plan = []
    for number in range(size):
        plan.append(Task(f"t{number}", seconds, tuple(plan[-1:])))
    return plan


def drawn(size: int, seed: int, shortest: int = 1, longest: int = 6) -> Plan:
    """Each task depends on up to three of the twelve before it."""
    dice = Random(f"{seed}/{size}")
    plan: Plan = []
    for number in range(size):
        recent = plan[-12:]
        after = dice.sample(recent, min(len(recent), dice.choice([0, 1, 1, 2, 3])))
        plan.append(Task(f"t{number}", dice.randint(shortest, longest), tuple(after)))
    return plan


def twelve_tasks() -> Plan:
    """30 s of work, with a critical path of 12 s. Level by level it takes 18 s."""
    shape = {
        "a": (2, ""), "b": (6, "a"), "c": (2, "a"), "d": (2, "a"), "e": (2, "c"), "f": (2, "d"),
        "g": (2, "e"), "h": (4, "f"), "i": (2, "b"), "j": (2, "g"), "k": (2, ""), "l": (2, "hijk"),
    }  # fmt: skip
    tasks: dict[str, Task] = {}
    for name, (seconds, after) in shape.items():
        tasks[name] = Task(name, seconds, tuple(tasks[other] for other in after))
    return list(tasks.values())


def lower_bound(plan: Plan) -> float:
    """The critical path, or the work shared evenly among the jobs, whichever is longer."""
    ends: dict[str, int] = {}
    for task in plan:
        ends[task.id] = task.seconds + max((ends[other.id] for other in task.after), default=0)
    return max(*ends.values(), sum(task.seconds for task in plan) / JOBS)


def levels(plan: Plan) -> dict[str, int]:
    """By task id; those with no dependencies are at level 1."""
    found: dict[str, int] = {}
    for task in plan:
        found[task.id] = 1 + max((found[other.id] for other in task.after), default=0)
    return found
