//! `ap pr`, with stand-ins for `ssh`, `gh` and `glab`, and a bare repository as the remote.

use ap_testkit::{Scratch, Stage};
use serde_json::json;

use super::halfway;
use crate::support::{assert_has, on, plan};

const GH: &str = r#"case "$1 $2" in
"repo view") cat "$HOME/owner" ;;
"pr list") cat "$HOME/open" ;;
"pr create") printf '%s\n' "$@" >"$HOME/args"; cat >"$HOME/body"; echo https://github.example/pull/7 ;;
*) exit 1 ;;
esac"#;

const GLAB: &str = r#"case "$1 $2" in
"repo view") ;;
"mr list") echo "[$(cat "$HOME/open")]" ;;
"mr create") printf '%s\n' "$@" >"$HOME/args"; printf 'Creating\n\nhttps://gitlab.example/mr/7\n' ;;
*) exit 1 ;;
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
         git push -q origin main; echo acme >~/owner; : >~/open"
    ));
    scratch.script(scratch.bin().join("gh"), GH);
    scratch.script(scratch.bin().join("glab"), GLAB);
    on(scratch)
}

fn completed_on(host: &str) -> Stage {
    let ap = hosted(host);
    ap.run_plan(&plan("a"), &[]).exits(0);
    ap
}

fn remote_refs(ap: &Stage) -> String {
    ap.sh("git -C ~/remote.git for-each-ref --format='%(refname) %(subject)'")
}

fn recorded(ap: &Stage, name: &str) -> String {
    ap.read(ap.home().join(name))
}

const UNTOUCHED: &str = "refs/heads/main Start";
const PUSHED: &str = "refs/heads/ap/story Write a\nrefs/heads/main Start";

#[test]
fn it_pushes_the_branch_alone_and_opens_a_request_with_the_report() {
    let ap = completed_on("github.example");

    ap.ap(&["pr"]).exits(0).says("Opened https://github.example/pull/7").never_says("note:");

    assert_eq!(remote_refs(&ap), PUSHED);
    let args = "pr\ncreate\n--head=ap/story\n--body-file=-\n--title=Story\n--base=main\n";
    assert_eq!(recorded(&ap, "args"), args);
    assert_eq!(recorded(&ap, "body"), ap.read(".ap/summary.md"));
}

#[test]
fn gitlab_gets_a_merge_request_once() {
    let ap = completed_on("gitlab.example");

    ap.ap(&["pr", "--base", "next"]).exits(0).says("Opened https://gitlab.example/mr/7");

    let args = recorded(&ap, "args");
    assert_has(&args, "--source-branch=ap/story\n--description=# Story\n");
    assert_has(&args, "--target-branch=next");
    ap.write(ap.home().join("open"), r#"{"web_url": "https://gitlab.example/mr/7"}"#);
    ap.ap(&["pr"]).exits(0).says("already").never_says("Opened");
}

#[test]
fn a_host_of_unknown_kind_gets_the_program_that_knows_it() {
    let ap = completed_on("code.example");
    ap.script(ap.bin().join("gh"), "echo no known host >&2; exit 1");

    ap.ap(&["pr"]).exits(0).says("Opened https://gitlab.example/mr/7");
}

#[test]
fn an_open_request_is_no_error_but_a_strangers_does_not_count() {
    let ap = completed_on("github.example");
    ap.write(
        ap.home().join("open"),
        "other\thttps://github.example/pull/2\nAcme\thttps://github.example/pull/3\n",
    );

    ap.ap(&["pr"]).exits(0).says("already").says("pull/3");

    assert_eq!(remote_refs(&ap), PUSHED);
    assert!(!ap.home().join("args").exists());
}

#[test]
fn a_branch_on_a_fork_is_named_with_its_owner() {
    let ap = completed_on("github.example");
    ap.write(ap.home().join("owner"), "upstream\n");

    ap.ap(&["pr"]).exits(0);

    assert_has(&recorded(&ap, "args"), "--head=acme:ap/story\n");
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

    assert_has(&recorded(&ap, "args"), "--draft");
}

#[test]
fn a_report_past_the_hosts_limit_is_cut_and_says_so() {
    let ap = hosted("github.example");
    let mut plan = plan("a");
    plan["tasks"][0]["criteria"] = json!(vec!["宽".repeat(300); 90]);
    ap.run_plan(&plan, &["--no-review"]).exits(0);

    ap.ap(&["pr"]).exits(0);

    let body = recorded(&ap, "body");
    assert!((60_000..=65_536).contains(&body.len()), "{}", body.len());
    assert_has(body.lines().last().unwrap(), "cut to fit");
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
