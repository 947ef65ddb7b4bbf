"""Whether prompts stay small as a run grows, and begin alike so that providers cache them."""

import json
import re
from collections.abc import Iterator

from bench import plans
from bench.lab import Lab
from bench.measurements.agent import with_builtin_agent
from bench.model import Call, Json, serving
from bench.orchestrators import BARE, PROJECT, ap, run_ap
from bench.table import Row, compare, count, kilobytes


def measure(lab: Lab) -> Iterator[Row]:
    """growth of an Implementer's prompt, and the part of each role's that is cached"""
    site = lab.site()
    site.env["KEEP_PROMPTS"] = "1"
    plan = plans.drawn(200, lab.seed, 0, 0)
    ap(*BARE)(site, plan)
    sizes = [(site.notes / f"{task.id}.prompt").stat().st_size for task in plan]
    growth = {"ap": max(sizes) - min(sizes)}
    yield compare("Implementer's prompt: longest of 200 less the shortest", kilobytes, growth, 2000)

    with serving(play_role) as model:
        site = with_builtin_agent(lab.site(), model)
        site.commit(PROJECT)
        run_ap(site, plans.drawn(8, lab.seed, 0, 0))
    fixed_parts = {json.dumps([it.body["system"], it.body["tools"]]) for it in model.requests}
    what = "Different system prompts and tool lists in a run of 8 tasks"
    yield compare(what, count, {"ap": len(fixed_parts)}, 3, "one a role")
    first = {"ap": model.requests[0].size}
    yield compare("First request of a built-in Implementer", kilobytes, first, 5000)


def play_role(request: Json) -> str | Call:
    if "You are an Implementer" not in json.dumps(request["system"]):
        met = {"criterion": 1, "met": True, "evidence": "the diff"}
        return json.dumps({"verdict": "pass", "criteria": [met]})
    if len(request["messages"]) > 1:
        return "Wrote the file."
    task = re.findall(r"# Task (\w+):", json.dumps(request["messages"]))[0]
    return Call("Write", {"file_path": f"out/{task}.txt", "content": task})
