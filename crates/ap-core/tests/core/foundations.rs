//! Work that starts on a dependency which is still in review.

use ap_core::*;

use crate::story::Story;
use crate::support::*;

/// `b` is being implemented on top of `a`, which is in review.
fn running_ahead() -> Story {
    let mut story = Story::building(settings(), vec![task("a", &[]), task("b", &["a"])]);
    story.pass("implement a");
    assert_eq!(story.running(), ["check a"]);
    story.pass("check a");
    assert_eq!(story.running(), ["review a", "implement b"]);
    story
}

fn files(story: &Story, task: &str) -> Snapshot {
    story.task(task).latest().unwrap().snapshot.clone().unwrap()
}

#[test]
fn a_task_starts_on_files_that_passed_the_gates_and_lands_only_after_them() {
    let mut story = running_ahead();
    assert_eq!(story.job("implement b").assignment.start.unlanded, [files(&story, "a")]);
    story.review("b", review(Verdict::Pass, Vec::new()));
    assert_eq!(story.running(), ["review a", "audit"]);

    story.pass_all();
    assert_eq!((story.run.status, story.started("gate")), (Status::Completed, vec![]));
    assert_eq!(story.started("audit").len(), 1);
}

#[test]
fn work_goes_on_while_its_dependency_is_mended_and_is_gated_again_on_the_mend() {
    let mut story = running_ahead();
    story.finish("review a", reviewed(objection(Verdict::Revise, "it leaks")));
    story.pass_all();
    assert_eq!(story.started("implement"), ["implement a", "implement b", "implement a"]);
    assert_eq!((story.run.status, story.started("gate")), (Status::Completed, vec!["gate 1"]));
}

#[test]
fn a_failure_on_work_that_was_sent_back_costs_no_attempt() {
    let mut story = running_ahead();
    story.finish("review a", reviewed(objection(Verdict::Revise, "it leaks")));
    story.pass("implement b");
    story.fail("check b");
    assert_eq!((story.task("b").attempts, story.running()), (0, strings(&["implement a"])));

    let kept = files(&story, "b");
    story.pass_until("implement b");
    let start = &story.job("implement b").assignment.start;
    assert_eq!((&start.files, &start.unlanded), (&Some(kept), &vec![files(&story, "a")]));
}

#[test]
fn work_stops_free_of_charge_when_its_dependency_is_redone_or_skipped() {
    let mut story = running_ahead();
    story.pass("implement b");
    story.finish("review a", reviewed(objection(Verdict::Redo, "wrong approach")));
    assert_eq!((story.task("b").attempts, story.running()), (0, strings(&["implement a"])));
    assert_eq!(story.task("b").carry, Some(files(&story, "b")));

    let mut story = running_ahead();
    story.request(steer("a", Action::Skip)).unwrap();
    assert_eq!((story.task("b").status, story.task("b").attempts), (TaskStatus::Blocked, 0));
}

#[test]
fn a_task_whose_dependencies_conflict_waits_until_they_have_landed() {
    let mut story = running_ahead();
    story.finish("implement b", Outcome::CannotStart);
    assert_eq!((story.task("b").attempts, story.running()), (0, strings(&["review a"])));
    story.pass_until("implement b");
    assert_eq!(story.task("a").status, TaskStatus::Completed);
}

#[test]
fn only_so_many_unlanded_tasks_are_built_on() {
    let ids: Vec<String> = (0..20).map(|number| format!("t{number}")).collect();
    let chain = ids.windows(2).map(|pair| task(&pair[1], &[&pair[0]]));
    let mut story =
        Story::building(settings(), [task("t0", &[])].into_iter().chain(chain).collect());
    while let Some(job) = story.running().into_iter().find(|job| job != "review t0") {
        story.pass(&job);
    }
    assert_eq!(story.started("implement").len(), limits::UNLANDED_BELOW + 1);
}
