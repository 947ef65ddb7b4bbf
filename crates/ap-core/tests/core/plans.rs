//! What makes a plan unusable or weak, and what the Architect hears of it.

use ap_core::*;

use crate::story::Story;
use crate::support::*;

fn with_files(spec: TaskSpec, files: &[&str]) -> TaskSpec {
    TaskSpec { files: strings(files), ..spec }
}

#[test]
fn each_fault_of_a_plan_is_named() {
    let too_many = (0..=limits::TASKS).map(|n| task(&n.to_string(), &[])).collect();
    for (tasks, fault) in [
        (vec![], "no tasks"),
        (too_many, "the limit is 2000"),
        (vec![task("a", &[]), task("a", &[])], "used twice"),
        (vec![task("a", &[]), task("A", &[])], "used twice"),
        (vec![task("a", &["b"])], "not in the plan"),
        (vec![task("x", &["a"]), task("a", &["b"]), task("b", &["a"])], "cycle: a -> b -> a"),
        (vec![task("a", &["a"])], "cycle: a -> a"),
        (vec![TaskSpec::new("a", " ")], "no title"),
    ] {
        let found = faults(&tasks);
        assert!(found.len() == 1 && found[0].contains(fault), "{fault}: {found:?}");
    }
}

#[test]
fn an_id_must_be_safe_in_a_path_and_a_ref() {
    for id in ["", "../x", "a/b", "-a", "a b", "a..b", "a.", "a.lock", "a\n", &"a".repeat(65)] {
        assert!(faults(&[task(id, &[])])[0].contains("not usable"), "{id:?}");
    }
    assert!(faults(&["T001", "1.2", "add_log-in", "登录"].map(|id| task(id, &[]))).is_empty());
}

#[test]
fn a_faulty_plan_goes_back_with_reasons_and_then_the_user_is_asked() {
    let mut story = Story::begin(settings(), None);
    for _ in 0..limits::TRIES {
        story.finish("plan", planned(plan(vec![task("a", &["a"])])));
        assert!(story.run.planning.as_ref().unwrap().tries.faults[0].contains("cycle"));
    }
    assert_eq!(story.run.status, Status::WaitingForUser);
    let Reason::NoUsablePlan { faults, .. } = &story.question().reason else { panic!() };
    assert!(faults[0].contains("cycle") && story.run.tasks.is_empty());
}

#[test]
fn a_weak_plan_goes_back_once_and_nothing_starts_before_approval() {
    let mut story = Story::begin(Settings { auto_approve: false, ..settings() }, None);
    for _ in 0..2 {
        story.finish("plan", planned(plan(vec![TaskSpec::new("a", "Do it")])));
    }
    assert_eq!(story.run.plan_weaknesses, ["task \"a\" has neither criteria nor checks"]);
    assert_eq!((story.run.status, story.running()), (Status::AwaitingApproval, vec![]));
    story.request(answer(Action::Approve)).unwrap();
    assert_eq!(story.running(), ["prepare"]);
}

#[test]
fn a_file_to_read_must_exist_or_come_from_a_dependency() {
    let read_first = strings(&["src/db.rs"]);
    let reader = |id, needs| TaskSpec { read_first: read_first.clone(), ..task(id, needs) };
    let writer = with_files(task("db", &[]), &["./src/"]);
    let tasks = vec![writer, task("mid", &["db"]), reader("late", &["mid"]), reader("early", &[])];
    let found = weaknesses(&plan(tasks), &read_first);
    assert!(found.len() == 1 && found[0].starts_with("task \"early\""), "{found:?}");
}

#[test]
fn overlaps_are_reported_once_and_only_between_unordered_tasks() {
    let tasks = [
        with_files(task("a", &[]), &["src/", "x"]),
        with_files(task("b", &["a"]), &["src/b.rs"]),
        with_files(task("c", &[]), &["./src/c.rs", "x"]),
        with_files(task("d", &[]), &["src2"]),
    ];
    let pairs: Vec<_> = unordered_overlaps(&tasks).map(|(a, b)| [&a.id, &b.id]).collect();
    assert_eq!(pairs, [["a", "c"]]);
}

#[test]
fn the_largest_plan_keeps_its_order_across_the_whole_chain() {
    let link = |n: usize| task(&format!("t{n}"), &[&format!("t{}", n - 1)]);
    let mut tasks = vec![with_files(task("t0", &[]), &["shared"])];
    tasks.extend((1..limits::TASKS).map(link));
    tasks[limits::TASKS - 1].files = strings(&["shared"]);
    assert_eq!((faults(&tasks).len(), unordered_overlaps(&tasks).count()), (0, 0));
    tasks[1_000].depends_on.clear();
    assert_eq!(unordered_overlaps(&tasks).count(), 1);
}

