"""`ap agent` beside Codex and Claude Code, each answering one prompt."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

from bench.install import PEERS
from bench.lab import Lab, interleaved, medians
from bench.model import Model, serving
from bench.orchestrators import PROJECT, configure_ap
from bench.site import Failure, Site
from bench.table import Row, compare, kilobytes, mebibytes, millis

PROMPT = "Say hello."
ANSWER = "Hello from the scripted model."
KEY = "made-up-key"


@dataclass(frozen=True)
class Turn:
    wait: float
    memory: int
    size: int


def with_builtin_agent(site: Site, model: Model) -> Site:
    site.env["SCRIPTED_KEY"] = KEY
    agent = {"kind": "builtin", "api": "anthropic", "model": "scripted", "base_url": model.url}
    configure_ap(site, {**agent, "api_key_env": "SCRIPTED_KEY"})
    return site


def ap(site: Site, model: Model) -> list[str]:
    with_builtin_agent(site, model)
    return ["ap", "agent", "-p", PROMPT]


def codex(site: Site, model: Model) -> list[str]:
    site.env["SCRIPTED_KEY"] = KEY
    config = f"""model_provider = "scripted"
        model_providers.scripted.name = "scripted"
        model_providers.scripted.base_url = "{model.url}/v1"
        model_providers.scripted.env_key = "SCRIPTED_KEY"
        analytics.enabled = false
        check_for_update_on_startup = false
        features = {{ plugins = false, apps = false }}"""
    site.write({".codex/config.toml": config}, site.home)
    return [str(PEERS / ".bin/codex"), "exec", PROMPT]


def claude_code(site: Site, model: Model) -> list[str]:
    site.env |= {"ANTHROPIC_BASE_URL": model.url, "ANTHROPIC_API_KEY": KEY}
    site.env["CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC"] = "1"
    return [str(PEERS / ".bin/claude"), "-p", PROMPT]


AGENTS = {"ap": ap, "Codex": codex, "Claude Code": claude_code}


def turn(site: Site, agent: Callable[[Site, Model], list[str]]) -> Turn:
    with serving(lambda _: ANSWER) as model:
        outcome, memory = site.run_weighed(*agent(site, model))
    if ANSWER not in outcome.output:
        raise Failure(f"{agent.__name__} did not print the answer:\n{outcome.output}")
    return Turn(model.requests[0].arrived - outcome.started, memory, model.requests[0].size)


def measure(lab: Lab) -> Iterator[Row]:
    """`ap agent` beside Codex and Claude Code: start, memory, request size"""
    site = lab.site()
    site.commit(PROJECT)
    trials = {name: partial(turn, site, agent) for name, agent in AGENTS.items()}
    # Each sets up its folder in the home the first time.
    interleaved(1, trials)
    turns = interleaved(7, trials)
    wait, memory = medians(turns, lambda it: it.wait), medians(turns, lambda it: it.memory)
    why = "a quarter of Codex's"
    yield compare("`ap agent`: start to first request", millis, wait, wait["Codex"] / 4, why)
    yield compare("`ap agent`: peak memory", mebibytes, memory, memory["Codex"] / 4, why)
    yield compare("`ap agent`: first request", kilobytes, medians(turns, lambda it: it.size), 8000)
