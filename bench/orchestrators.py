"""How each orchestrator is given a plan. A run counts only if every task's file has landed."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from bench.install import PEERS
from bench.plans import JOBS, Plan, levels
from bench.site import Failure, Site

AGENTS = Path(__file__).resolve().parent / "agents"
SCRIPTED = {"kind": "command", "command": [str(AGENTS / "command.sh")]}
PROJECT = {
    "README.md": "# Sample\n",
    "out/.keep": "",
    "work.sh": 'echo "$task" >"out/$task.txt"\n',
    "check.sh": "! grep -rq BROKEN out\n",
}
BARE = ("--no-review",)
CHECKED = ("--gate=sh check.sh",)


@dataclass(frozen=True)
class Run:
    seconds: float
    memory: int


def configure_ap(site: Site, agent: dict[str, object] | None = None) -> None:
    lines = ['agent = "scripted"', f"jobs = {JOBS}", f'sandbox.writable = ["{site.notes}"]']
    lines += ["schedule.auto = false", "[agents.scripted]"]
    lines += [f"{key} = {json.dumps(value)}" for key, value in (agent or SCRIPTED).items()]
    site.write({".ap/config.toml": "\n".join(lines)}, site.home)


def ap_plan(plan: Plan, description: str = "") -> str:
    tasks = [
        {
            "id": task.id,
            "title": task.title,
            "description": description,
            "criteria": ["The task's file exists"],
            "depends_on": [other.id for other in task.after],
        }
        for task in plan
    ]
    return json.dumps({"name": "Sample", "tasks": tasks})


def ap_setup(site: Site, plan: Plan, *flags: str) -> list[str]:
    """The command that runs `plan` in a project that is configured."""
    site.write({"plan.json": ap_plan(plan)}, site.folder)
    return ["ap", "setup", "--yes", f"--plan={site.folder / 'plan.json'}", *flags]


def run_ap(site: Site, plan: Plan, *flags: str) -> Run:
    outcome, memory = site.run_weighed(*ap_setup(site, plan, *flags))
    require_landed(site, plan, json.loads(site.run("ap", "status", "--json").output)["branch"])
    return Run(outcome.seconds, memory)


def ap(*flags: str) -> Callable[[Site, Plan], Run]:
    def run(site: Site, plan: Plan) -> Run:
        configure_ap(site)
        site.commit(PROJECT)
        return run_ap(site, plan, *flags)

    return run


def ralph_tui(site: Site, plan: Plan) -> Run:
    stories = [
        {
            "id": task.id,
            "title": task.title,
            "description": task.title,
            "acceptanceCriteria": ["The task's file exists"],
            "dependsOn": [other.id for other in task.after],
            "priority": 1,
            "passes": False,
        }
        for task in plan
    ]
    config = ['configVersion = "2.1"', 'agent = "claude"', 'tracker = "json"']
    config += ["autoCommit = true", "maxIterations = 0", "iterationDelay = 0"]
    files = {
        "prd.json": json.dumps({"name": "Sample", "userStories": stories}, indent=2),
        ".ralph-tui/config.toml": "\n".join(config),
        # Its merges fail unless its own files are ignored.
        ".gitignore": ".ralph-tui/*\n!.ralph-tui/config.toml\n",
    }
    program = [str(PEERS / ".bin/bun"), str(PEERS / "ralph-tui/dist/cli.js")]
    flags = f"run --prd prd.json --parallel {JOBS} --direct-merge --headless --no-setup --no-notify"
    return run_peer(site, plan, files, program + flags.split())


def ralphy(site: Site, plan: Plan) -> Run:
    # It knows no dependencies, only groups that run one after another.
    level = levels(plan)
    tasks = [
        f"  - title: {task.title}\n    completed: false\n    parallel_group: {level[task.id]}\n"
        for task in sorted(plan, key=lambda task: level[task.id])
    ]
    files = {
        "tasks.yaml": "tasks:\n" + "".join(tasks),
        ".ralphy/config.yaml": "project:\n  name: sample\n",
        ".gitignore": ".ralphy-worktrees/\n.ralphy-sandboxes/\n.ralphy/progress.txt\ntasks.yaml\n",
    }
    flags = f"--yaml tasks.yaml --parallel --max-parallel {JOBS} --no-browser"
    return run_peer(site, plan, files, ["node", str(PEERS / "ralphy-cli/bin.js"), *flags.split()])


PEER_RUNNERS = {"ralph-tui": ralph_tui, "ralphy": ralphy}


def run_peer(site: Site, plan: Plan, files: dict[str, str], command: list[str]) -> Run:
    site.link("claude", AGENTS / "claude.sh")
    site.commit(PROJECT | files)
    # ralphy exits with 1 after a task has failed once, even if it lands later.
    outcome, memory = site.run_weighed(*command, may_fail=True)
    require_landed(site, plan, "HEAD")
    return Run(outcome.seconds, memory)


def require_landed(site: Site, plan: Plan, branch: str) -> None:
    files = site.run("git", "ls-tree", "-r", "--name-only", branch).output.split()
    missing = {task.id for task in plan} - {Path(file).stem for file in files}
    if missing:
        raise Failure(f"{len(missing)} of {len(plan)} tasks are not on {branch}")
