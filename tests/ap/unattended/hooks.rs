//! The repository's hooks, signing and identity.

use ap_testkit::Stage;

use crate::support::*;

fn last_commit(stage: &Stage, format: &str) -> String {
    stage.git(&["log", "-1", &format!("--format={format}"), "ap/story"])
}

#[test]
fn a_rejecting_pre_commit_hook_sends_the_task_back_and_runs_confined() {
    let stage = repo();
    let hook = "touch ~/escaped; ! git diff --cached | grep TODO || ! echo 'no TODOs here'";
    stage.script(".githooks/pre-commit", hook);
    stage.commit("Add a hook");
    stage.git(&["config", "core.hooksPath", ".githooks"]);
    stage.implementer("a", "work; [ $CALL = 2 ] || echo TODO >a.txt");
    stage.run_plan(&plan("a"), &[]).exits(0);
    assert_has(&stage.prompts("implementer", "a")[1], "no TODOs here");
    assert_eq!(stage.on_branch("a.txt"), "a");
    assert!(!stage.home().join("escaped").exists());
}

#[test]
fn a_rejected_message_is_mended_by_another_subject_on_the_same_files() {
    let stage = repo();
    stage.script(".git/hooks/commit-msg", r#"grep -q '^feat: ' "$1" || ! echo 'begin with feat:'"#);
    let mended = r#"{"status": "done", "summary": "Done.", "commit_subject": "feat: write a"}"#;
    stage.implementer("a", &format!("work; [ $CALL = 1 ] || echo '{mended}'"));
    stage.run_plan(&plan("a"), &[]).exits(0);
    assert_has(&stage.prompts("implementer", "a")[1], "begin with feat:");
    assert_eq!(last_commit(&stage, "%s"), "feat: write a");
}

#[test]
fn a_trailer_that_a_hook_adds_lands() {
    let stage = repo();
    stage.script(".git/hooks/commit-msg", r#"echo 'Change-Id: I42' >>"$1""#);
    stage.run_plan(&plan("a"), &[]).exits(0);
    assert_eq!(last_commit(&stage, "%(trailers:key=Change-Id,valueonly)"), "I42");
    assert_eq!(stage.landed(), ["a"]);
}

#[test]
fn a_hook_that_rewrites_the_message_cannot_drop_the_tasks_trailer() {
    let stage = repo();
    stage.script(".git/hooks/commit-msg", r#"echo '[SHOP-1] Work' >"$1""#);
    stage.run_plan(&plan("a"), &[]).exits(0);
    assert_eq!(last_commit(&stage, "%s"), "[SHOP-1] Work");
    assert_eq!(stage.landed(), ["a"]);
}

fn sign_with(stage: &Stage, script: &str) {
    let signer = stage.script(stage.bin().join("signer"), script);
    stage.git(&["config", "commit.gpgsign", "true"]);
    stage.git(&["config", "gpg.program", signer.to_str().unwrap()]);
}

#[test]
fn commits_are_the_users_and_signed_if_they_sign() {
    let stage = repo();
    let signer = r"cat >/dev/null; printf '\n[GNUPG:] SIG_CREATED \n' >&2; echo made-up-signature";
    sign_with(&stage, signer);
    stage.run_plan(&plan("a"), &[]).exits(0);
    assert_has(&stage.git(&["cat-file", "commit", "ap/story"]), "gpgsig made-up-signature");
    assert_eq!(last_commit(&stage, "%ae %ce"), "test@example.com test@example.com");
}

#[test]
fn a_key_that_cannot_sign_is_found_at_the_start() {
    let stage = repo();
    sign_with(&stage, "exit 2");
    stage.run_plan(&plan("a"), &[]).exits(2).says("could not sign");
    assert!(!stage.path(".ap").exists());
}

#[test]
fn a_missing_identity_is_found_at_the_start() {
    let stage = repo();
    stage.write(stage.home().join(".gitconfig"), "[user]\nuseConfigOnly = true\n");
    stage.run_plan(&plan("a"), &[]).exits(2).says("git config --global user.email");
    assert!(!stage.path(".ap").exists());
}
