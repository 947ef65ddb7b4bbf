//! What judges are told, what they may try, and what becomes of their findings.

use serde_json::json;

use crate::support::*;

/// A verdict with one blocking finding, which has `check` as its check.
fn finding_with(check: &str) -> String {
    let finding = json!({"severity": "blocking", "problem": "It is not mended.", "check": check});
    format!("verdict revise '{finding}'")
}

#[test]
fn without_a_plan_the_goal_is_the_one_task_and_every_role_reads_it() {
    let ap = repo();
    let goal = "Greet the user\n\nIn Welsh, and only on Tuesdays.";
    ap.ap(&["setup", "--yes", "--no-plan", "--gate", "true", goal]).exits(0);

    assert_eq!(ap.git(&["log", "-1", "--format=%s", &ap.branch()]), "Greet the user");
    assert_eq!(ap.calls().len(), 3);
    ap.calls().iter().for_each(|call| assert_eq!(call.prompt.matches(goal).count(), 1));
}

#[test]
fn no_plan_needs_a_goal() {
    repo().ap(&["adopt", "--no-plan"]).exits(2).says("needs a goal");
}

#[test]
fn the_architect_is_told_the_implementers_window() {
    let ap = repo();
    ap.add_agent("small").configure("agents.small.context_window = 8192");
    ap.architect_plans(&plan("a")).ap(&["setup", "--yes", "--agent", "small", "Do it"]).exits(0);
    assert_has(&ap.prompts("architect", "*")[0], "context window is 8192 tokens");
}

#[test]
fn the_judges_of_a_sole_task_work_side_by_side_and_their_findings_go_back_together() {
    let ap = repo();
    let first = |own: &str, other: &str| {
        format!(
            r#"if [ "$CALL" = 1 ]; then release {own}; hold {other}; revise {own}; else pass; fi"#
        )
    };
    ap.reviewer("a", &first("leaks", "hangs")).auditor(&first("hangs", "leaks"));
    ap.implementer("a", r#"echo "$CALL" >a.txt; finish Done"#);
    ap.run_plan(&plan("a"), &[]).exits(0);

    let mend = &ap.prompts("implementer", "a")[1];
    assert!(mend.contains("a.txt:1: leaks") && mend.contains("goal.txt:1: hangs"), "{mend}");
    assert_has(&ap.prompts("auditor", "*")[1], "-1\n+2");
    assert_eq!(ap.landed(), ["a"]);
}

#[test]
fn a_check_is_confirmed_on_the_work_itself_and_must_pass_before_the_mend_lands() {
    let ap = repo();
    let first = finding_with("grep -q 3 a.txt");
    ap.reviewer("a", &format!(r#"if [ "$CALL" = 1 ]; then echo 3 >a.txt; {first}; else pass; fi"#));
    ap.implementer("a", r#"echo "$CALL" >a.txt; finish Done"#);
    ap.run_plan(&plan("a"), &[]).exits(0);

    assert_has(&ap.prompts("implementer", "a")[1], "`grep -q 3 a.txt`");
    assert_eq!((ap.on_branch("a.txt"), ap.calls_to("reviewer", "a").len()), ("3".into(), 2));
}

#[test]
fn a_check_is_confined_and_one_that_cannot_run_is_not_required() {
    let ap = repo();
    let outside = ap.path("written-by-a-check");
    let first = finding_with(&format!("touch {}; no-such-program", outside.display()));
    ap.reviewer("a", &format!(r#"if [ "$CALL" = 1 ]; then {first}; else pass; fi"#));
    ap.implementer("a", r#"echo "$CALL" >a.txt; finish Done"#);
    ap.run_plan(&plan("a"), &[]).exits(0);
    assert!(!outside.exists());
}

#[test]
fn the_auditors_evidence_is_in_the_report() {
    let ap = repo();
    ap.auditor(r#"echo "It greets." >"$AP_EVIDENCE/tried.txt"; pass"#);
    ap.run_plan(&plan("a"), &[]).exits(0);

    let report = ap.ap(&["report", "--json"]).json();
    let path = report["audit_evidence"][0].as_str().unwrap();
    assert_has(&ap.read(format!(".ap/logs/{path}")), "It greets.");
    assert_has(&ap.read(".ap/summary.md"), path);
}

#[test]
fn a_quick_final_gate_sends_its_task_back_and_needs_no_round_of_fixes() {
    let ap = codebase();
    let mut plan = plan("a");
    plan["final_gates"] = json!(["! grep -s 1 a.txt"]);
    ap.implementer("a", r#"echo "$CALL" >a.txt; finish Done"#);
    ap.run_plan(&plan, &[]).exits(0);
    assert_eq!((ap.tasks(), ap.on_branch("a.txt")), ("a:completed".into(), "2".into()));
}

#[test]
fn only_the_new_tests_run_on_the_old_code() {
    let ap = codebase();
    ap.write("old.test.js", "require('node:test')('an old test', () => {});");
    ap.sh("git add . && git commit -qm 'Add a test'");
    let test = "require('node:test')('a new test', () => { require('./a.js') });";
    ap.implementer("a", &format!(r#"echo "{test}" >a.test.js; echo >a.js; finish Done"#));
    ap.run_plan(&gated("a", "node --test"), &[]).exits(0);

    let prompt = &ap.prompts("reviewer", "a")[0];
    assert_has(prompt, "`node --test a.test.js` fails");
    assert_lacks(prompt, "an old test");
}
