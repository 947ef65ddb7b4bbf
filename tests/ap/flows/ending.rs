//! The final verification, the audit, and what is left for the next run.

use serde_json::json;

use super::{answer, prints};
use crate::support::{assert_has, codebase, gated, plan, repo};

/// An Architect that plans one more task each time: `fix1`, `fix2` and so on.
const PLANS_A_FIX: &str = r#"echo "{\"tasks\": [{\"id\": \"fix$CALL\", \"title\": \"Fix\"}]}""#;

#[test]
fn a_failing_final_gate_becomes_a_fix_task() {
    let ap = repo();
    ap.architect(PLANS_A_FIX);
    let mut plan = plan("a");
    plan["final_gates"] = json!(["test -e fix1.txt || { echo $((2 + 1)) warnings; false; }"]);

    ap.run_plan(&plan, &[]).exits(0);

    assert_eq!(ap.task("a")["attempts"], 1, "final gates do not hold tasks up");
    assert_has(&ap.prompts("architect", "")[0], "3 warnings");
    assert_eq!(ap.landed(), ["a", "fix1"]);
    assert_has(ap.prompts("auditor", "").last().unwrap(), "fix1.txt");
}

#[test]
fn what_the_auditor_misses_becomes_a_fix_task_and_is_audited_again() {
    let ap = repo();
    ap.auditor("if [ -e audit-fix-1.txt ]; then pass; else revise 'there is no help text'; fi");

    ap.run_plan(&plan("a b:a"), &[]).exits(0);

    assert_has(&ap.prompts("implementer", "audit-fix-1")[0], "there is no help text");
    assert_has(&ap.prompts("auditor", "")[1], "there is no help text");
    assert_eq!(ap.calls_to("reviewer", "audit-fix-1").len(), 1);
    assert_eq!(ap.landed(), ["a", "b", "audit-fix-1"]);
}

#[test]
fn rounds_of_fixes_are_bounded_and_the_user_may_overrule_the_auditor() {
    let ap = repo();
    ap.auditor("revise \"lack number $CALL\"");

    ap.run_plan(&plan("a b:a"), &[]).exits(3);

    assert_eq!(ap.landed(), ["a", "b", "audit-fix-1", "audit-fix-2"]);
    assert_has(&ap.question(), "lack number 3");
    answer(&ap, &["--approve"]).exits(0);
}

#[test]
fn the_user_may_mend_a_failing_final_gate_on_the_branch() {
    let ap = repo();
    ap.architect(PLANS_A_FIX);
    let mut plan = plan("a");
    plan["final_gates"] = json!(["test -e by-hand"]);
    ap.run_plan(&plan, &["--no-review"]).exits(3);

    ap.sh(
        "git switch -q ap/story; touch by-hand; git add .; git commit -qm Mend; git switch -q main",
    );

    answer(&ap, &["--retry"]).exits(0);
}

#[test]
fn an_auditor_without_a_verdict_completes_nothing() {
    let ap = repo();
    ap.auditor("echo 'All is well.'");

    ap.run_plan(&plan("a"), &[]).exits(3);

    assert_has(&ap.question(), "The Auditor gave no usable verdict");
}

#[test]
fn the_summary_tells_what_each_task_did() {
    let ap = repo();
    let report = json!({
        "status": "done", "summary": "Added the word.",
        "decisions": ["Chose lower case."], "concerns": ["Nothing reads it yet."],
    });
    ap.implementer("a", &format!("work; {}", prints(&report)));
    ap.reviewer("a", "verdict pass \"$(finding minor 'It could be shorter.')\"");

    ap.run_plan(&plan("a"), &[]).exits(0);

    let summary = ap.read(".ap/summary.md");
    for part in ["Added the word", "a.txt", "lower case", "Nothing reads it", "could be shorter"] {
        assert_has(&summary, part);
    }
    assert_has(ap.status()["orchestrator_notes"].as_str().unwrap(), "Completed");
}

#[test]
fn the_next_run_moves_the_last_to_the_history() {
    let ap = repo();
    ap.run_plan(&plan("a"), &[]).exits(0);
    let past = format!(".ap/history/{}", ap.status()["run"].as_str().unwrap());
    let calls = ap.calls().len();
    ap.ap(&["resume"]).exits(0);
    assert_eq!(ap.calls().len(), calls, "a finished run stays finished");

    ap.run_plan(&plan("b"), &[]).exits(0);

    assert_eq!(ap.sh_in(&past, "ls"), "events.jsonl\nlogs\nstate.json\nsummary.md");
    assert_has(&ap.read(format!("{past}/summary.md")), "Write a");
    assert_eq!((ap.tasks(), ap.sh("ls .ap/logs/tasks")), ("b:completed".into(), "b".into()));
    assert_eq!(ap.git(&["log", "--format=%s", "main..ap/story"]), "Write a");
    assert_eq!(ap.landed(), ["b"]);
}

#[test]
fn what_is_said_of_gates_is_what_they_did() {
    let ap = codebase();
    ap.architect("echo No idea");
    ap.run_plan(&gated("a", "sh unwritten.sh"), &[])
        .exits(3)
        .says("a: fails only gates that failed before");
    let question = ap.question();
    assert_has(&question, "The Architect gave no usable plan");
    assert_has(&question, "The final verification failed: `sh unwritten.sh` failed");

    repo().run_plan(&plan("a"), &[]).exits(0).says("a: in review");
}
