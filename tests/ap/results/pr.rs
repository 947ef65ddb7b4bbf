//! `ap pr`, with stand-ins for `ssh`, `gh` and `glab`, and a bare repository as the remote.
//! The real programs are run in `tests/real_forges/`.

use ap_testkit::{Scratch, Stage};
use serde_json::{Value, json};

use super::halfway;
use crate::support::{assert_has, on, plan};

const GH: &str = r#"case "$*" in
"repo view"*) echo '{"nameWithOwner": "acme/app", "url": "https://github.example/acme/app"}' ;;
*POST*) cat >"$HOME/request"; echo '{"number": 7, "html_url": "https://github.example/pull/7", "head": {"sha": ""}}' ;;
*) echo '[]' ;;
esac"#;

const GLAB: &str = r#"case "$*" in
*:fullpath*) echo '{"id": 5, "path_with_namespace": "acme/app"}' ;;
*POST*) cat >"$HOME/request"; echo '{"iid": 7, "web_url": "https://gitlab.example/mr/7"}' ;;
*) echo '[]' ;;
esac"#;

/// A repository whose `origin` has an address on `host`, and has `main`.
fn hosted(host: &str) -> Stage {
    let mut scratch = Scratch::repo();
    let ssh =
        scratch.script(scratch.bin().join("ssh"), r#"exec git receive-pack "$HOME/remote.git""#);
    scratch.set_env("GIT_SSH", ssh);
    scratch.set_env("GIT_SSH_VARIANT", "simple");
    scratch.sh(&format!(
        "git init -q --bare ~/remote.git; git remote add origin git@{host}:acme/app.git
         git push -q origin main"
    ));
    scratch.script(scratch.bin().join("gh"), GH);
    scratch.script(scratch.bin().join("glab"), GLAB);
    on(scratch)
}

pub fn completed_on(host: &str) -> Stage {
    let ap = hosted(host);
    ap.run_plan(&plan("a"), &[]).exits(0);
    ap
}

pub fn remote_refs(ap: &Stage) -> String {
    ap.sh("git -C ~/remote.git for-each-ref --format='%(refname) %(subject)'")
}

fn request(ap: &Stage) -> Value {
    serde_json::from_str(&ap.read(ap.home().join("request"))).expect("the request is JSON")
}

const UNTOUCHED: &str = "refs/heads/main Start";
const PUSHED: &str = "refs/heads/ap/story Write a\nrefs/heads/main Start";

#[test]
fn it_pushes_the_branch_alone_and_opens_a_request_with_the_report() {
    let ap = completed_on("github.example");

    ap.ap(&["pr"]).exits(0).says("Opened https://github.example/pull/7").never_says("note:");

    assert_eq!(remote_refs(&ap), PUSHED);
    let request = request(&ap);
    assert_eq!(json!([request["head"], request["base"]]), json!(["acme:ap/story", "main"]));
    assert_has(request["body"].as_str().unwrap(), ap.read(".ap/summary.md").trim_end());
}

#[test]
fn a_host_of_unknown_kind_gets_the_program_that_knows_it() {
    let ap = completed_on("code.example");
    ap.script(ap.bin().join("gh"), "echo no known host >&2; exit 1");

    ap.ap(&["pr", "--base", "next"]).exits(0).says("Opened https://gitlab.example/mr/7");

    assert_eq!(request(&ap)["target_branch"], "next");
}

#[test]
fn nothing_is_pushed_unless_a_request_could_follow() {
    let ap = completed_on("github.example");
    ap.script(ap.bin().join("gh"), "echo HTTP 401 >&2; exit 4");
    ap.ap(&["pr"]).exits(2).says("HTTP 401").says("gh auth login").says("nothing was pushed");

    std::fs::remove_file(ap.bin().join("gh")).unwrap();
    ap.ap(&["pr"]).exits(2).says("`gh` is not on PATH");

    ap.git(&["remote", "remove", "origin"]);
    ap.ap(&["pr"]).exits(2).says("git remote add");
    assert_eq!(remote_refs(&ap), UNTOUCHED);
}

#[test]
fn an_unfinished_run_becomes_a_draft_and_unpushed_commits_are_mentioned() {
    let ap = hosted("github.example");
    ap.write("mine", "mine\n");
    ap.commit("Mine");
    let _run = halfway(&ap);

    ap.ap(&["pr"]).exits(0).says("; not done: b)").says("commits of yours");

    assert_eq!(request(&ap)["draft"], true);
}

#[test]
fn a_report_past_the_hosts_limit_is_cut_and_says_so() {
    let ap = hosted("github.example");
    let mut plan = plan("a");
    plan["tasks"][0]["criteria"] = json!(vec!["宽".repeat(300); 90]);
    ap.run_plan(&plan, &["--no-review"]).exits(0);

    ap.ap(&["pr"]).exits(0);

    let body = request(&ap)["body"].as_str().unwrap().to_owned();
    assert!((60_000..=65_536).contains(&body.len()), "{}", body.len());
    assert_has(&body, "cut to fit");
}

#[test]
fn nothing_else_pushes() {
    let ap = hosted("github.example");
    ap.git(&["config", "push.autoSetupRemote", "true"]);

    ap.run_plan(&plan("a b"), &["--merge"]).exits(0);
    for command in ["merge", "report", "diff", "logs", "resume", "tick"] {
        ap.ap(&[command]).exits(0);
    }

    assert_eq!(remote_refs(&ap), UNTOUCHED);
}
