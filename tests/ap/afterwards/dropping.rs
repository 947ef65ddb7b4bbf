use super::{GATE, completed, history};
use crate::support::*;

#[test]
fn a_dropped_task_leaves_no_trace_on_the_branch_and_is_not_asked_for_again() {
    let ap = codebase();
    completed(&ap, "a b c");
    let (a, b) = (ap.task("a")["commit"].clone(), ap.task("b")["commit"].clone());
    let b = b.as_str().unwrap();

    ap.ap(&["drop", "b"]).exits(0).says(&format!("git cherry-pick {}", &b[..7]));
    assert_eq!(
        (history(&ap, "ap/story"), &ap.task("a")["commit"]),
        ("Write a, Write c".into(), &a)
    );
    assert_has(&ap.git(&["for-each-ref", "--contains", b]), "refs/ap/");
    assert_has(ap.prompts("auditor", "*").last().unwrap(), "Dropped the task \"Write b\"");
    assert_eq!(ap.tasks(), "a:completed c:completed");
}

#[test]
fn dependents_are_named_and_go_only_if_the_user_says_so() {
    let ap = codebase();
    completed(&ap, "a b:a c:b d");
    ap.ap(&["drop", "e"]).exits(2).says("there is no task");
    ap.ap(&["drop", "a"]).exits(2).says("a is needed by b, c");
    assert_eq!(ap.landed().len(), 4);
    ap.ap(&["drop", "a", "--with-dependents"]).exits(0);
    assert_eq!(history(&ap, "ap/story"), "Write d");
    ap.ap(&["drop", "d"]).exits(2).says("without a task");
}

#[test]
fn a_dependent_that_stays_and_no_longer_passes_is_mended() {
    let ap = codebase();
    ap.implementer("b", "ls a.txt >b.needs 2>/dev/null; as_usual");
    completed(&ap, "a b:a");
    ap.ap(&["drop", "a", "--keep-dependents"]).exits(0).says("depend on a, and stay: b");
    assert_eq!(
        (history(&ap, "ap/story"), ap.on_branch("b.needs")),
        ("Write b".into(), String::new())
    );
    for role in ["implementer", "reviewer"] {
        assert_has(ap.prompts(role, "b").last().unwrap(), "must not bring dropped work back");
    }
}

#[test]
fn a_live_run_loses_a_running_task_and_a_landed_one() {
    let ap = codebase();
    ap.implementer("b", "work; hold b").implementer("c", "hold c; as_usual");
    let run = ap.spawn_plan(&gated("a b c", GATE), &[]);
    ap.wait_for_hold("b");
    ap.wait_for_task("a", "completed");
    ap.ap(&["drop", "b"]).exits(0).says("b: dropped by you");
    ap.ap(&["drop", "a"]).exits(0).says("a: dropped by you");
    ap.release("c");
    run.wait().exits(0);
    assert_eq!(ap.branch_files(), ["README.md", "c.txt", "main.c"]);
    assert_has(&ap.git(&["for-each-ref", "refs/ap/"]), "/attempts/b-");
}

#[test]
fn a_paused_run_stays_paused_and_dropping_the_failed_task_completes_a_run() {
    let ap = codebase();
    ap.configure("on_failure = 'skip'").implementer("b", "hold b; finish Nothing");
    let run = ap.spawn_plan(&plan("a b c"), &[]);
    ap.wait_for_task("a", "completed");
    ap.ap(&["kill"]).exits(0);
    run.wait().exits(4);
    ap.ap(&["drop", "a"]).exits(0).says("The run is paused").says("ap resume");
    ap.release("b");
    ap.ap(&["resume"]).exits(1);
    ap.ap(&["drop", "b"]).exits(0);
    assert_eq!(ap.landed(), ["c"]);
}
