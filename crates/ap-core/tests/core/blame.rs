//! Old failures, and who is blamed for a new one.

use ap_core::*;

use crate::story::Story;
use crate::support::*;

fn failing(tests: Option<TestResults>) -> Vec<CommandResult> {
    vec![CommandResult { tests, ..result(&Command { line: GATE.into(), excused: true }, false) }]
}

/// The Architect's gate fails one test of six on the starting commit.
fn red_start(tasks: Vec<TaskSpec>) -> Story {
    let mut story = Story::begin(one_at_a_time(), None);
    story.finish("plan", planned(plan(tasks)));
    story.fail_once("prepare");
    story.pass("commands");
    story
}

#[test]
fn only_what_failed_before_may_fail_after() {
    for (after, is_excused) in [
        (Some(tests(5, &["old"])), true),
        (Some(tests(9, &["old"])), true),
        (Some(tests(5, &["new"])), false),
        (Some(tests(5, &["old", "old"])), false),
        (Some(tests(4, &["old"])), false),
        (Some(tests(6, &[])), false),
        (None, false),
    ] {
        let mut story = red_start(vec![task("a", &[])]);
        story.pass("implement a");
        story.finish("check a", Outcome::Checked(failing(after.clone())));
        assert_eq!(story.running() == ["review a"], is_excused, "{after:?}");
    }
}

#[test]
fn a_start_that_cannot_be_compared_is_a_question_before_any_implementer() {
    for tests in [None, Some(tests(0, &["every test"]))] {
        let mut story = Story::begin(settings(), Some(plan(vec![task("a", &[])])));
        story.finish("prepare", Outcome::Prepared(failing(tests)));
        assert!(matches!(story.question().reason, Reason::GatesFailAlready { .. }));
        assert_eq!(story.started("implement"), [""; 0]);
    }
}

#[test]
fn an_old_failure_of_a_gate_that_the_user_did_not_give_is_left_alone() {
    let mut story = red_start(vec![task("a", &[])]);
    story.pass("implement a");
    story.fail_once("check a");
    story.pass_until("verify");
    story.fail_once("verify");
    story.pass_all();
    assert_eq!((story.run.status, story.started("plan").len()), (Status::Completed, 1));
}

#[test]
fn a_test_that_a_task_has_mended_may_not_fail_again() {
    let mut story = Story::begin(one_at_a_time(), Some(plan(vec![task("a", &[]), task("b", &[])])));
    story.finish("prepare", Outcome::Prepared(failing(Some(tests(4, &["mended", "old"])))));
    story.pass("implement a");
    story.fail_once("check a");
    story.pass_until("check b");
    story.finish("check b", Outcome::Checked(failing(Some(tests(5, &["mended", "old"])))));
    story.pass_until("gate 1");
    assert_eq!((story.running(), story.task("b").commit.clone()), (strings(&["gate 1"]), None));
}

#[test]
fn gates_that_pass_only_alone_take_turns_and_cost_no_attempt() {
    let mut story = Story::independent(settings(), &["a", "b", "c"]);
    story.pass("implement a");
    story.pass("implement b");
    story.fail_once("check a");
    story.pass("implement c");
    assert_eq!(story.running(), ["check b"]);
    story.fail_once("check b");
    story.pass_all();
    assert!(story.run.gates_take_turns && story.run.status == Status::Completed);
    assert_eq!(story.started("implement").len(), 3);
}

#[test]
fn a_gate_that_stops_passing_on_the_same_files_is_the_machines_failure() {
    let mut story = Story::independent(one_at_a_time(), &["a"]);
    story.pass("implement a");
    while story.run.questions.is_empty() {
        match story.running().first().map(String::as_str) {
            Some(job @ ("check a" | "gate 1" | "control")) => story.fail_once(job),
            Some(job) => story.pass(job),
            None => story.wait(900),
        }
    }
    assert_eq!((&story.question().subject, story.task("a").attempts), (&Subject::Machine, 1));
    assert_eq!(story.run.failing_gates, [""; 0]);
}

#[test]
fn a_gate_hangs_when_it_takes_many_times_as_long_as_it_ever_has() {
    let mut story = Story::independent(settings(), &["a"]);
    story.run.baseline[0].millis = 60_000;
    assert_eq!(story.run.gate_time(GATE).unwrap().as_secs(), 600);
    story.run.baseline[0].failure = Some(TIMED_OUT.into());
    assert_eq!(story.run.gate_time(GATE), Some(limits::LEAST_GATE_TIME));
    assert_eq!(story.run.gate_time("never run"), None);
}
