//! Reviews in parts, the audit beside them, and the checks of findings.

use ap_core::*;

use crate::story::Story;
use crate::support::*;

fn pass() -> Review {
    review(Verdict::Pass, Vec::new())
}

/// An objection whose check `ap` has run.
fn with_check(line: &str, passes: bool) -> Review {
    let mut review = objection(Verdict::Revise, &format!("see {line}"));
    review.findings[0].check_result =
        Some(result(&Command { line: line.into(), excused: false }, passes));
    review
}

fn commands(story: &Story, job: &str) -> Vec<String> {
    story.run.commands_for(story.job(job).work()).into_iter().map(|it| it.line).collect()
}

#[test]
fn the_findings_on_a_sole_task_go_back_together_and_the_mend_is_judged_again() {
    let mut story = Story::independent(settings(), &["a"]);
    story.review("a", objection(Verdict::Revise, "it leaks"));
    assert_eq!(story.running(), ["audit"]);
    story.audit(objection(Verdict::Revise, "no logout"));
    let objections = story.task("a").history[0].objections();
    assert_eq!(objections, Some(strings(&["it leaks", "no logout"])));

    story.pass_all();
    assert_eq!((story.run.status, story.run.tasks.len()), (Status::Completed, 1));
    assert_eq!((story.started("review").len(), story.started("audit").len()), (2, 2));
}

#[test]
fn the_user_can_accept_a_sole_task_over_the_auditor() {
    let mut story = Story::independent(Settings { attempts: 1, ..settings() }, &["a"]);
    story.review("a", pass());
    story.audit(objection(Verdict::Revise, "no logout"));
    story.request(answer(Action::Approve)).unwrap();
    story.pass_all();
    assert!(story.run.status == Status::Completed && story.run.ending.accepted_by_user);
    assert_eq!(story.started("audit").len(), 1);
}

#[test]
fn an_audit_counts_only_for_the_tree_that_it_saw() {
    let mut story = Story::independent(settings(), &["a", "b"]);
    story.pass_until("verify");
    assert_eq!(story.started("audit").len(), 1);
    let (commit, tree) = ("with the user's commit".into(), Some("another tree".into()));
    story.finish("verify", Outcome::Verified { commit, tree, results: Vec::new() });
    assert_eq!(story.running(), ["audit"]);
}

#[test]
fn the_auditors_findings_become_a_task_while_the_last_reviews_go_on() {
    let mut story = Story::independent(settings(), &["a", "b"]);
    ["implement a", "implement b", "check a", "check b"]
        .into_iter()
        .for_each(|job| story.pass(job));
    story.audit(with_check("show it", false));
    assert_eq!(story.running(), ["review a", "review b", "implement audit-fix-1"]);
    story.pass("implement audit-fix-1");
    assert_eq!(commands(&story, "check audit-fix-1"), [GATE, "show it"]);
}

#[test]
fn the_parts_of_a_diff_are_reviewed_side_by_side_and_a_small_mend_by_one_reviewer() {
    let mut story = Story::independent(Settings { jobs: 2, ..settings() }, &["a"]);
    story.implement("a", Inspection { diff_parts: 3, ..change("first") });
    story.pass("check a");
    assert_eq!(story.running(), ["review a", "review a part 1", "audit"]);
    story.finish("review a part 1", reviewed(objection(Verdict::Revise, "it leaks")));
    story.pass_until("implement a");
    assert_eq!(story.started("review"), ["review a", "review a part 1", "review a part 2"]);

    story.implement("a", Inspection { diff_parts: 3, mend_is_small: true, ..change("second") });
    story.pass("check a");
    assert_eq!(story.running(), ["review a", "audit"]);
}

#[test]
fn a_check_that_was_seen_to_fail_must_pass_before_the_mend_is_reviewed() {
    let mut story = Story::independent(one_at_a_time(), &["a"]);
    story.review("a", with_check("passes already", true));
    story.review("a", with_check("fails", false));
    story.pass("implement a");
    assert_eq!(commands(&story, "check a"), [GATE, "fails"]);

    let failure = result(&Command { line: "fails".into(), excused: false }, false);
    story.finish("check a", Outcome::Checked(vec![failure.clone()]));
    story.finish("check a", Outcome::Checked(vec![failure]));
    story.request(answer(Action::Approve)).unwrap();
    story.pass_until("gate 1");
    assert_eq!(commands(&story, "gate 1"), [GATE]);
}

#[test]
fn the_users_answer_frees_a_task_from_a_check_that_it_cannot_pass() {
    let mut story = Story::independent(one_at_a_time(), &["a"]);
    story.review("a", with_check("contradicts the gate", false));
    story.block("a", Some("Which of the two is right?"));
    let text = "The gate".into();
    story.request(Request::Answer(Answer { text, ..Answer::default() })).unwrap();
    story.pass("implement a");
    assert_eq!(commands(&story, "check a"), [GATE]);
}

#[test]
fn final_gates_that_pass_quickly_run_with_each_task() {
    let mut plan = plan(vec![task("a", &[])]);
    plan.brief.final_gates = strings(&["lint", "slow or red"]);
    let mut story = Story::begin(settings(), Some(plan));
    story.pass("prepare");
    story.pass("implement a");
    assert_eq!(story.running(), ["final_gates"]);
    let timed = story.run.commands_for(&Work::TimeFinalGates);
    let results = timed.iter().map(|gate| result(gate, gate.line == "lint")).collect();
    story.finish("final_gates", Outcome::TimedFinalGates(results));
    assert_eq!(commands(&story, "check a"), [GATE, "lint"]);
}

#[test]
fn the_times_of_judges_and_of_the_old_code_follow_from_the_work() {
    let mut story = Story::independent(settings(), &["a", "b"]);
    story.wait(24 * 60);
    story.pass("implement a");
    story.pass("implement b");
    assert_eq!(story.run.judging_time(None).as_secs(), 4 * 60);
    story.run.baseline[0].millis = 20_000;
    assert_eq!(story.run.old_code_time(GATE).as_secs(), 60);
}
