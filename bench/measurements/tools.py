"""The built-in agent's tools and skills, on a usual input and on ten times as much."""

from collections.abc import Iterator
from statistics import median

from bench.lab import Lab, usual_time
from bench.measurements import agent
from bench.measurements.commands import both
from bench.model import Call, serving
from bench.site import Failure, Site, find
from bench.table import Row, compare, millis

ROUNDS = 5
# It matches in one file, so the whole tree has to be read.
PATTERN = r"fn \w+_needle"


def measure(lab: Lab) -> Iterator[Row]:
    """the built-in tools, Grep beside ripgrep, and 500 skills"""
    sizes = [2000, 20_000]
    sites = [project(lab, size) for size in sizes]
    took = [tool_times(site) for site in sites]
    for size, site, times in zip(sizes, sites, took, strict=True):
        ripgrep = usual_time(site, find("rg"), "--line-number", PATTERN, ".")
        yield compare(f"Grep, {size:,} files", millis, {"ap": times["Grep"], "ripgrep": ripgrep})
    yield both("Glob, 2,000 and 20,000 files", [times["Glob"] for times in took])
    for tool in ["Read", "Edit", "Write"]:
        yield both(f"{tool}, a file of 2,000 and 20,000 lines", [times[tool] for times in took])
    yield both("Bash, printing that file", [times["Bash"] for times in took])

    sites = [with_skills(lab.site(), number) for number in (50, 500)]
    lists = [usual_time(site, "ap", "skills", "list") for site in sites]
    yield both("`ap skills list`, 50 and 500 skills", lists)
    starts = [median(agent.turn(site, agent.ap).wait for _ in range(ROUNDS)) for site in sites]
    yield both("`ap agent`: start to first request, 50 and 500 skills", starts)


def project(lab: Lab, size: int) -> Site:
    site = lab.site()
    lines = "".join(f"let line{number} = {number};\n" for number in range(size))
    site.write(lab.sources(size) | {"long.rs": lines + "fn the_needle() {}\n"})
    return site


def tool_times(site: Site) -> dict[str, float]:
    """From the model's call to its result arriving there, each time in a new conversation."""
    text = (site.repo / "long.rs").read_text()
    calls = [
        Call("Glob", {"pattern": "**/file1?.js"}),
        Call("Grep", {"pattern": PATTERN}),
        Call("Read", {"file_path": "long.rs"}),
        Call("Edit", {"file_path": "long.rs", "old_string": "the_needle", "new_string": "other"}),
        Call("Bash", {"command": "cat long.rs"}),
        Call("Write", {"file_path": "long.rs", "content": text}),
    ]
    replies: list[str | Call] = [*calls, "Done."]
    took: dict[str, list[float]] = {call.tool: [] for call in calls}
    for _ in range(ROUNDS):
        with serving(lambda request: replies[len(request["messages"]) // 2]) as model:
            agent.with_builtin_agent(site, model).run("ap", "agent", "--mode=auto", "-p", "Work.")
        for call, asked, told in zip(calls, model.requests[:-1], model.requests[1:], strict=True):
            result = told.body["messages"][-1]["content"][0]
            if result.get("is_error"):
                raise Failure(f"{call.tool} failed: {result}")
            took[call.tool].append(told.arrived - asked.answered)
    return {tool: median(times) for tool, times in took.items()}


def with_skills(site: Site, number: int) -> Site:
    steps = "Do the next step, and check what it gave.\n" * 100
    for name in (f"skill-{each}" for each in range(number)):
        head = f"name: {name}\ndescription: Use it when the task is the one that {name} is for."
        site.write({f".agents/skills/{name}/SKILL.md": f"---\n{head}\n---\n{steps}"})
    return site
