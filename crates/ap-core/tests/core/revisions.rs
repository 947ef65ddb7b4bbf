//! The terms on which a run goes on after `ap revise`.

use ap_core::*;

use crate::story::Story;
use crate::support::*;

fn one_task() -> Revision {
    let (text, plan) = ("Rename it".into(), RevisionPlan::OneTask);
    Revision { text, plan, auto_approve: true, ..Revision::default() }
}

fn revise(story: &mut Story, revision: Revision) {
    story.request(Request::Revise(Box::new(revision))).unwrap();
}

#[test]
fn a_run_that_has_ended_gets_its_allowance_again_and_a_given_cap_counts_from_now() {
    let mut story = Story::independent(Settings { max_cost_usd: Some(5.0), ..settings() }, &["a"]);
    let mut result = story.success("implement a");
    result.spend.usage.cost_usd = Some(4.0);
    story.report("implement a", result);
    story.pass_all();

    for _ in 0..2 {
        revise(&mut story, one_task());
        assert_eq!(story.run.budget_left(), Some(5.0));
        story.pass_all();
    }
    let limits = Adjustment { max_cost_usd: Some(1.0), ..Adjustment::default() };
    revise(&mut story, Revision { limits, ..one_task() });
    assert_eq!(story.run.budget_left(), Some(1.0));
}

#[test]
fn review_is_off_only_for_the_revision_that_asks_for_it() {
    let mut story = Story::independent(settings(), &["a"]);
    story.pass_all();
    for no_review in [true, false] {
        revise(&mut story, Revision { no_review, ..one_task() });
        story.pass_all();
    }
    assert_eq!(story.started("review"), ["review a", "review revision-2"]);
}

#[test]
fn no_task_takes_a_step_until_the_revision_is_decided_and_a_refused_one_changes_nothing() {
    let mut story = Story::building(settings(), vec![task("a", &[]), task("b", &["a"])]);
    let before = story.run.plan();
    revise(&mut story, Revision { text: "Not b, but c".into(), ..Revision::default() });
    story.pass("implement a");
    let (plan, unwanted) = (plan(vec![task("c", &[])]), strings(&["b"]));
    story.finish(
        "plan",
        Outcome::Planned { plan, absent: Vec::new(), branch: "x".into(), unwanted },
    );
    assert_eq!((story.run.status, story.running()), (Status::AwaitingApproval, Vec::new()));
    assert!(story.run.task("b").is_none());

    story.request(answer(Action::Skip)).unwrap();
    assert_eq!((story.run.plan(), story.running()), (before, strings(&["check a"])));
    assert_eq!(story.run.amendments, []);
}

#[test]
fn before_the_first_plan_is_approved_a_revision_is_a_comment_on_it() {
    let settings = Settings { auto_approve: false, ..settings() };
    let mut story = Story::begin(settings, Some(plan(vec![task("a", &[])])));
    revise(&mut story, Revision { text: "Smaller".into(), ..Revision::default() });
    let planning = story.run.planning.as_ref().unwrap();
    assert_eq!((&planning.purpose, &planning.comments), (&Purpose::Start, &strings(&["Smaller"])));
}
