//! Runs that begin with a failing gate, and gates that show less than they seem to.

use ap_testkit::{Scratch, Stage};
use serde_json::json;

use super::answer;
use crate::support::*;

const TESTS: &str = "const test = require('node:test');
test('loads', () => { require('./lib.js') });
test('was always red', () => { throw new Error('old') });";

/// A project with one test that passes and one that fails, and an Architect who picks its gate.
fn with_one_old_failure() -> Stage {
    let ap = on(Scratch::repo_with(&[("lib.js", ""), ("lib.test.js", TESTS)]));
    ap.architect_plans(&gated("a", "node --test"));
    ap
}

#[test]
fn an_old_failure_hides_no_new_one_and_is_reported_and_left_alone() {
    let ap = with_one_old_failure();
    ap.implementer("a", r#"if [ "$CALL" = 1 ]; then echo '(' >lib.js; else echo // >lib.js; fi"#);

    ap.ap(&["setup", "--yes", "Add a comment"]).exits(0).says("newly failing: loads");

    assert_eq!((ap.landed(), ap.on_branch("lib.js")), (vec!["a".into()], "//".into()));
    assert_eq!(ap.prompts("reviewer", "a")[0].matches("$ node --test").count(), 2);
    let report = ap.ap(&["report"]).exits(0).never_says("passed its gates");
    report.says("1 failure that this run did not cause").says("was always red");
}

#[test]
fn an_old_failure_is_the_runs_to_mend_if_the_user_gave_the_gate() {
    let ap = with_one_old_failure();
    ap.ap(&["setup", "--yes", "--gate", "node --test", "Write a"]).exits(3);
    assert_has(&ap.question(), "The final verification failed");

    answer(&ap, &["--approve"]).exits(0);
    ap.ap(&["report"]).says("You accepted the result although `node --test` fails");
}

#[test]
fn a_gate_that_fails_without_saying_what_is_a_question_before_any_implementer() {
    let ap = codebase();
    ap.architect_plans(&gated("a", "echo DATABASE_URL is not set; exit 1"));
    ap.ap(&["setup", "--yes", "Write a"]).exits(3);
    assert_has(&ap.question(), "a new failure would go unnoticed");
    assert!(ap.calls_to("implementer", "*").is_empty());

    answer(&ap, &["--approve"]).exits(0);
    ap.ap(&["report"]).says("already failed without this run's work");
}

#[test]
fn a_linters_old_errors_are_left_alone_and_a_new_one_is_not() {
    let lint = r#"grep -Hn bad *.py | sed 's/:bad/: error: bad/'; echo Found 1 error; exit 1"#;
    for (work, tasks) in [("echo fine >a.py", 1), ("echo bad >a.py", 2)] {
        let ap = on(Scratch::repo_with(&[("old.py", "bad\n")]));
        let mut first = gated("a", "true");
        first["final_gates"] = json!([lint]);
        let (first, fix) = (super::prints(&first), super::prints(&plan("fix")));
        ap.architect(&format!("if [ $CALL = 1 ]; then {first}else {fix}fi"));
        ap.implementer("a", &format!("printf '\\nbad\\n' >old.py; {work}"));
        ap.implementer("fix", "echo fine >a.py");

        ap.ap(&["setup", "--yes", "Write a"]).exits(0);

        assert_eq!(ap.landed().len(), tasks);
        ap.ap(&["report"]).says("old.py: error: bad");
    }
}

#[test]
fn a_gate_that_the_user_removes_is_listed_as_not_checked() {
    let ap = repo();
    ap.configure("limits.attempts = 1");
    ap.run_plan(&gated("a", "test ! -e a.txt"), &[]).exits(3);
    let editor = ap.root().join("editor");
    ap.script(&editor, r#"sed 's/test ! -e a.txt/true/' "$1" >"$1.new" && mv "$1.new" "$1""#);
    ap.start(ap.ap_command(&["plan", "edit"]).env("EDITOR", &editor)).wait().exits(0);

    answer(&ap, &["--retry"]).exits(0);
    let report = ap.ap(&["report"]).never_says("passed its gates");
    report.says("You removed the gate `test ! -e a.txt`");
}

#[test]
fn a_gate_that_runs_no_test_is_no_evidence() {
    let ap = repo();
    ap.run_plan(&gated("a", "node --test"), &[]).exits(0);
    assert_has(&ap.prompts("reviewer", "a")[0], "ran no test");
    ap.ap(&["report"]).says("`node --test` ran no test").never_says("passed its gates");
}

#[test]
fn a_later_task_cannot_break_an_earlier_tasks_check() {
    let ap = repo();
    let mut first = plan("a b:a");
    first["tasks"][0]["checks"] = json!(["grep -qx a a.txt"]);
    ap.implementer("b", "work; echo broken >a.txt").implementer("fix", "echo a >a.txt");
    ap.architect_plans(&plan("fix")).run_plan(&first, &["--jobs", "1"]).exits(0);
    assert_eq!(ap.landed(), ["a", "b", "fix"]);
}
