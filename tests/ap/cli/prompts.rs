//! On a terminal: the approval screen, questions asked in place, and the board.

use ap_testkit::Stage;

use super::pty::Terminal;
use crate::support::{assert_has, assert_lacks, plan, repo};

const CHOICE: &str = "Your choice";

fn setup(stage: &Stage, graph: &str, flags: &[&str], env: &[(&str, &str)]) -> Terminal {
    let file = stage.plan_file(&plan(graph));
    Terminal::start(stage, &[&["setup", "--plan", &file], flags].concat(), env)
}

#[test]
fn nothing_is_built_before_a_yes_and_enter_alone_is_none() {
    let stage = repo();
    let mut terminal = setup(&stage, "a", &[], &[]);
    terminal.answer(CHOICE, "").answer(CHOICE, "d").wait_for("a.txt exists").wait_for(CHOICE);
    assert!(stage.calls().is_empty());
    terminal.answer("):", "Yes").wait_for("ap merge").exits(0);
    assert_eq!(stage.landed(), ["a"]);
}

#[test]
fn no_ends_the_run_and_later_leaves_it_waiting() {
    let stage = repo();
    setup(&stage, "a", &[], &[]).answer(CHOICE, "l").wait_for("ap interact --approve").exits(3);
    Terminal::start(&stage, &["resume"], &[]).answer(CHOICE, "n").exits(1);
    assert_eq!((stage.tasks().as_str(), stage.calls().len()), ("a:skipped", 0));
}

#[test]
fn a_comment_goes_to_the_architect_and_its_new_plan_is_shown() {
    let stage = repo();
    stage.architect_plans(&plan("better"));
    let mut terminal = setup(&stage, "a", &["--gate", "true"], &[]);
    terminal.answer(CHOICE, "r").answer("What should change?", "换个名字");
    terminal.wait_for("Write better").answer(CHOICE, "y").exits(0);
    assert_has(&stage.prompts("architect", "*")[0], "换个名字");
    assert_eq!(stage.landed(), ["better"]);
}

#[test]
fn the_plans_questions_are_asked_in_turn_and_enter_keeps_a_default() {
    let stage = repo();
    stage.architect_plans(&plan("better"));
    let mut asking = plan("a");
    asking["questions"] = serde_json::json!([
        {"text": "Which database?", "default": "SQLite"},
        {"text": "Keep old rows?", "default": "For ever"},
    ]);
    let args = ["setup", "--plan", &stage.plan_file(&asking), "--gate", "true"];
    let mut terminal = Terminal::start(&stage, &args, &[]);
    terminal.answer(CHOICE, "a").answer("Enter keeps", "").wait_for("Assumed: For ever");
    terminal.answer("Enter keeps", "A year").wait_for("Write better").answer(CHOICE, "y").exits(0);
    let prompt = &stage.prompts("architect", "*")[0];
    assert_has(prompt, "Asked \"Keep old rows?\", answered: A year");
    assert_lacks(prompt, "Asked \"Which database?");
}

#[test]
fn a_broken_edit_is_opened_again_as_it_was_left() {
    let stage = repo();
    let break_then_mend = r#"if grep -q OOPS "$1"; then edit='/OOPS/d'
        else edit='s/Write a/Renamed/; 2s/^/OOPS\
/'; fi
        sed "$edit" "$1" > "$1.new" && mv "$1.new" "$1""#;
    let editor = stage.script(stage.root().join("editor"), break_then_mend);
    let mut terminal = setup(&stage, "a", &[], &[("EDITOR", &editor.to_string_lossy())]);
    terminal.answer(CHOICE, "e").wait_for(".json:2").answer(CHOICE, "e");
    terminal.wait_for("Renamed").answer(CHOICE, "y").exits(0);
    assert_eq!(stage.task("a")["title"], "Renamed");
}

#[test]
fn a_question_that_stops_the_run_is_asked_in_place() {
    let stage = repo();
    stage.implementer(
        "a",
        r#"if [ $CALL = 1 ]; then blocked "Stuck" "Which port?"; else as_usual; fi"#,
    );
    let mut terminal = setup(&stage, "a", &["-y"], &[]);
    terminal.wait_for("Question q1").answer(CHOICE, "r").answer("Enter for none", "8080").exits(0);
    assert_has(&stage.prompts("implementer", "a")[1], "8080");
}

#[test]
fn a_prompt_gives_way_to_an_answer_from_elsewhere() {
    let stage = repo();
    let mut terminal = setup(&stage, "a", &[], &[]);
    terminal.wait_for(CHOICE);
    stage.ap(&["interact", "--approve"]).exits(0);
    terminal.wait_for("from elsewhere").wait_for("Story: Completed").exits(0);
}

#[test]
fn detaching_waits_for_the_approval() {
    let stage = repo();
    stage.implementer("a", "hold work; as_usual");
    setup(&stage, "a", &["--detach"], &[]).answer(CHOICE, "y").wait_for("background").exits(0);
    stage.release("work");
    stage.wait_for_task("a", "completed");
}

#[test]
fn the_board_shows_what_an_agent_does_without_its_escapes_and_heeds_no_color() {
    for (no_color, coloured) in [(None, true), (Some(("NO_COLOR", "1")), false)] {
        let stage = repo();
        stage.implementer("a", r"printf '正在\033]0;owned\007编写\n'; hold work; work");
        let mut terminal = setup(&stage, "a", &["-y"], no_color.as_slice());
        terminal.wait_for("正在编写").wait_for("0/1 tasks");
        stage.release("work");
        terminal.wait_for("ap merge").exits(0);
        assert_lacks(&terminal.printed(), "\x1b]");
        assert_eq!(terminal.printed().contains("\x1b[0m"), coloured);
    }
}

#[test]
fn skipping_a_task_says_what_it_blocks_and_asks_again() {
    let stage = repo();
    stage.implementer("a", r#"blocked "Stuck" "Which port?""#);
    let mut terminal = setup(&stage, "a b:a", &["-y"], &[]);
    terminal.wait_for("Question q1").answer(CHOICE, "s").wait_for("blocks").answer(CHOICE, "n");
    assert_eq!(stage.tasks(), "a:waiting_for_user b:pending");
    terminal.answer(CHOICE, "s").answer(CHOICE, "y").exits(1);
    assert_eq!(stage.tasks(), "a:skipped b:blocked");
}
