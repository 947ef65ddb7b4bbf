//! The screen, the gates and the review of one task.

use ap_core::*;

use crate::story::Story;
use crate::support::*;

fn rejection(story: &Story, attempt: usize) -> &Rejection {
    story.task("a").history[attempt].rejection.as_ref().unwrap()
}

#[test]
fn cheap_checks_keep_bad_work_from_the_reviewer_until_attempts_run_out() {
    let mut story = Story::independent(one_at_a_time(), &["a"]);
    story.implement("a", Inspection::default());
    story.implement("a", Inspection { violations: vec![flag()], ..change("secret") });
    story.pass("implement a");
    story.fail("check a");
    assert_eq!(*rejection(&story, 0), Rejection::NoChange);
    assert!(matches!(rejection(&story, 1), Rejection::Screen { .. }));
    assert!(story.started("review").is_empty());
    assert!(matches!(story.question().reason, Reason::OutOfAttempts { attempts: 3, .. }));
    assert!(story.request(answer(Action::Approve)).is_err());
}

#[test]
fn a_verdict_counts_for_what_it_found() {
    let minor = || vec![finding(Severity::Minor, "a long name")];
    let judged = |met, evidence: &str| Review {
        criteria: vec![Evidence { criterion: 1, met, evidence: evidence.into() }],
        ..review(Verdict::Pass, Vec::new())
    };
    for (verdict, next) in [
        (judged(true, "its test"), "stack"),
        (review(Verdict::Revise, minor()), "stack"),
        (judged(false, "no test"), "implement a"),
        (objection(Verdict::Pass, "it leaks"), "implement a"),
        (review(Verdict::Revise, Vec::new()), "implement a"),
        (judged(true, " "), "review a"),
        (Review { criteria: Vec::new(), ..judged(true, "") }, "review a"),
    ] {
        let mut story = Story::independent(one_at_a_time(), &["a"]);
        story.review("a", verdict.clone());
        assert_eq!(story.running(), [next], "{verdict:?}");
    }
}

#[test]
fn the_reviewer_must_rule_on_each_flag() {
    let mut story = Story::independent(one_at_a_time(), &["a"]);
    story.implement("a", Inspection { flags: vec![flag()], ..change("skips") });
    story.pass("check a");
    story.pass("review a");
    let flags = vec![Ruling { flag: 1, justified: false, reason: "it hides a bug".into() }];
    let ruled = Review { flags, ..review(Verdict::Pass, Vec::new()) };
    story.finish("review a", reviewed(ruled));
    assert!(rejection(&story, 0).to_string().contains("it hides a bug"));
}

#[test]
fn revise_keeps_the_files_and_redo_does_not() {
    let mut story = Story::independent(one_at_a_time(), &["a"]);
    story.review("a", objection(Verdict::Revise, "it leaks"));
    assert!(story.task("a").carry.is_some());
    story.review("a", objection(Verdict::Redo, "wrong approach"));
    assert!(story.task("a").carry.is_none() && story.task("a").history[1].snapshot.is_some());
}

#[test]
fn a_repeated_finding_escalates_at_once() {
    let mut story = Story::independent(one_at_a_time(), &["a"]);
    story.review("a", objection(Verdict::Revise, "It leaks."));
    story.review("a", objection(Verdict::Revise, "it leaks"));
    assert_eq!((story.task("a").attempts, story.question().task()), (2, Some("a")));
}

#[test]
fn an_unchanged_diff_escalates_at_once_and_the_user_may_accept_it() {
    let mut story = Story::independent(one_at_a_time(), &["a"]);
    story.implement("a", change("same"));
    story.pass("check a");
    story.finish("review a", reviewed(objection(Verdict::Revise, "it leaks")));
    story.implement("a", change("same"));
    assert_eq!(*rejection(&story, 1), Rejection::Unchanged);
    story.request(answer(Action::Approve)).unwrap();
    story.pass("stack");
    assert_eq!(story.running(), ["land"], "this tree has passed its gates already");
}

#[test]
fn with_review_off_a_flagged_change_goes_back_once_and_then_needs_the_user() {
    let mut story = Story::independent(Settings { review: false, ..settings() }, &["a"]);
    for digest in ["first", "second"] {
        story.implement("a", Inspection { flags: vec![flag()], ..change(digest) });
    }
    story.pass("check a");
    let rejection = Rejection::Flagged { flags: vec![flag().to_string()] };
    assert_eq!(story.question().reason, Reason::FlaggedWithoutReview { rejection });
    story.request(answer(Action::Approve)).unwrap();
    story.pass_all();
    assert_eq!(story.run.status, Status::Completed);
}

#[test]
fn new_tests_run_on_the_old_code_beside_the_gates_and_never_block() {
    let mut story = Story::independent(one_at_a_time(), &["a"]);
    let tests = TestChanges { separate: strings(&["a_test"]), inline: Vec::new() };
    story.implement("a", Inspection { tests, ..change("tested") });
    assert_eq!(story.running(), ["check a", "old_code a"]);
    story.pass("check a");
    story.set_back("old_code a", Setback::Broken { cause: "no workspace".into() });
    assert_eq!(story.running(), ["review a"]);
}

#[test]
fn a_gate_that_failed_at_the_start_blocks_once_it_has_passed() {
    let tasks = vec![task("a", &[]), task("mend", &["a"]), task("c", &["mend"])];
    let mut story = Story::begin(settings(), Some(plan(tasks)));
    story.fail("prepare");
    story.pass("implement a");
    story.fail("check a");
    story.pass_until("check c");
    story.fail("check c");
    assert_eq!([story.task("a").attempts, story.task("c").attempts], [1, 2]);
}
