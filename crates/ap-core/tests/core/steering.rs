//! Changes that the user makes to a live run.

use ap_core::*;

use crate::story::Story;
use crate::support::*;

#[test]
fn an_edit_restarts_only_the_task_that_changed_and_charges_nothing() {
    let mut story = Story::independent(settings(), &["a", "b", "c"]);
    let request = edit(&story.run, |plan| {
        plan.tasks[0].title = "Do it better".into();
        plan.tasks[2] = task("d", &["b"]);
    });
    story.request(request).unwrap();
    assert_eq!(story.running(), ["implement b"], "a waits for its stopped Implementer's files");
    let files = Snapshot { base: "base".into(), commit: "half".into(), tree: "tree".into() };
    let result = JobResult { snapshot: Some(files.clone()), ..Err(Setback::Interrupted).into() };
    story.apply(Event::Finished { job: story.run.jobs[0].id, result: Box::new(result) });
    assert_eq!(story.running(), ["implement b", "implement a"]);
    assert_eq!(story.task("a").carry, Some(files));
    assert_eq!(story.run.tasks.iter().map(Task::id).collect::<Vec<_>>(), ["a", "b", "d"]);
    assert_eq!(story.task("a").attempts, 1);
}

#[test]
fn the_run_may_move_on_during_an_edit_but_a_landed_task_is_fixed() {
    let mut story = Story::building(settings(), vec![task("a", &[]), task("b", &["a"])]);
    let retitle = |at: usize| edit(&story.run, |plan| plan.tasks[at].title = "New".into());
    let (of_a, of_b) = (retitle(0), retitle(1));
    story.pass_until("land");
    story.pass("land");
    assert!(story.request(of_a).unwrap_err().contains("is completed"));
    story.request(of_b).unwrap();
    assert_eq!(story.task("a").status, TaskStatus::Completed);
    assert_eq!(story.task("b").spec.title, "New");
}

#[test]
fn a_bad_request_is_refused_with_its_cause() {
    let mut story = Story::building(settings(), vec![task("a", &[]), task("b", &["a"])]);
    let closed =
        Answer { question: Some("q9".into()), action: Some(Action::Abort), ..Answer::default() };
    for (request, cause) in [
        (edit(&story.run, |plan| plan.tasks.push(TaskSpec::new("a", "A copy"))), "used twice"),
        (edit(&story.run, |plan| drop(plan.tasks.remove(0))), "not in the plan"),
        (edit(&story.run, |plan| plan.tasks[0] = task("a", &["b"])), "cycle"),
        (Request::AddTasks { tasks: vec![task("a", &[])] }, "already a task"),
        (Request::AddTasks { tasks: Vec::new() }, "no task to add"),
        (Request::Adjust(Adjustment { jobs: Some(33), ..Adjustment::default() }), "1 to 32"),
        (
            Request::Adjust(Adjustment { max_cost_usd: Some(-1.0), ..Adjustment::default() }),
            "above 0",
        ),
        (Request::Answer(closed), "not open"),
        (steer("z", Action::Skip), "no task \"z\""),
        (answer(Action::Retry), "nothing waits"),
    ] {
        let refusal = story.request(request).unwrap_err();
        assert!(refusal.contains(cause), "{refusal}");
    }
}

#[test]
fn new_gates_apply_to_work_that_passed_the_old_ones() {
    let mut story = Story::independent(settings(), &["a"]);
    story.pass_until("review a");
    story.request(edit(&story.run, |plan| plan.brief.gates.push("lint".into()))).unwrap();
    story.pass_all();
    assert_eq!(story.started("gate"), ["gate 1"]);
}

#[test]
fn an_implementers_question_holds_up_only_its_task_and_the_answer_reaches_it() {
    let mut story = Story::independent(settings(), &["a", "b"]);
    story.block("a", Some("Which port?"));
    assert_eq!(story.run.status, Status::Running);
    story.pass_all();
    assert_eq!(story.run.status, Status::WaitingForUser);
    story.request(Request::Answer(Answer { text: "8080".into(), ..Answer::default() })).unwrap();
    let note = Note { text: "8080".into(), answers: Some("Which port?".into()) };
    assert_eq!((story.running(), &story.task("a").notes), (strings(&["implement a"]), &vec![note]));
}

#[test]
fn an_approval_holds_only_for_the_plan_that_was_shown() {
    let asking = Settings { auto_approve: false, ..settings() };
    let mut story = Story::begin(asking, Some(plan(vec![task("a", &[])])));
    let approval = |run: &Run| Request::AnswerPlan {
        shown: Box::new(run.plan()),
        action: Some(Action::Approve),
        text: String::new(),
    };
    let outdated = approval(&story.run);
    story.request(edit(&story.run, |plan| plan.brief.gates.push("deploy".into()))).unwrap();
    assert!(story.request(outdated).unwrap_err().contains("has changed"));
    assert_eq!(story.run.status, Status::AwaitingApproval);

    story.request(approval(&story.run)).unwrap();
    assert_eq!(story.running(), ["prepare"]);
    assert!(story.request(approval(&story.run)).unwrap_err().contains("no longer waits"));
}

#[test]
fn a_cap_that_has_already_been_passed_is_refused_with_the_amount() {
    let mut story = Story::independent(settings(), &["a"]);
    story.apply(Event::Spent { job: story.job("implement a").id, usd: 2.5 });
    story.apply(Event::Worked(std::time::Duration::from_secs(90)));
    let mut cap = |max_cost_usd, max_seconds| {
        story.request(Request::Adjust(Adjustment { jobs: None, max_cost_usd, max_seconds }))
    };
    assert!(cap(Some(2.5), None).unwrap_err().contains("already cost $2.50"));
    assert!(cap(Some(9.0), Some(90)).unwrap_err().contains("already worked for 1m 30s"));
    cap(None, Some(91)).unwrap();
    assert_eq!((story.run.settings.max_cost_usd, story.run.settings.max_seconds), (None, Some(91)));
}

#[test]
fn an_attempt_keeps_the_criteria_by_which_it_was_judged() {
    let mut story = Story::independent(one_at_a_time(), &["a"]);
    story.review("a", objection(Verdict::Revise, "It is slow"));
    for criterion in ["it is fast", "it is very fast"] {
        let change = edit(&story.run, |plan| plan.tasks[0].criteria = strings(&[criterion]));
        story.request(change).unwrap();
    }
    let task = story.task("a");
    assert_eq!(task.criteria_of(&task.history[0]), ["it works"]);
    assert_eq!(task.history[0].review_of_current_criteria(), None);
}
