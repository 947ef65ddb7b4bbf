//! The final verification, the audit and rounds of fixes.

use ap_core::*;

use crate::story::Story;
use crate::support::*;

/// Ends `job` badly through every round of fixes, until the user is asked.
fn never_satisfied(job: &str, end_badly: impl Fn(&mut Story)) -> Story {
    let mut story = Story::independent(one_at_a_time(), &["a"]);
    for round in 0..=limits::FIX_ROUNDS {
        story.pass_until(job);
        end_badly(&mut story);
        if story.running() == ["plan"] {
            story.finish("plan", planned(plan(vec![task(&format!("fix{round}"), &[])])));
        }
    }
    assert_eq!(story.question().subject, Subject::Ending);
    assert_eq!(story.run.count(TaskStatus::Completed), 3);
    story
}

#[test]
fn a_failing_final_gate_becomes_fixes_and_is_tried_again_when_the_user_says() {
    let mut story = never_satisfied("verify", |story| story.fail("verify"));
    story.request(answer(Action::Retry)).unwrap();
    story.pass_all();
    assert_eq!(story.run.status, Status::Completed);
}

#[test]
fn what_the_auditor_misses_becomes_fixes_and_can_be_overruled() {
    let mut story =
        never_satisfied("audit", |story| story.audit(objection(Verdict::Revise, "no logout")));
    assert_eq!(story.started("plan"), [""; 0]);
    story.request(answer(Action::Approve)).unwrap();
    story.pass("deliver");
    assert!(story.run.status == Status::Completed && story.run.ending.accepted_by_user);
}

#[test]
fn a_gate_that_failed_at_the_start_must_pass_at_the_end() {
    let mut story = Story::begin(settings(), Some(plan(vec![task("a", &[])])));
    story.fail("prepare");
    story.pass("implement a");
    story.fail("check a");
    story.pass_until("verify");
    story.fail("verify");
    assert_eq!(story.running(), ["plan"]);
}

#[test]
fn a_task_added_during_the_audit_is_verified_too() {
    let mut story = Story::independent(one_at_a_time(), &["a"]);
    story.pass_until("audit");
    story.request(Request::AddTasks { tasks: vec![task("b", &[])] }).unwrap();
    assert_eq!(story.running(), ["implement b"]);
    story.pass_all();
    assert_eq!((story.started("verify").len(), story.run.status), (2, Status::Completed));
}

#[test]
fn what_landed_beside_a_task_that_was_given_up_is_verified_and_no_fix_is_planned() {
    let checked = |id: &str| TaskSpec { checks: vec![format!("check {id}")], ..task(id, &[]) };
    let mut story = Story::building(one_at_a_time(), vec![checked("a"), checked("b")]);
    story.request(steer("b", Action::Skip)).unwrap();
    story.pass_until("verify");
    story.fail("verify");
    let results = story.run.ending.results.iter().flatten();
    assert_eq!(Vec::from_iter(results.map(|it| it.command.as_str())), [GATE, "check a"]);
    assert_eq!((story.run.status, story.started("plan").len()), (Status::Failed, 0));

    story.request(steer("b", Action::Retry)).unwrap();
    story.pass_all();
    assert_eq!(story.run.status, Status::Completed);
}

#[test]
fn a_run_that_landed_nothing_has_nothing_to_verify() {
    let mut story = Story::independent(settings(), &["a"]);
    story.request(steer("a", Action::Skip)).unwrap();
    assert_eq!((story.run.status, story.started("verify").len()), (Status::Failed, 0));
}
