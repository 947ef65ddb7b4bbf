//! A user whose `gh` and `glab` are logged in to the mock host, and whose pushes go to a bare repository.

use std::path::PathBuf;

use ap_testkit::{Scratch, Stage};
use serde_json::{Value, json};

use crate::host::{Host, TOKEN};

/// `gh` speaks plain HTTP to this one name, and reaches it through the proxy that it is given.
pub const GITHUB: &str = "github.localhost";
pub const GITLAB: &str = "gitlab.localhost";

/// A repository whose `origin` is `acme/app` on `hostname`.
pub fn user_of(hostname: &str, host: &Host) -> Stage {
    let mut scratch = Scratch::repo();
    let programs = PathBuf::from(std::env::var_os("REAL_FORGES").expect("run scripts/real-forges"));
    for name in ["gh", "glab"] {
        std::os::unix::fs::symlink(programs.join(name), scratch.bin().join(name))
            .expect("the folder is new");
    }
    let push_only = r#"[ "$1" != -G ] && exec git receive-pack "$HOME/remote.git""#;
    let ssh = scratch.script(scratch.bin().join("ssh"), push_only);
    scratch.set_env("GIT_SSH", ssh);
    let proxy = format!("http://{}", host.address);
    for (name, value) in [
        ("GIT_SSH_VARIANT", "simple"),
        ("HTTP_PROXY", &proxy),
        ("HTTPS_PROXY", &proxy),
        ("GH_NO_UPDATE_NOTIFIER", "1"),
        ("GH_TELEMETRY", "0"),
    ] {
        scratch.set_env(name, value);
    }
    let config = scratch.home().join(".config");
    let gh = format!(
        "{GITHUB}:\n  user: me\n  oauth_token: {TOKEN}\n  users:\n    me:\n      oauth_token: {TOKEN}\n"
    );
    scratch.write(config.join("gh/hosts.yml"), gh);
    scratch.write(config.join("gh/config.yml"), "version: \"1\"\n");
    let glab = format!(
        "check_update: false\ntelemetry: false\nhost: {GITLAB}\nhosts:\n  {GITLAB}:\n    token: {TOKEN}\n    \
         api_protocol: http\n    api_host: {}\n",
        host.address
    );
    scratch.write(config.join("glab-cli/config.yml"), glab);
    scratch.sh(&format!(
        "chmod 600 ~/.config/*/*.yml; git init -q --bare ~/remote.git
         git remote add origin git@{hostname}:acme/app.git; git push -q origin main"
    ));
    let ap = Stage::new(env!("CARGO_BIN_EXE_ap"), scratch);
    ap.architect_plans(&plan("a"));
    ap
}

pub fn plan(id: &str) -> Value {
    let task = json!({"id": id, "title": format!("Write {id}"), "criteria": ["It exists"]});
    json!({"name": "Story", "gates": ["true"], "tasks": [task]})
}

pub fn complete_a_run(ap: &Stage) {
    ap.run_plan(&plan("a"), &["--no-review"]).exits(0);
}

/// The subjects of the run's branch on the remote, newest first. Empty if it was not pushed.
pub fn pushed(ap: &Stage) -> String {
    ap.sh("git -C ~/remote.git log --format=%s ap/story -- 2>/dev/null || true")
}

/// Checks the last prompt that the Architect was given.
#[track_caller]
pub fn assert_told(ap: &Stage, wanted: &[&str], unwanted: &[&str]) {
    let prompt = ap.prompts("architect", "").pop().expect("the Architect was called");
    for (parts, is_wanted) in [(wanted, true), (unwanted, false)] {
        for part in parts {
            assert_eq!(prompt.contains(part), is_wanted, "{part:?} in:\n{prompt}");
        }
    }
}
