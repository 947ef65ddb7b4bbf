"""Each measurement gives some rows of the table, and can run alone."""

from collections.abc import Callable, Iterable

from bench.lab import Lab
from bench.measurements import agent, commands, cost, gates, idle, makespan, prompts, tools
from bench.table import Row

ALL: dict[str, Callable[[Lab], Iterable[Row]]] = {
    "graph": makespan.graph,
    "chain": makespan.reviewed_chain,
    "random": makespan.random_plans,
    "cost": cost.per_task,
    "longest": cost.longest_plan,
    "large": cost.large_repository,
    "queue": gates.merge_queue,
    "warm": gates.warm_dependencies,
    "prompts": prompts.measure,
    "idle": idle.measure,
    "commands": commands.measure,
    "agent": agent.measure,
    "tools": tools.measure,
}
