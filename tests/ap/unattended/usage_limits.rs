//! An agent runs out of quota.

use ap_testkit::{Running, Stage};

use crate::support::*;

const OUT_FOR_AN_HOUR: &str = "echo 'retry-after: 3600'; exit 75";

/// The first Implementer of `a` gets halfway and then hits the limit.
fn waiting_run(stage: &Stage, graph: &str) -> Running {
    let snippet = format!("[ $CALL = 1 ] && {{ echo half >half; {OUT_FOR_AN_HOUR}; }}; as_usual");
    stage.implementer("a", &snippet);
    let runner = stage.spawn_plan(&plan(graph), &["--jobs", "1"]);
    stage.wait_for_status("it waits", |status| status["wake_at"].is_string());
    runner
}

#[test]
fn the_work_goes_on_at_the_stated_reset_with_its_edits_and_its_attempt() {
    let stage = repo();
    let snippet =
        "date +%s >>times; [ $CALL = 1 ] && { echo 'retry-after: 2'; exit 75; }; as_usual";
    stage.implementer("a", snippet);
    stage.run_plan(&plan("a"), &[]).exits(0).says("usage limit");
    let times: Vec<u64> = stage.on_branch("times").lines().map(|t| t.parse().unwrap()).collect();
    assert!(times[1] >= times[0] + 2, "{times:?}");
    assert_eq!(stage.task("a")["attempts"], 1);
    assert_has(&stage.prompts("implementer", "a")[1], "usage limit");
}

#[test]
fn every_job_waits_across_restarts_until_the_user_says_now() {
    let stage = repo();
    let runner = waiting_run(&stage, "a b");
    let wake_at = stage.status()["wake_at"].clone();
    drop(runner);
    stage.ap(&["tick"]).exits(0);
    let resumed = stage.spawn(&["resume"]);
    stage.wait_for_status("it has a runner", |status| status["runner_alive"] == true);
    assert_eq!((stage.calls().len(), &stage.status()["wake_at"]), (1, &wake_at));
    assert_eq!(stage.task("a")["attempts"], 0);

    stage.ap(&["resume", "--now"]).exits(0);
    resumed.wait().exits(0);
    assert_eq!(stage.on_branch("half"), "half");
    assert_eq!(stage.landed(), ["a", "b"]);
}

#[test]
fn the_fallback_takes_over_the_edits() {
    let stage = repo();
    stage.add_agent("spare").configure("roles.fallback = 'spare'");
    let snippet = format!("echo $AGENT >>authors; [ $AGENT = spare ] || {{ {OUT_FOR_AN_HOUR}; }}");
    stage.implementer("a", &snippet);
    stage.run_plan(&plan("a"), &[]).exits(0);
    assert_eq!(stage.on_branch("authors"), "scripted\nspare");
    assert_eq!(stage.task("a")["attempts"], 1);
    assert!(stage.calls()[1..].iter().all(|call| call.agent == "spare"));
}

#[test]
fn a_limit_in_one_project_holds_back_another() {
    let stage = repo();
    let _first = waiting_run(&stage, "a");
    stage.git(&["clone", "--quiet", ".", "../other"]);
    let plan = stage.plan_file(&plan("z"));
    let mut second = stage.spawn(&["-C", "../other", "setup", "--yes", "--plan", &plan]);
    second.wait_for("usage limit");
    let status = stage.ap(&["-C", "../other", "status", "--json"]).json();
    assert_eq!(status["wake_at"], stage.status()["wake_at"]);
    assert_eq!(stage.calls().len(), 1);

    stage.ap(&["-C", "../other", "resume", "--now"]).exits(0);
    assert_eq!(stage.calls_to("implementer", "z").len(), 1);
}

#[test]
fn a_reset_that_has_already_passed_means_a_short_wait() {
    let stage = repo();
    stage.implementer("a", "[ $CALL = 1 ] && { echo 'retry-after: 0'; exit 75; }; as_usual");
    stage.run_plan(&plan("a"), &[]).exits(0).says("trying again in 1s");
}
