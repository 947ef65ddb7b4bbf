//! The days after a run: `ap revise`, `ap sync` and `ap drop`.

mod dropping;
mod revising;
mod syncing;

use ap_testkit::Stage;

use crate::support::*;

/// Fails if a file that some `NAME.needs` names is missing.
const GATE: &str = "for file in $(cat ./*.needs 2>/dev/null); do test -e $file || exit 1; done";

/// A completed run of these tasks, which land in the order given.
fn completed(ap: &Stage, graph: &str) {
    ap.run_plan(&gated(graph, GATE), &["--jobs", "1"]).exits(0);
}

/// Runs `script` in the checkout, and commits what it did as somebody else.
fn teammate(ap: &Stage, subject: &str, script: &str) {
    let commit = "git commit -q --author 'Teammate <teammate@example.com>'";
    ap.sh(&format!("{script}; git add -A; {commit} -m '{subject}'"));
}

/// The subjects on `revision` after the repository's first commit, oldest first.
fn history(ap: &Stage, revision: &str) -> String {
    let log = ap.git(&["log", "--reverse", "--format=%s", revision, "--"]);
    log.lines().skip(1).collect::<Vec<_>>().join(", ")
}

#[test]
fn a_goal_a_revision_a_conflict_and_a_drop_leave_one_commit_for_each_task() {
    let ap = codebase();
    ap.architect_plans(&gated("a b c", GATE));
    ap.ap(&["setup", "--yes", "--jobs", "1", "Write three words"]).exits(0);
    ap.architect_plans(&plan("d:a"));
    ap.ap(&["revise", "--yes", "Write a fourth"]).exits(0);
    teammate(&ap, "Write another b", "echo theirs >b.txt");
    ap.ap(&["status"]).says("main has moved").says("ap sync");
    ap.implementer("b", "printf 'theirs\\nb\\n' >b.txt; finish 'Resolved the conflict.'");
    ap.ap(&["sync"]).exits(0);
    ap.ap(&["drop", "c"]).exits(0);
    ap.ap(&["merge"]).exits(0).says("Merged ap/story into main.");

    assert_eq!(history(&ap, "main"), "Write another b, Write a, Write b, Write d");
    assert_has(&ap.git(&["log", "-1", "--format=%b", "main~"]), "Wrote b.txt.");
    assert_eq!(ap.read("b.txt"), "theirs\nb\n");
    assert_eq!(ap.status()["merged"], true);
    assert_lacks(&ap.ap(&["status"]).says("ap setup").stdout, "ap merge");
}
