use serde_json::json;

use super::{GATE, completed, history, teammate};
use crate::support::*;

#[test]
fn a_revision_goes_on_from_the_branch_and_its_agents_know_the_first_goal() {
    let ap = codebase();
    let mut first = gated("a", GATE);
    first["tasks"][0]["checks"] = json!(["test -e a.txt"]);
    ap.architect_plans(&first).ap(&["setup", "--yes", "Greet people"]).exits(0).says("ap revise");
    // Its id is taken, and it undoes what the first task's check looks for.
    ap.architect_plans(&json!({"tasks": [{"id": "a", "title": "Rename a"}]}));
    ap.implementer("a-2", "mv a.txt z.txt; finish Renamed");

    ap.write("sketch.txt", "z");
    ap.ap(&["revise", "--attach", "sketch.txt", "Call it z"])
        .exits(3)
        .says("Rename a")
        .says("interact --skip");
    assert!(!ap.path(".ap/summary.md").exists());
    ap.ap(&["interact", "--approve"]).exits(0);
    ap.ap(&["resume"]).exits(0);

    assert_eq!(history(&ap, "ap/story"), "Write a, Rename a");
    for (role, task) in
        [("architect", "*"), ("implementer", "a-2"), ("reviewer", "a-2"), ("auditor", "*")]
    {
        let prompt = ap.prompts(role, task).pop().unwrap();
        assert_has(&prompt, "Greet people");
        assert_has(&prompt, "sketch.txt");
        assert_has(&prompt, "revision 1: Call it z");
    }
    assert_has(ap.prompts("architect", "*").last().unwrap(), "Landed: Write a (a). Wrote a.txt.");
    assert_lacks(ap.prompts("auditor", "*").last().unwrap(), "The last audit");
    ap.ap(&["report"]).says("Call it z").says("its own checks were not run again");
}

#[test]
fn a_revision_that_is_taken_back_leaves_the_run_as_it_was() {
    let ap = codebase();
    completed(&ap, "a");
    let (report, calls) = (ap.ap(&["report"]).stdout, ap.calls().len());
    ap.ap(&["revise", "--no-plan", "--no-review", "--gate", "false", "Do more"]).exits(3);
    ap.ap(&["interact", "--abort"]).exits(0);

    ap.ap(&["resume"]).exits(0).says("ap merge");
    assert_eq!((ap.ap(&["report"]).stdout, ap.calls().len()), (report, calls));
}

#[test]
fn a_revision_of_a_merged_run_begins_from_the_users_branch_as_it_now_stands() {
    for merge in
        ["git merge -q ap/story", "git merge -q --squash ap/story; git commit -qm Squashed"]
    {
        let ap = codebase();
        completed(&ap, "a b");
        ap.sh(&format!("{merge}; git branch -qD ap/story"));
        teammate(&ap, "Theirs", "touch theirs");
        assert_eq!(ap.status()["merged"], true);
        ap.ap(&["sync"]).exits(0).says("Nothing to do");
        ap.ap(&["drop", "a"]).exits(1).says("a has been merged");

        ap.ap(&["revise", "--yes", "--no-plan", "--merge", "Add more"]).exits(0);
        assert!(history(&ap, "main").ends_with("Theirs, Add more"), "{}", history(&ap, "main"));
        assert_eq!(ap.git(&["rev-list", "--merges", "main"]), "");
    }
}

#[test]
fn a_revision_can_drop_the_task_that_failed() {
    let ap = codebase();
    ap.configure("on_failure = 'skip'").implementer("b", "finish Nothing");
    ap.run_plan(&plan("a b"), &[]).exits(1);
    ap.architect_plans(&json!({"tasks": [task("c", &[])], "drop": ["b"]}));
    ap.ap(&["revise", "c instead of b"]).exits(3).says("Drops");
    ap.ap(&["interact", "--approve"]).exits(0);
    ap.ap(&["resume"]).exits(0);
    assert_eq!(ap.tasks(), "a:completed c:completed");
}

#[test]
fn a_revision_reaches_a_live_runner_without_stopping_its_agents() {
    let ap = codebase();
    ap.implementer("a", "hold a; as_usual").architect_plans(&plan("b:a"));
    let run = ap.spawn_plan(&plan("a"), &[]);
    ap.wait_for_hold("a");
    ap.add_agent("other");
    ap.ap(&["revise", "--agent", "other", "And b"]).exits(2).says("ap kill");
    ap.ap(&["revise", "--yes", "--detach", "And b"]).exits(0);
    ap.wait_for_task("b", "pending");
    ap.release("a");
    run.wait().exits(0);
    assert_eq!((ap.landed().concat(), ap.calls_to("implementer", "a").len()), ("ab".into(), 1));

    ap.ap(&["revise", "--yes", "--no-plan", "--agent", "other", "And more"]).exits(0);
    assert_eq!(ap.calls_to("implementer", "revision-2")[0].agent, "other");
}

#[test]
fn a_revision_needs_a_run_and_some_words() {
    let ap = codebase();
    ap.ap(&["revise", "More"]).exits(2).says("ap setup");
    completed(&ap, "a");
    ap.ap(&["revise", " "]).exits(2).says("say what should change");
    assert_eq!(ap.status()["status"], "completed");
}