#[test]
fn chosen_gates_beat_planned_ones_which_beat_detected_ones() {
    let choice = |line| CommandChoice { gates: Some(strings(&[line])), ..CommandChoice::default() };
    let detected = Settings { detected: choice("detected"), ..settings() };
    let chosen = Settings { chosen: choice("chosen"), ..detected.clone() };
    let gated = plan(vec![task("a", &[])]);
    let bare = Plan { brief: Brief::default(), ..gated.clone() };
    let gates = |settings, plan| Story::begin(settings, Some(plan)).run.brief.gates;
    assert_eq!(gates(chosen, gated.clone()), ["chosen"]);
    assert_eq!(gates(detected.clone(), gated), [GATE]);
    assert_eq!(gates(detected, bare), ["detected"]);
}

#[test]
fn a_blocked_task_waits_behind_the_architects_repair() {
    let mut story = Story::independent(settings(), &["a"]);
    story.block("a", None);
    story.finish("plan", planned(Plan { tasks: vec![task("first", &[])], ..Plan::default() }));
    assert_eq!(story.running(), ["implement first"]);
    assert_eq!(story.task("a").spec.depends_on, ["first"]);
    assert_eq!(story.run.brief.gates, [GATE]);
}

#[test]
fn what_the_architect_calls_done_is_verified() {
    let mut story = Story::independent(settings(), &["a"]);
    story.block("a", None);
    story.finish("plan", planned(plan(vec![TaskSpec { done: true, ..task("a", &[]) }])));
    story.implement("a", Inspection::default());
    assert_eq!(story.task("a").status, TaskStatus::InProgress);
    story.pass("check a");
    assert_eq!((story.task("a").status, &story.task("a").commit), (TaskStatus::Completed, &None));
}

#[test]
fn replanning_one_task_is_bounded() {
    let mut story = Story::independent(settings(), &["a"]);
    for _ in 0..limits::REPLANS_PER_TASK {
        story.block("a", None);
        story.finish("plan", planned(plan(vec![task("a", &[])])));
    }
    story.block("a", None);
    assert!(matches!(story.question().reason, Reason::ReplanningFailed { .. }));
}

fn asking(questions: &[&str]) -> Outcome {
    let mut plan = plan(vec![task("a", &[])]);
    let ask = |text: &&str| Assumption { text: text.to_string(), default: "No".into() };
    plan.brief.questions = questions.iter().map(ask).collect();
    planned(plan)
}

fn open_questions(story: &Story) -> Vec<&str> {
    story.run.brief.questions.iter().map(|question| question.text.as_str()).collect()
}

fn comment(action: Option<Action>, text: &str) -> Request {
    Request::Answer(Answer { action, text: text.into(), ..Answer::default() })
}

#[test]
fn another_answer_to_the_architects_question_revises_the_plan_and_is_not_asked_again() {
    let mut story = Story::begin(Settings { auto_approve: false, ..settings() }, None);
    story.finish("plan", asking(&["Logins?", "Exports?", "Emails?", "One too many?"]));
    assert_eq!(open_questions(&story), ["Logins?", "Exports?", "Emails?"]);

    let others = "1:30 is too long a wait\n7: no such question";
    story.request(comment(None, &(answer_line(1, "As\nCSV") + others))).unwrap();
    let answered = Amendment::Answered { question: "Exports?".into(), answer: "As CSV".into() };
    assert_eq!(story.run.amendments, [answered, Amendment::Commented { comment: others.into() }]);

    story.finish("plan", asking(&["Logins?", "Exports?"]));
    assert_eq!(
        (story.run.status, open_questions(&story)),
        (Status::AwaitingApproval, vec!["Logins?"])
    );
}

#[test]
fn an_answer_that_comes_with_the_approval_replaces_the_default() {
    let mut story = Story::begin(Settings { auto_approve: false, ..settings() }, None);
    story.finish("plan", asking(&["Logins?", "Exports?"]));
    story.request(comment(Some(Action::Approve), "1: Yes")).unwrap();
    assert_eq!(
        (story.running(), open_questions(&story)),
        (strings(&["prepare"]), vec!["Exports?"])
    );
    assert_eq!((story.run.amendments.len(), story.run.notes.len()), (1, 0));
}
