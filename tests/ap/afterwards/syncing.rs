use serde_json::json;

use super::{GATE, completed, history, teammate};
use crate::support::*;

#[test]
fn a_clean_sync_runs_the_gates_and_no_agent() {
    let ap = codebase();
    completed(&ap, "a b");
    ap.ap(&["sync"]).exits(0).says("up to date");
    teammate(&ap, "Theirs", "touch theirs");
    assert_eq!(ap.status()["starting_branch_moved"], true);
    let calls = ap.calls().len();

    ap.ap(&["sync"]).exits(0).says("Rebased the branch onto main");
    assert_eq!(history(&ap, "ap/story"), "Theirs, Write a, Write b");
    assert_eq!(ap.task("b")["commit"], ap.git(&["rev-parse", "ap/story"]));
    assert_eq!((ap.calls().len(), &ap.status()["starting_branch_moved"]), (calls, &json!(false)));
    assert_lacks(&ap.ap(&["diff"]).stdout, "theirs");
    ap.ap(&["report"]).says("rebased after the audit");
}

#[test]
fn a_conflict_is_mended_and_reviewed_and_the_users_own_commits_keep_their_place() {
    let ap = codebase();
    completed(&ap, "a b");
    ap.git(&["switch", "-q", "ap/story"]);
    teammate(&ap, "Polish b", "echo polished >b.txt");
    ap.git(&["switch", "-q", "main"]);
    teammate(&ap, "Theirs", "echo theirs >a.txt");
    ap.implementer("a", "grep -q '^<<<<' a.txt && echo both >a.txt; finish Resolved");

    ap.ap(&["sync"]).exits(0);
    assert_eq!(history(&ap, "ap/story"), "Theirs, Write a, Write b, Polish b");
    assert_eq!(ap.git(&["log", "-1", "--format=%an|%b", "ap/story"]), "Teammate|");
    assert_eq!([ap.on_branch("a.txt"), ap.on_branch("b.txt")], ["both", "polished"]);
    assert_eq!([ap.calls_to("reviewer", "a").len(), ap.calls_to("reviewer", "b").len()], [2, 1]);
    assert_eq!(
        (ap.tasks(), &ap.task("a")["attempts"]),
        ("a:completed b:completed".into(), &json!(1))
    );
}

#[test]
fn a_task_that_fails_on_the_newer_commits_is_mended_in_its_own_commit() {
    let ap = codebase();
    ap.implementer(
        "b",
        "if [ -e main.c ]; then echo main.c; else echo app.c; fi >b.needs; finish Done",
    );
    completed(&ap, "a b c");
    teammate(&ap, "Rename main", "git mv main.c app.c");

    ap.ap(&["sync"]).exits(0);
    assert_eq!(history(&ap, "ap/story"), "Rename main, Write a, Write b, Write c");
    assert_eq!(ap.git(&["show", "ap/story~:b.needs"]), "app.c");
}

#[test]
fn a_starting_branch_that_fails_its_gates_is_asked_about() {
    let ap = codebase();
    completed(&ap, "a");
    teammate(&ap, "Break it", "echo absent >theirs.needs");
    ap.ap(&["sync"]).exits(3).says("On the newer commits");
    ap.ap(&["interact", "--skip"]).exits(0);
    assert_eq!(
        (history(&ap, "ap/story"), &ap.status()["status"]),
        ("Write a".into(), &json!("completed"))
    );

    teammate(&ap, "Mend it", "touch absent");
    ap.ap(&["sync"]).exits(0);
    assert_eq!(history(&ap, "ap/story"), "Break it, Mend it, Write a");
}

#[test]
fn tasks_in_flight_go_on_through_a_sync_even_on_unreviewed_work() {
    let ap = codebase();
    ap.reviewer("b", "hold review; pass").implementer("c", "hold c; as_usual");
    let run = ap.spawn_plan(&gated("a b:a c:b", GATE), &[]);
    ap.wait_for_hold("c");
    ap.wait_for_task("a", "completed");
    teammate(&ap, "Theirs", "touch theirs");

    ap.ap(&["sync"]).exits(0).says("Rebased the branch onto main");
    assert_eq!(history(&ap, "ap/story"), "Theirs, Write a");
    ap.release("review");
    ap.release("c");
    run.wait().exits(0);
    assert_eq!(history(&ap, "ap/story"), "Theirs, Write a, Write b, Write c");
    assert_eq!(ap.calls_to("implementer", "*").len(), 3);
}

#[test]
fn a_branch_that_is_checked_out_is_left_alone_and_the_users_rewrite_of_it_stands() {
    let ap = codebase();
    completed(&ap, "a b c");
    teammate(&ap, "Theirs", "touch theirs");
    ap.sh("git switch -q ap/story; git reset -q --hard HEAD~; git commit -q --amend -m \"$(git log -1 --format=%B | sed 1s/Write/Add/)\"");
    ap.ap(&["sync"]).exits(1).says("you have ap/story checked out");
    assert_eq!(
        (history(&ap, "ap/story"), ap.git(&["status", "--porcelain"])),
        ("Write a, Add b".into(), String::new())
    );

    ap.git(&["switch", "-q", "main"]);
    ap.ap(&["sync"]).exits(0);
    assert_eq!(history(&ap, "ap/story"), "Theirs, Write a, Add b");
}

#[test]
fn a_sync_survives_a_crash_on_either_side_of_the_move() {
    for point in ["replayed", "before-land", "after-land"] {
        let ap = codebase();
        completed(&ap, "a b");
        teammate(&ap, "Theirs", "echo theirs >b.txt");
        let crashed = ap.start(ap.ap_command(&["sync"]).env("AP_CRASH_AT", point)).wait();
        assert_ne!(crashed.code, Some(0), "{point}");
        ap.ap(&["resume"]).exits(0);
        assert_eq!(history(&ap, "ap/story"), "Theirs, Write a, Write b", "{point}");
        assert_lacks(&ap.ap(&["report"]).stdout, "Rewrote the run");
    }
}

#[test]
fn uncommitted_work_that_the_run_began_from_is_rebased_with_it() {
    let ap = codebase();
    ap.write("main.c", "mine\n");
    ap.run_plan(&gated("a", GATE), &["--with-changes"]).exits(0);
    assert_eq!(ap.status()["starting_branch_moved"], false);
    ap.sh("touch theirs; git add theirs; git commit -qm Theirs");

    ap.ap(&["sync"]).exits(0);
    ap.ap(&["merge"]).exits(0);
    let own = "Add the work that was uncommitted when the run began";
    assert_eq!(history(&ap, "main"), format!("Theirs, {own}, Write a"));
    assert_eq!([ap.read("main.c"), ap.git(&["status", "--porcelain"])], ["mine\n", ""]);
}
