//! The merge queue.

use ap_core::*;

use crate::story::Story;
use crate::support::*;

/// The first task is landing alone, while the others wait to be stacked together.
fn queued(ids: &[&str]) -> Story {
    let mut story = Story::independent(Settings { jobs: 8, ..settings() }, ids);
    ids.iter().for_each(|id| story.review(id, review(Verdict::Pass, Vec::new())));
    story.pass("audit");
    story.pass("stack");
    story
}

fn stacked(ids: &[&str]) -> Story {
    let mut story = queued(ids);
    story.pass("land");
    story.pass("stack");
    story
}

#[test]
fn a_batch_is_gated_once_and_an_unchanged_tree_not_at_all() {
    let mut story = stacked(&["alone", "a", "b", "c"]);
    story.pass_all();
    assert_eq!(story.started("gate"), ["gate 3"]);
    assert_eq!(story.run.status, Status::Completed);
}

#[test]
fn bisection_lands_what_passes_and_sends_the_culprit_back() {
    let mut story = stacked(&["alone", "a", "b", "c", "d"]);
    story.fail("gate 4");
    story.pass("gate 2");
    story.fail("gate 3");
    story.pass("land");
    assert_eq!(story.run.count(TaskStatus::Completed), 3);
    assert_eq!(story.running(), ["implement c", "stack"]);
    let rejection = &story.task("c").history[0].rejection;
    assert!(matches!(rejection, Some(Rejection::FailedTogether { .. })));
    assert_eq!([story.task("c").attempts, story.task("d").attempts], [1, 1]);
}

#[test]
fn a_flaky_failure_blames_nobody() {
    let mut story = stacked(&["alone", "a"]);
    story.fail_once("gate 1");
    story.pass("gate 1");
    assert_eq!((story.running(), story.task("a").attempts), (strings(&["land"]), 1));
}

#[test]
fn two_conflicts_are_free_and_each_is_reviewed_again() {
    let mut story = Story::independent(settings(), &["a"]);
    for charged in [1, 1, 2] {
        story.pass_until("stack");
        let conflicts = vec![Conflict { task: "a".into(), files: strings(&["file"]) }];
        story
            .finish("stack", Outcome::Stacked { base: "moved".into(), entries: vec![], conflicts });
        assert_eq!(story.task("a").attempts, charged);
    }
    story.pass_all();
    assert_eq!(story.started("review").len(), 4);
}

#[test]
fn a_moved_branch_is_stacked_on_again_with_no_new_review() {
    let mut story = queued(&["a"]);
    story.finish("land", Outcome::BranchMoved);
    assert_eq!((story.running(), story.task("a").attempts), (strings(&["stack"]), 1));
}

#[test]
fn a_gate_mended_low_in_a_batch_is_not_excused_above() {
    let tasks = ["gone", "mend", "break"].map(|id| task(id, &[]));
    let mut story = Story::begin(settings(), Some(plan(tasks.into())));
    story.fail("prepare");
    story.pass_until("stack");
    story.pass("review mend");
    story.pass("review break");
    story.request(steer("gone", Action::Skip)).unwrap();
    story.pass("stack");
    story.fail("gate 2");
    assert_eq!(story.running(), ["land", "implement break"]);
}

#[test]
fn a_landing_is_seen_through_whatever_the_user_asks() {
    let mut story = queued(&["a"]);
    assert!(story.request(steer("a", Action::Skip)).is_err());
    assert!(story.request(answer(Action::Abort)).is_err());
    story.request(Request::Pause).unwrap();
    assert_eq!(wanted(&story.run, story.now).keep, [story.job("land").id]);
}

#[test]
fn skipping_a_task_outside_the_batch_leaves_the_batch_alone() {
    let mut story = queued(&["alone", "a"]);
    story.pass("land");
    story.request(Request::AddTasks { tasks: vec![task("late", &[])] }).unwrap();
    story.pass("stack");
    story.review("late", review(Verdict::Pass, Vec::new()));
    story.request(steer("late", Action::Skip)).unwrap();
    assert_eq!(story.running(), ["gate 1"]);
}

#[test]
fn a_tree_is_not_gated_again_above_a_task_that_adds_nothing() {
    let mut story = queued(&["alone", "twin", "a"]);
    story.pass("land");
    let tree = story.task("a").latest().unwrap().snapshot.clone().unwrap().tree;
    let entry = |task: &str, tree: &str, adds_nothing| Stacked {
        task: task.into(),
        commit: tree.into(),
        tree: tree.into(),
        adds_nothing,
    };
    let entries = vec![entry("twin", "base", true), entry("a", &tree, false)];
    story.finish("stack", Outcome::Stacked { base: "base".into(), entries, conflicts: Vec::new() });
    assert_eq!(story.running(), ["land"]);
}

#[test]
fn a_task_that_has_clashed_twice_goes_next_alone() {
    let mut story = Story::independent(settings(), &["unlucky", "other"]);
    for _ in 0..limits::FREE_CLASHES {
        story.review("unlucky", review(Verdict::Pass, Vec::new()));
        let conflicts = vec![Conflict { task: "unlucky".into(), files: strings(&["file"]) }];
        story.finish("stack", Outcome::Stacked { base: "base".into(), entries: vec![], conflicts });
    }
    story.review("other", review(Verdict::Pass, Vec::new()));
    assert_eq!(story.running(), ["implement unlucky"]);
    story.pass_until("stack");
    assert_eq!(*story.job("stack").work(), Work::Stack { tasks: strings(&["unlucky"]) });
}
