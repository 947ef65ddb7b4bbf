//! The Architect finds and mends the project's commands.

use ap_core::*;

use crate::story::Story;
use crate::support::*;

fn planned_with(settings: Settings) -> Story {
    let mut story = Story::begin(settings, None);
    story.finish("plan", planned(plan(vec![task("a", &[])])));
    story
}

/// The one gate ends with these counts, or fails without any.
fn try_gate(story: &mut Story, tests: Option<TestResults>) {
    let passes = tests.as_ref().is_some_and(|tests| tests.failed.is_empty());
    let gate = &story.run.commands_for(&Work::Prepare)[0];
    let result = CommandResult { tests, ..result(gate, passes) };
    story.finish("prepare", Outcome::Prepared(vec![result]));
}

fn answer_with(story: &mut Story, gates: &[&str]) {
    let commands = CommandChoice { gates: Some(strings(gates)), ..CommandChoice::default() };
    story.finish(
        "commands",
        Outcome::FoundCommands(FoundCommands { commands, reason: "CI".into() }),
    );
}

fn with_tests() -> Settings {
    let known = KnownCommands { has_tests: true, misses_tests: true, ..KnownCommands::default() };
    Settings { known, ..settings() }
}

#[test]
fn a_mended_gate_is_tried_before_any_implementer_and_then_guards_the_work() {
    let mut story = planned_with(settings());
    try_gate(&mut story, Some(tests(3, &["x", "y"])));
    assert_eq!(story.running(), ["commands"]);
    answer_with(&mut story, &["build && test"]);
    try_gate(&mut story, Some(tests(5, &[])));
    assert_eq!(story.running(), ["implement a"]);
    assert_eq!(story.run.optional_gates, ["build && test"]);
    assert_eq!(story.run.learned_commands().unwrap().gates.unwrap(), ["build && test"]);
}

#[test]
fn a_gate_that_passes_by_running_fewer_tests_is_taken_back() {
    for after in [tests(3, &[]), tests(4, &[])] {
        let mut story = planned_with(settings());
        try_gate(&mut story, Some(tests(3, &["x", "y"])));
        answer_with(&mut story, &["test some"]);
        try_gate(&mut story, Some(after));
        assert_eq!(story.running(), ["implement a"]);
        assert_eq!(
            (&story.run.brief.gates, &story.run.failing_gates),
            (&strings(&[GATE]), &strings(&[GATE]))
        );
        assert_eq!(story.run.learning.changes, []);
    }
}

#[test]
fn what_plainly_tests_less_is_never_run() {
    let cheats = ["test || true", "test; exit 0", "test | tail", "echo ok", "test --deselect=x"];
    for gates in cheats.iter().map(std::slice::from_ref).chain([&[][..]]) {
        let mut story = planned_with(settings());
        try_gate(&mut story, None);
        answer_with(&mut story, gates);
        assert_eq!((story.running(), story.started("prepare").len()), (strings(&["commands"]), 1));
        assert_eq!(story.run.brief.gates, [GATE]);
    }
}

#[test]
fn a_true_old_failure_costs_one_look_even_if_the_command_changes() {
    for gate in [GATE, "test --verbose"] {
        let mut story = planned_with(settings());
        story.fail_once("prepare");
        answer_with(&mut story, &[gate]);
        if gate != GATE {
            story.fail_once("prepare");
        }
        assert_eq!(
            (story.running(), story.started("commands").len()),
            (strings(&["implement a"]), 1)
        );
        assert_eq!(story.run.learning.seen, ["old"]);
    }
}

#[test]
fn mending_is_bounded_and_the_users_advice_buys_more() {
    let mut story = planned_with(settings());
    for look in 0..limits::COMMAND_LOOKS {
        try_gate(&mut story, None);
        answer_with(&mut story, &[&format!("test {look}")]);
    }
    try_gate(&mut story, None);
    assert!(matches!(story.question().reason, Reason::GatesFailAlready { .. }));
    assert_eq!(story.run.learned_commands(), None);

    story
        .request(Request::Answer(Answer { text: "Use just".into(), ..Answer::default() }))
        .unwrap();
    try_gate(&mut story, None);
    assert_eq!(
        (story.running(), &story.run.learning.advice),
        (strings(&["commands"]), &strings(&["Use just"]))
    );
}

#[test]
fn the_users_commands_never_go_to_the_architect_and_never_change() {
    let chosen = CommandChoice { gates: Some(strings(&["mine"])), ..CommandChoice::default() };
    let by_flag = Settings { chosen, ..settings() };
    let mut edited = planned_with(settings());
    edited.request(edit(&edited.run, |plan| plan.brief.gates = strings(&["mine"]))).unwrap();
    let imported = Story::begin(settings(), Some(plan(vec![task("a", &[])])));
    for mut story in [planned_with(by_flag.clone()), edited, imported] {
        try_gate(&mut story, None);
        assert!(matches!(story.question().reason, Reason::GatesFailAlready { .. }));
    }

    let mut story = planned_with(by_flag);
    let failure = Box::new(result(&Command { line: "install".into(), excused: false }, false));
    story.set_back("prepare", Setback::SetupFailed { failure, output: String::new() });
    answer_with(&mut story, &["theirs"]);
    assert_eq!(story.run.brief.gates, ["mine"]);
}

#[test]
fn without_yes_a_change_runs_only_once_it_is_approved() {
    let mut story = planned_with(Settings { auto_approve: false, ..settings() });
    story.request(answer(Action::Approve)).unwrap();
    try_gate(&mut story, None);
    answer_with(&mut story, &["unwanted"]);
    assert!(story.running().is_empty());
    story.request(answer(Action::Replan)).unwrap();
    assert_eq!(story.run.brief.gates, [GATE]);
    answer_with(&mut story, &["wanted"]);
    story.request(answer(Action::Approve)).unwrap();
    story.pass("prepare");
    assert_eq!((story.running(), story.run.learning.changes.len()), (strings(&["implement a"]), 1));
}

#[test]
fn a_run_with_no_planning_step_gets_its_gates_before_it_is_approved() {
    let settings = Settings { auto_approve: false, ..with_tests() };
    let mut story = Story::begin(settings, Some(Plan::of_goal("Build it")));
    answer_with(&mut story, &["mvn test"]);
    assert_eq!(
        (story.run.status, story.run.brief.gates),
        (Status::AwaitingApproval, strings(&["mvn test"]))
    );
}

#[test]
fn a_project_with_tests_is_not_built_without_gates_unless_the_user_says_so() {
    let mut story = Story::begin(with_tests(), Some(Plan::of_goal("Build it")));
    story.pass_all();
    assert!(matches!(story.question().reason, Reason::NoGates { .. }));
    assert_eq!(story.started("commands").len(), 1);
    story.request(answer(Action::Approve)).unwrap();
    assert_eq!(story.running(), ["implement goal"]);
}

#[test]
fn a_plan_that_leans_on_a_detection_that_misses_tests_goes_back_once() {
    let detected = CommandChoice { gates: Some(strings(&["demo"])), ..CommandChoice::default() };
    let mut story = Story::begin(Settings { detected, ..with_tests() }, None);
    for next in ["plan", "prepare"] {
        story.finish("plan", planned(Plan { tasks: vec![task("a", &[])], ..Plan::default() }));
        assert_eq!(story.running(), [next]);
    }
}
