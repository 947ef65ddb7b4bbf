//! A task is done when its commit has passed the gates, whatever its agent says.

use ap_testkit::Scratch;
use serde_json::json;

use super::{counted, times_run};
use crate::support::{assert_has, assert_lacks, codebase, gated, on, plan, repo};

#[test]
fn each_task_lands_as_one_commit_on_the_runs_branch() {
    let ap = repo();
    let start = ap.git(&["rev-parse", "main"]);

    ap.run_plan(&gated("a b:a", "true"), &[]).exits(0).says("ap merge");

    let status = ap.status();
    assert_eq!((&status["status"], &status["branch"]), (&json!("completed"), &json!("ap/story")));
    assert_eq!(status["cost_usd"], json!(null));
    assert_eq!(ap.git(&["log", "--format=%s", "main..ap/story"]), "Write b\nWrite a");
    assert_eq!(ap.task("b")["commit"], ap.git(&["rev-parse", "ap/story"]));
    let message = ap.git(&["log", "-1", "--format=%B", "ap/story"]);
    assert_has(&message, &format!("Ap-Run: {}\nAp-Task: b", status["run"].as_str().unwrap()));
    assert_eq!(ap.branch_files(), ["README.md", "a.txt", "b.txt"]);
    assert_eq!(ap.git(&["rev-parse", "HEAD"]), start);
    assert_eq!(ap.git(&["status", "--porcelain"]), "");
}

#[test]
fn a_claim_of_success_without_a_change_completes_nothing() {
    let ap = repo();
    ap.implementer("a", "finish 'All done, and every test passes.'");

    ap.run_plan(&plan("a"), &[]).exits(3);

    assert_eq!(ap.tasks(), "a:waiting_for_user");
    assert_eq!(ap.task("a")["attempts"], 3);
    assert_has(&ap.prompts("implementer", "a")[1], "changed nothing");
    assert!(ap.calls_to("reviewer", "*").is_empty());
    assert!(ap.landed().is_empty());
}

#[test]
fn a_failing_gate_sends_the_task_back_with_its_output_and_its_files() {
    let ap = repo();
    ap.implementer("a", "if [ -e broken ]; then mv broken a.txt; else touch broken; fi");
    let gate = "if [ -e broken ]; then echo expected $((40 + 2)); exit 1; fi";

    ap.run_plan(&gated("a", gate), &[]).exits(0);

    let calls = ap.calls_to("implementer", "a");
    assert_eq!([calls[0].attempt, calls[1].attempt], [1, 2]);
    assert_has(&calls[1].prompt, "expected 42");
    assert_eq!(ap.calls_to("reviewer", "a").len(), 1, "a failing gate never reaches the Reviewer");
    assert_eq!(ap.branch_files(), ["README.md", "a.txt"]);
}

#[test]
fn a_run_with_work_undone_never_exits_with_success() {
    let ap = repo();
    ap.configure("on_failure = 'skip'\nlimits.attempts = 1");
    let mut plan = plan("a b");
    plan["tasks"][0]["checks"] = json!(["grep -q missing a.txt"]);

    ap.run_plan(&plan, &[]).exits(1);

    assert_eq!(ap.tasks(), "a:failed b:completed");
    assert_eq!(ap.status()["status"], "failed");
    ap.ap(&["resume"]).exits(1);
}

#[test]
fn an_agent_that_fails_is_not_believed_although_it_left_files() {
    let ap = repo();
    ap.implementer(
        "a",
        "as_usual; [ $CALL = 2 ] || { echo Tried; echo 'out of ideas' >&2; exit 1; }",
    );

    ap.run_plan(&plan("a"), &[]).exits(0);

    assert_has(&ap.prompts("implementer", "a")[1], "out of ideas");
    assert_eq!(ap.task("a")["attempts"], 2);
}

