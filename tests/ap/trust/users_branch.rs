//! The branch as the user left it is the truth.

use super::two_landed;
use crate::support::*;

#[test]
fn a_commit_that_the_user_drops_during_the_run_stays_away() {
    let ap = repo();
    let run = two_landed(&ap, &[]);
    ap.git(&["branch", "-f", "ap/story", "ap/story~"]);
    ap.release("c");
    run.wait().exits(0);

    assert_eq!(ap.landed(), ["a", "c"]);
    assert_has(ap.prompts("auditor", "").last().unwrap(), "no longer wanted, including: Write b");
    ap.ap(&["report"]).says("Taken off the branch by you");
}

#[test]
fn what_lands_while_the_user_rewrites_their_checkout_is_put_on_their_version() {
    let ap = repo();
    let run = two_landed(&ap, &[]);
    ap.git(&["switch", "-q", "ap/story"]);
    ap.release("c");
    run.wait().exits(0);
    ap.sh("git rm -q a.txt; git commit -q --amend --no-edit; git switch -q main");

    ap.ap(&["merge"]).exits(0);
    assert_eq!(ap.sh("git ls-files"), "README.md\nb.txt\nc.txt");
    assert_eq!(ap.git(&["log", "--format=%s", "-3"]), "Write c\nWrite b\nWrite a");
}

#[test]
fn a_rebased_branch_is_merged_with_each_task_once() {
    let ap = repo();
    ap.run_plan(&plan("a b:a"), &[]).exits(0);
    ap.sh("git commit -q --allow-empty -m Mine; git rebase -q main ap/story; git switch -q main");
    ap.ap(&["merge"]).exits(0);
    assert_eq!(ap.git(&["log", "--format=%s", "-3"]), "Write b\nWrite a\nMine");
}

#[test]
fn a_branch_name_that_is_taken_before_approval_is_not_shared() {
    let ap = repo();
    ap.ap(&["setup", "--plan", &ap.plan_file(&plan("a"))]).exits(3);
    ap.sh("git switch -qc ap/story; touch unreleased; git add .; git commit -qm Other; git switch -q main");
    ap.ap(&["interact", "--approve"]).exits(0);
    ap.ap(&["resume"]).exits(0);

    assert_eq!(
        (ap.branch(), ap.branch_files().join(" ")),
        ("ap/story-2".into(), "README.md a.txt".into())
    );
    assert_eq!(ap.git(&["log", "-1", "--format=%s", "ap/story"]), "Other");
}

#[test]
fn a_run_is_merged_only_into_the_branch_on_which_it_began() {
    let ap = repo();
    let run = two_landed(&ap, &["--merge"]);
    ap.git(&["switch", "-qc", "release"]);
    ap.release("c");
    run.wait().exits(1);
    ap.ap(&["report"]).says("the run began on main and you are now on release");
    assert_eq!(ap.git(&["rev-parse", "release"]), ap.git(&["rev-parse", "main"]));
    assert!(!ap.path("a.txt").exists());
}

#[test]
fn the_users_branch_does_not_move_to_a_merge_that_fails_the_gates() {
    let ap = repo();
    let run = two_landed(&ap, &["--merge"]);
    ap.sh("touch poison; git add .; git commit -qm Mine");
    ap.release("c");
    run.wait().exits(1);
    ap.ap(&["merge"]).exits(1).says("together with your newer commits");
    assert!(!ap.path("a.txt").exists());

    ap.sh("git rm -q poison; git commit -qm Mend");
    ap.ap(&["merge"]).exits(0).says("after running the gates on it");
}
