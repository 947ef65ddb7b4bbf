//! A task that cannot go on brings back the Architect, or asks the user.

use serde_json::json;

use super::answer;
use crate::support::{assert_has, plan, repo, task};

#[test]
fn a_blocked_implementer_brings_the_architect_back_for_what_is_unfinished() {
    let ap = repo();
    ap.implementer("b", "if [ -e helper.txt ]; then work; else blocked 'There is no helper.'; fi");
    ap.architect_plans(&json!({"tasks": [task("helper", &[]), task("b", &["helper"])]}));

    ap.run_plan(&plan("a b:a c:b"), &[]).exits(0);

    let replan = &ap.prompts("architect", "")[0];
    ["There is no helper.", "Wrote a.txt.", "Put the word c"]
        .iter()
        .for_each(|part| assert_has(replan, part));
    assert_eq!(ap.landed(), ["a", "helper", "b", "c"]);
}

#[test]
fn a_task_that_is_already_done_completes_once_the_architect_agrees() {
    let ap = repo();
    ap.implementer("a", "[ $CALL != 1 ] || blocked 'It is already there.'");
    let mut verifying = task("a", &[]);
    verifying["verify_only"] = json!(true);
    ap.architect_plans(&json!({"tasks": [verifying]}));

    ap.run_plan(&plan("a"), &[]).exits(0);

    assert_eq!((ap.tasks(), ap.landed().len()), ("a:completed".into(), 0));
}

#[test]
fn replanning_that_does_not_help_ends_in_a_question() {
    let ap = repo();
    ap.implementer("a", "blocked 'It cannot be done.'").architect_plans(&plan("a"));

    ap.run_plan(&plan("a"), &[]).exits(3);

    assert_eq!(ap.calls_to("architect", "").len(), 2);
    assert_has(&ap.question(), "It cannot be done.");
}

#[test]
fn a_replan_can_change_neither_landed_work_nor_the_gates() {
    let ap = repo();
    ap.implementer("b", "if [ $CALL = 1 ]; then blocked 'a is wrong.'; else work; fi");
    ap.architect_plans(&json!({"gates": ["true"], "tasks": [{"id": "a", "title": "Rewrite a"}]}));
    ap.architect("as_usual | if [ $CALL = 1 ]; then cat; else sed 's/\"a\"/\"a2\"/'; fi");

    ap.run_plan(&plan("a b:a"), &["--gate", "test -e README.md"]).exits(0);

    assert_has(&ap.prompts("architect", "")[1], "is completed and cannot change");
    assert_eq!(ap.landed(), ["a", "a2", "b"]);
    assert_eq!(ap.state()["brief"]["gates"], json!(["test -e README.md"]));
}

#[test]
fn a_question_waits_for_its_answer_while_other_tasks_go_on() {
    let ap = repo();
    ap.implementer("a", "if [ $CALL = 1 ]; then blocked 'Unclear.' 'Which port?'; else work; fi");
    ap.implementer("other", "hold other; work");
    let run = ap.spawn_plan(&plan("a b:a other"), &[]);
    ap.wait_for_task("a", "waiting_for_user");
    assert_eq!(ap.status()["status"], "running");

    ap.release("other");
    run.wait().exits(3).says("Which port?").says("ap interact");
    assert_eq!(ap.tasks(), "a:waiting_for_user b:pending other:completed");
    assert_eq!(ap.status()["status"], "waiting_for_user");

    ap.ap(&["interact", "Port 8080"]).exits(0);
    ap.wait_for_status("it has gone on by itself", |now| now["status"] == "completed");
    let second = &ap.prompts("implementer", "a")[1];
    assert_has(second, "Which port?");
    assert_has(second, "Port 8080");
}

#[test]
fn after_three_rejections_the_user_may_retry_replan_or_skip_each_task() {
    let ap = repo();
    ap.implementer("*", "if grep -q PLEASE $PROMPT; then work; fi").implementer("free", "work");
    let mut reworded = task("y", &[]);
    reworded["description"] = json!("PLEASE write y.");
    ap.architect_plans(&json!({"tasks": [reworded]}));
    ap.run_plan(&plan("x y z after:z free"), &["--no-review"]).exits(3);
    ap.ap(&["interact", "--skip"]).exits(2).says("--question");
    let about = |task: &str| {
        let status = ap.status();
        let mut questions = status["questions"].as_array().unwrap().iter();
        questions.find(|q| q["task"] == task).unwrap()["id"].as_str().unwrap().to_owned()
    };

    answer(&ap, &["--question", &about("x"), "--retry", "PLEASE"]).exits(3);
    answer(&ap, &["--question", &about("y"), "--replan", "Ask nicely"]).exits(3);
    answer(&ap, &["--skip"]).exits(1);

    assert_has(&ap.prompts("architect", "")[0], "Ask nicely");
    assert_eq!(ap.tasks(), "x:completed y:completed z:skipped after:blocked free:completed");
}

#[test]
fn a_task_out_of_attempts_can_be_left_to_the_architect() {
    let ap = repo();
    ap.configure("on_failure = 'replan'\nlimits.attempts = 1");
    ap.implementer("a", "[ $CALL = 1 ] || work").architect_plans(&plan("a"));

    ap.run_plan(&plan("a"), &[]).exits(0);

    assert_has(&ap.prompts("architect", "")[0], "changed nothing");
}

#[test]
fn an_aborted_run_keeps_what_has_landed() {
    let ap = repo();
    ap.implementer("b", "blocked 'Unclear.' 'Go on?'");
    ap.run_plan(&plan("a b:a"), &[]).exits(3);

    ap.ap(&["interact", "--abort"]);

    ap.ap(&["resume"]).exits(1);
    assert_eq!(ap.tasks(), "a:completed b:skipped");
    assert_eq!(ap.landed(), ["a"]);
}

#[test]
fn an_implementer_that_says_it_failed_is_believed_in_whatever_shape() {
    for (answer, exit) in [
        (r#"{"status": "failed", "summary": "Half of it is missing"}"#, 3),
        (r#"{"status": "error"}"#, 3),
        (r#"Sorry. {"status": "blocked", "question": "Which port?", "concerns": "none"}"#, 3),
        (r#"{"status": "Success", "summary": "Written"}"#, 0),
        (r#"A bad request now gets {"status": "error"}."#, 0),
    ] {
        let ap = repo();
        ap.implementer("a", &format!("work; echo '{answer}'"));

        ap.run_plan(&plan("a"), &["--no-review"]).exits(exit);

        assert_eq!(ap.landed().is_empty(), exit != 0, "{answer}");
    }
}
