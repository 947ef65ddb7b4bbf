//! Changing a run while it is under way.

use ap_testkit::{Running, Stage};

use crate::support::{assert_has, assert_lacks, plan, repo};

/// A run of one job at a time: `a` has landed, `b` waits at `hold b`, and `c` and `d` are to come.
fn under_way(ap: &Stage) -> Running {
    ap.implementer("b", "[ $CALL != 1 ] || { touch begun; hold b; }; as_usual");
    let run = ap.spawn_plan(&plan("a b:a c:a d:a"), &["--jobs", "1"]);
    ap.wait_for_hold("b");
    run
}

/// Makes the user's editor change the plan with `sed`.
fn editing(ap: &mut Stage, edit: &str) {
    let editor = ap
        .script("../bin/editor", &format!("sed '{edit}' \"$1\" >../edited; cat ../edited >\"$1\""));
    ap.set_env("EDITOR", editor);
}

#[test]
fn an_added_task_runs_with_the_rest() {
    let ap = repo();
    let run = under_way(&ap);

    ap.ap(&["plan", "add", "Write the appendix"]).exits(0);
    ap.release("b");

    run.wait().exits(0);
    assert_has(&ap.git(&["log", "--format=%s", "ap/story"]), "Write the appendix");
    assert_eq!(ap.landed().len(), 5);
}

#[test]
fn an_edit_changes_tasks_to_come_but_not_those_that_landed() {
    let mut ap = repo();
    let run = under_way(&ap);

    editing(&mut ap, "s/Put the word a/Shout/");
    ap.ap(&["plan", "edit"]).exits(2).says("is completed");
    editing(&mut ap, "s/Shout/Put the word a/; s/Put the word c/Whisper/");
    ap.ap(&["plan", "edit"]).exits(0);
    ap.release("b");

    run.wait().exits(0);
    assert_has(&ap.prompts("implementer", "c")[0], "Whisper");
    assert_eq!(ap.calls_to("implementer", "*").len(), 4, "the running task was not disturbed");
}

#[test]
fn a_note_reaches_one_task_or_all_and_their_judges() {
    let ap = repo();
    let run = under_way(&ap);

    ap.ap(&["interact", "--note", "FOR-ALL"]).exits(0);
    ap.ap(&["interact", "--note", "--task", "c", "FOR-C"]).exits(0);
    ap.release("b");

    run.wait().exits(0);
    for (role, task) in [("implementer", "c"), ("reviewer", "c"), ("auditor", "")] {
        assert_has(&ap.prompts(role, task)[0], "FOR-ALL");
        assert_has(&ap.prompts(role, task)[0], "FOR-C");
    }
    assert_has(&ap.prompts("implementer", "d")[0], "FOR-ALL");
    assert_lacks(&ap.prompts("implementer", "d")[0], "FOR-C");
}

#[test]
fn retrying_a_running_task_keeps_its_files_and_costs_no_attempt() {
    let ap = repo();
    let run = under_way(&ap);

    ap.ap(&["interact", "--task", "b", "--retry", "Stop waiting"]).exits(0);

    run.wait().exits(0);
    assert_has(&ap.prompts("implementer", "b")[1], "Stop waiting");
    assert_eq!(ap.task("b")["attempts"], 1);
    assert!(ap.branch_files().contains(&"begun".into()));
}

#[test]
fn skipping_a_running_task_stops_its_agent_and_pins_its_files() {
    let ap = repo();
    let run = under_way(&ap);

    ap.ap(&["interact", "--task", "b", "--skip"]).exits(0);

    run.wait().exits(1);
    assert_eq!(ap.tasks(), "a:completed b:skipped c:completed d:completed");
    assert_has(&ap.git(&["log", "--glob=refs/ap", "--name-only"]), "begun");
}

#[test]
fn more_jobs_take_effect_at_once() {
    let ap = repo();
    let run = under_way(&ap);

    ap.ap(&["resume", "--detach", "--jobs", "2"]).exits(0);

    ap.wait_for_task("d", "completed");
    ap.release("b");
    run.wait().exits(0);
    assert_eq!(ap.landed(), ["a", "c", "d", "b"]);
}

#[test]
fn the_notes_of_a_paused_run_claim_no_work_in_progress() {
    let ap = repo();
    let run = under_way(&ap);

    ap.ap(&["kill"]).exits(0);

    run.wait().exits(4);
    assert_eq!(
        ap.state()["orchestrator_notes"],
        "Paused. To go on, run `ap resume`. 1 of 4 tasks completed."
    );
}
