"""Slow work that must not be repeated: gates, and building or installing dependencies."""

import json
from collections.abc import Iterator
from pathlib import Path
from subprocess import check_output

from bench.install import NPM_CACHE, NPM_PROJECT, RUST_PROJECT
from bench.lab import Lab
from bench.orchestrators import BARE, PROJECT, configure_ap, run_ap
from bench.plans import independent
from bench.site import Failure, Site
from bench.table import Row, compare, count, seconds

TASKS = 16
SLOW_GATE = 'ls out | cksum >>"$NOTES/gated"\nsleep 2\n'


def merge_queue(lab: Lab) -> Iterator[Row]:
    """gate runs that the merge queue adds to 16 tasks with a 2 s gate"""
    site = lab.site()
    configure_ap(site)
    site.commit(PROJECT | {"check.sh": SLOW_GATE})
    run = run_ap(site, independent(TASKS), *BARE, "--gate=sh check.sh")
    # The first run is the baseline, and the last is the final verification.
    _, *trees, _ = (site.notes / "gated").read_text().splitlines()
    events = map(json.loads, (site.repo / ".ap/events.jsonl").read_text().splitlines())
    batches = len({event["at"] for event in events if event["kind"] == "landed"})
    yield compare("16 tasks with a 2 s gate", seconds, {"ap": run.seconds})
    added = {"ap": len(trees) - TASKS}
    yield compare("Gate runs that the merge queue adds", count, added, batches, "one a batch")
    repeated = {"ap": len(trees) - len(set(trees))}
    yield compare("Gate runs on a tree that has passed", count, repeated, 0)


def warm_dependencies(lab: Lab) -> Iterator[Row]:
    """dependencies built or installed again in a Cargo and an npm project"""
    projects = [
        ("Cargo: builds", rust_project(lab), "Compiling semver", "target"),
        ("npm: installs", npm_project(lab), "added 1 package", "node_modules"),
    ]
    for what, site, sign, folder in projects:
        configure_ap(site)
        run_ap(site, independent(12))
        logs = [path for path in (site.repo / ".ap/logs").rglob("*") if path.is_file()]
        done = sum(path.read_text().count(sign) for path in logs)
        workspaces = len(list(site.home.glob(f".ap/workspaces/*/*/*/{folder}")))
        if not 0 < workspaces <= done:
            raise Failure(f"{workspaces} workspaces have {folder}, and {done} logs say `{sign}`")
        what += f" of a dependency after a workspace's first, 12 tasks in {workspaces} workspaces"
        yield compare(what, count, {"ap": done - workspaces}, 0)


def rust_project(lab: Lab) -> Site:
    site = lab.site()
    toolchain = Path(check_output(["rustc", "--print=sysroot"], text=True).strip())
    for tool in ["cargo", "cargo-clippy", "cargo-fmt", "clippy-driver", "rustc", "rustdoc"]:
        site.link(tool, toolchain / "bin" / tool)
    for tool in ["cc", "ld"]:
        site.link(tool)
    vendored = f'source.crates-io.replace-with = "v"\nsource.v.directory = "{RUST_PROJECT}/vendor"'
    site.write({".cargo/config.toml": vendored}, site.home)
    files = {name: (RUST_PROJECT / name).read_text() for name in ["Cargo.toml", "Cargo.lock"]}
    files["src/lib.rs"] = "pub use semver::Version;\n"
    files["work.sh"] = """mkdir -p examples && echo 'fn main() {}' >"examples/$task.rs"\n"""
    site.commit(files | {".gitignore": "/target\n"})
    return site


def npm_project(lab: Lab) -> Site:
    site = lab.site()
    site.link("npm")
    site.env |= {"NPM_CONFIG_CACHE": str(NPM_CACHE), "NPM_CONFIG_OFFLINE": "true"}
    manifest = json.loads((NPM_PROJECT / "package.json").read_text())
    files = {
        "package.json": json.dumps(manifest | {"scripts": {"test": "node index.js"}}),
        "package-lock.json": (NPM_PROJECT / "package-lock.json").read_text(),
        "index.js": 'require("assert")(require("semver").valid("1.2.3"));\n',
        ".gitignore": "node_modules\n",
    }
    site.commit(PROJECT | files)
    return site
