"""Everything that needs the network. It all goes under target/."""

import json
import sys
from pathlib import Path
from subprocess import run

ROOT = Path(__file__).resolve().parent.parent
DOWNLOADS = ROOT / "target/bench"
PEERS = DOWNLOADS / "peers/node_modules"
RUST_PROJECT = DOWNLOADS / "rust"
NPM_PROJECT = DOWNLOADS / "npm"
NPM_CACHE = DOWNLOADS / "npm-cache"

PEER_PACKAGES = [
    "ralph-tui@0.11.0",
    "bun@1.5.0",
    "ralphy-cli@4.7.2",
    "@anthropic-ai/claude-code@2.1.358",
    "@openai/codex@0.177.4",
]
NPM_DEPENDENCY = "semver@7.6.3"
CARGO_MANIFEST = """[package]
name = "sample"
version = "0.1.0"
edition = "2021"

[dependencies]
semver = "=1.0.23"

[workspace]
"""


def build_ap() -> Path:
    tool(ROOT, "cargo", "build", "--release", "--locked", "--bin=ap", "--target-dir=target")
    return ROOT / "target/release/ap"


def download() -> None:
    stamp = DOWNLOADS / "installed"
    wanted = json.dumps([PEER_PACKAGES, NPM_DEPENDENCY, CARGO_MANIFEST])
    if stamp.exists() and stamp.read_text() == wanted:
        return
    npm_install(PEERS.parent, *PEER_PACKAGES)
    # Only with addresses in the lock file can `npm ci` do with its cache alone.
    addresses = "--omit-lockfile-registry-resolved=false"
    npm_install(NPM_PROJECT, f"--cache={NPM_CACHE}", addresses, NPM_DEPENDENCY)
    (RUST_PROJECT / "src").mkdir(parents=True, exist_ok=True)
    (RUST_PROJECT / "src/lib.rs").touch()
    (RUST_PROJECT / "Cargo.toml").write_text(CARGO_MANIFEST)
    tool(RUST_PROJECT, "cargo", "vendor", "--quiet", "--respect-source-config")
    stamp.write_text(wanted)


def npm_install(folder: Path, *arguments: str) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    quietly = ["--no-audit", "--no-fund", "--loglevel=error"]
    tool(folder, "npm", "install", "--prefix=.", "--save-exact", *quietly, *arguments)


def tool(folder: Path, *command: str) -> None:
    if run(command, cwd=folder, stdout=sys.stderr).returncode:
        sys.exit(f"`{' '.join(command)}` failed in {folder}")
