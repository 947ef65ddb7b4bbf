//! Failures of git, the disk and `setup`.

use ap_core::*;

use crate::story::Story;
use crate::support::*;

fn break_down(story: &mut Story, job: &str, times: u32) {
    for _ in 0..times {
        story.set_back(job, Setback::Broken { cause: "the registry is down".into() });
    }
}

fn seconds_to_wait(story: &Story) -> Option<i64> {
    wanted(&story.run, story.now).wake_at.map(|at| at.duration_since(story.now).as_secs())
}

/// Task `a` is implemented, and `job` has broken down until the run waits.
fn waiting_at(job: &str) -> Story {
    let mut story = Story::independent(settings(), &["a"]);
    story.pass_until(job);
    break_down(&mut story, job, limits::BREAKDOWNS);
    story
}

#[test]
fn before_any_implementer_has_run_the_user_is_asked_at_once() {
    let preparing = Story::begin(settings(), Some(plan(vec![task("a", &[])])));
    let building = Story::independent(settings(), &["a"]);
    for (mut story, job) in [(preparing, "prepare"), (building, "implement a")] {
        break_down(&mut story, job, limits::BREAKDOWNS);
        assert_eq!(story.question().subject, Subject::Machine);
        assert_eq!(seconds_to_wait(&story), None);
    }
}

#[test]
fn later_a_failure_that_passes_costs_no_question_and_no_attempt() {
    let mut story = waiting_at("check a");
    assert_eq!((story.run.status, seconds_to_wait(&story)), (Status::Running, Some(5)));
    story.wait(4);
    assert!(story.running().is_empty());
    story.wait(1);
    story.pass_all();
    assert_eq!((story.run.status, story.task("a").attempts), (Status::Completed, 1));
}

#[test]
fn the_waits_double_and_end_in_a_question_after_about_two_hours() {
    let mut story = waiting_at("check a");
    let mut waits = Vec::new();
    while let Some(seconds) = seconds_to_wait(&story) {
        waits.push(seconds);
        story.wait(seconds);
        break_down(&mut story, "check a", 1);
    }
    assert_eq!((&waits[..3], waits.iter().sum()), (&[5, 10, 20][..], 7_575));
    assert_eq!(story.question().subject, Subject::Machine);

    story.request(answer(Action::Retry)).unwrap();
    break_down(&mut story, "check a", limits::BREAKDOWNS);
    assert_eq!(seconds_to_wait(&story), Some(5));
}

#[test]
fn jobs_that_fail_together_wait_once() {
    let mut story = Story::independent(settings(), &["a", "b"]);
    story.pass("implement a");
    break_down(&mut story, "check a", limits::BREAKDOWNS);
    break_down(&mut story, "implement b", 1);
    assert_eq!(seconds_to_wait(&story), Some(5));
}

#[test]
fn the_user_can_cut_the_wait_short_or_give_up_on_a_landing() {
    let mut story = waiting_at("check a");
    story.request(Request::TryAgentsNow).unwrap();
    assert_eq!(story.running(), ["check a"]);

    let mut story = waiting_at("land");
    story.request(answer(Action::Abort)).unwrap();
    assert_eq!((story.run.status, seconds_to_wait(&story)), (Status::Failed, None));
}

#[test]
fn what_only_the_user_can_mend_is_not_waited_for() {
    let mut story = Story::independent(settings(), &["a"]);
    story.pass_until("stack");
    for _ in 0..limits::BREAKDOWNS {
        story.set_back("stack", Setback::NeedsUser { cause: "your commits conflict".into() });
    }
    assert_eq!((&story.question().subject, seconds_to_wait(&story)), (&Subject::Machine, None));
}

fn setup_failure() -> Setback {
    let failure = result(&Command { line: "install".into(), excused: false }, false);
    Setback::SetupFailed { failure: Box::new(failure), output: "no network".into() }
}

#[test]
fn a_change_is_blamed_for_setup_only_if_it_fails_twice_and_passes_without_it() {
    let mut story = Story::independent(settings(), &["a"]);
    story.pass("implement a");
    story.set_back("check a", setup_failure());
    assert_eq!(story.job("setup").assignment.start.commit, "base");

    story.set_back("setup", setup_failure());
    assert_eq!((story.running(), story.run.breakdowns), (strings(&["setup"]), 1));
    story.pass("setup");
    assert!(story.run.setup_for(&story.job("check a").assignment).afresh);
    assert_eq!(story.task("a").latest().unwrap().rejection, None);

    story.set_back("check a", setup_failure());
    assert_eq!(story.task("a").attempts, 2);
    assert!(story.run.setup_for(&story.job("implement a").assignment).may_fail);
}
