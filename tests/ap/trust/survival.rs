//! Whatever the state names survives the user's ordinary git commands.

use super::{is_reachable, two_landed};
use crate::support::*;

#[test]
fn a_run_survives_git_clean_and_git_stash() {
    let ap = repo();
    let run = two_landed(&ap, &[]);
    ap.sh("touch junk; git clean -qxfd; touch mine; git stash -qa; git stash pop -q; rm mine");
    assert_eq!(ap.git(&["status", "--porcelain"]), "");
    ap.ap(&["kill"]).exits(0);
    run.wait().exits(4);

    ap.release("c");
    ap.ap(&["resume"]).exits(0);
    assert_eq!(ap.landed(), ["a", "b", "c"]);
}

#[test]
fn git_gc_during_the_queues_gate_takes_nothing_that_is_needed() {
    let ap = repo();
    let holds = ap.control().join("holds").display().to_string();
    let wait =
        format!("touch {holds}/gate.held; until [ -e {holds}/gate.released ]; do sleep 0.02; done");
    let run = ap.spawn_plan(
        &gated("a b", &format!("[ -e a.txt -a -e b.txt ] || exit 0; {wait}")),
        &["--no-review"],
    );
    ap.wait_for_hold("gate");
    ap.git(&["gc", "-q", "--prune=now"]);
    ap.release("gate");
    run.wait().exits(0).never_says("Trying again");
    ap.git(&["fsck", "--no-dangling"]);
}

#[test]
fn an_agents_stash_outlives_a_kill() {
    let ap = repo();
    let again = r#"eval "$(grep -o 'git stash apply [0-9a-f]*' "$PROMPT")" >&2"#;
    ap.implementer(
        "a",
        &format!(
            "if [ $CALL = 1 ]; then echo stashed >a.txt; git stash -qu; hold a; else {again}; fi"
        ),
    );
    let run = ap.spawn_plan(&plan("a"), &[]);
    ap.wait_for_hold("a");
    ap.ap(&["kill"]).exits(0);
    run.wait().exits(4);

    ap.ap(&["resume"]).exits(0);
    assert_eq!(ap.on_branch("a.txt"), "stashed");
}

#[test]
fn the_users_edits_in_a_waiting_tasks_workspace_are_pinned_before_it_is_reused_or_cleaned() {
    for command in [&["interact", "--retry"][..], &["clean"]] {
        let ap = repo();
        ap.implementer("a", "work; [ $CALL != 1 ] || blocked Stuck 'Which one?'");
        ap.run_plan(&plan("a"), &[]).exits(3);
        ap.write(ap.calls()[0].folder.join("a.txt"), "edited by hand\n");

        ap.ap(command).exits(0);
        ap.ap(&["resume"]);
        assert!(is_reachable(&ap, "edited by hand"), "{command:?}");
    }
}