#[test]
fn a_gate_that_already_fails_blocks_tasks_only_once_it_has_passed() {
    let ap = on(Scratch::repo_with(&[("health", "bad\n")]));
    ap.implementer("mend", "echo good >health");
    ap.implementer("late", "work; if [ $CALL = 1 ]; then echo bad; else echo good; fi >health");

    let plan = gated("early mend:early late:mend", "grep -q good health");
    ap.run_plan(&plan, &[]).exits(3);
    super::answer(&ap, &["--approve"]).exits(0);
    ap.ap(&["logs"]).says("already fails");

    assert_eq!(ap.task("early")["attempts"], 1);
    assert_eq!(ap.task("late")["attempts"], 2);
    assert_has(&ap.prompts("implementer", "early")[0], "already fails");
    assert_lacks(&ap.prompts("implementer", "late")[0], "already fails");
}

#[test]
fn a_gate_that_never_passes_keeps_the_run_from_completing() {
    let ap = codebase();
    ap.architect("echo 'I see no way.'");

    ap.run_plan(&gated("a", "echo still red; false"), &[]).exits(3);
    super::answer(&ap, &["--approve"]).exits(3);

    assert_eq!(ap.tasks(), "a:completed");
    assert_has(&ap.prompts("architect", "")[0], "still red");
}

#[test]
fn a_task_that_only_verifies_completes_without_a_commit() {
    let ap = repo();
    ap.implementer("look", "finish 'It all holds.'");
    let mut plan = plan("a look:a");
    plan["tasks"][1]["verify_only"] = json!(true);
    plan["tasks"][1]["checks"] = json!(["test -f a.txt"]);

    ap.run_plan(&plan, &[]).exits(0);

    assert_eq!(ap.tasks(), "a:completed look:completed");
    assert_eq!(ap.task("look")["commit"], json!(null));
    assert_eq!(ap.landed(), ["a"]);
}

#[test]
fn a_task_that_only_verifies_must_still_pass_its_checks() {
    let ap = repo();
    ap.implementer("look", "[ $CALL = 1 ] || work");
    let mut plan = plan("look");
    plan["tasks"][0]["verify_only"] = json!(true);
    plan["tasks"][0]["checks"] = json!(["test -f look.txt"]);

    ap.run_plan(&plan, &[]).exits(0);

    assert_eq!(ap.task("look")["attempts"], 2);
    assert_eq!(ap.landed(), ["look"]);
}

#[test]
fn a_tree_that_has_passed_is_not_gated_again_in_the_queue() {
    let ap = codebase();

    ap.run_plan(&gated("a b:a", &counted(&ap, "true")), &[]).exits(0);

    assert_eq!(times_run(&ap), 4, "the start, each task, and the end");
}

#[test]
fn gates_are_frozen_when_the_plan_is_approved() {
    let ap = repo();
    ap.write(".ap/config.toml", "gates = ['test ! -e a.txt']");
    ap.ap(&["setup", "--plan", &ap.plan_file(&plan("a"))]).exits(3);

    ap.write(".ap/config.toml", "gates = ['true']");
    super::answer(&ap, &["--approve"]).exits(3);

    assert_has(&ap.question(), "test ! -e a.txt");
}

#[test]
fn what_a_gate_leaves_behind_does_not_land() {
    let ap = repo();

    ap.run_plan(&gated("a b:a", "date >coverage.out; echo more >>README.md"), &[]).exits(0);

    assert_eq!(ap.branch_files(), ["README.md", "a.txt", "b.txt"]);
    assert_eq!(ap.on_branch("README.md"), "# Project");
}

#[test]
fn what_setup_rewrites_does_not_pass_for_an_agents_work() {
    let ap = on(Scratch::repo_with(&[("deps.lock", "old format\n")]));
    ap.configure("setup = ['echo new format >deps.lock']");
    ap.implementer("*", "[ $CALL = 1 ] || work");

    ap.run_plan(&plan("a b"), &["--no-review"]).exits(0);

    assert_eq!(ap.git(&["diff", "--name-only", "main", "ap/story"]), "a.txt\nb.txt");
}

#[test]
fn files_in_a_repository_that_an_agent_started_land_as_files() {
    let ap = repo();
    ap.implementer("a", "git init -q app; cd app; work; git add .; git commit -qm Scaffold");

    ap.run_plan(&plan("a"), &[]).exits(0);

    assert_eq!(ap.branch_files(), ["README.md", "app/a.txt"]);
}
