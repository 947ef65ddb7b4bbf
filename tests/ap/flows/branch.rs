//! The user goes on working while a run is under way.

use ap_testkit::{Running, Scratch, Stage};

use super::answer;
use crate::support::{assert_has, on, plan, repo};

/// A run whose task `a` has landed, and whose task `b` waits at `hold b`.
fn halfway(ap: &Stage) -> Running {
    ap.implementer("b", "hold b; as_usual");
    let run = ap.spawn_plan(&plan("a b:a"), &[]);
    ap.wait_for_hold("b");
    ap.wait_for_task("a", "completed");
    run
}

/// The user has checked the branch out at `a`, `b` has landed since, and `c` waits at `hold c`.
fn behind(ap: &Stage) -> Running {
    ap.implementer("b", "hold b; as_usual").implementer("c", "hold c; as_usual");
    let run = ap.spawn_plan(&plan("a b:a c:b"), &[]);
    ap.wait_for_hold("b");
    ap.wait_for_task("a", "completed");
    ap.git(&["switch", "--quiet", "ap/story"]);
    ap.release("b");
    ap.wait_for_hold("c");
    ap.wait_for_task("b", "completed");
    run
}

/// All that the user would notice of their checkout.
fn checkout(ap: &Stage) -> String {
    ap.sh("cksum .git/index .git/config .git/HEAD; git rev-parse HEAD; git stash list; git reflog
           find . -name .git -prune -o -name .ap -prune -o -type f -exec cksum {} + | sort")
}

#[test]
fn uncommitted_work_stays_byte_for_byte_and_is_no_part_of_the_run() {
    let ap = on(Scratch::repo_with(&[("staged", "old\n"), ("edited", "old\n")]));
    ap.sh(
        "echo new >staged; git add staged; echo newer >>staged; echo new >edited; echo mine >a.txt",
    );
    let before = checkout(&ap);

    ap.run_plan(&plan("a"), &[]).exits(0).says("begins from HEAD, without your uncommitted work");

    assert_eq!(checkout(&ap), before);
    assert_eq!(["staged", "edited", "a.txt"].map(|file| ap.on_branch(file)), ["old", "old", "a"]);
}

#[test]
fn edits_and_commits_made_during_the_run_stay_too() {
    let ap = repo();
    let run = halfway(&ap);
    ap.sh("echo mine >b.txt; git add b.txt; git commit -qm Mine; echo more >>b.txt; echo x >new");
    let before = checkout(&ap);

    ap.release("b");
    run.wait().exits(0).never_says("uncommitted work");

    assert_eq!(checkout(&ap), before);
    assert_eq!(ap.git(&["log", "--format=%s", "ap/story"]), "Write b\nWrite a\nStart");
}

#[test]
fn commits_that_the_user_adds_to_the_branch_are_built_upon() {
    let ap = repo();
    let run = halfway(&ap);
    ap.sh("git switch -q ap/story; echo mine >mine; git add mine; git commit -qm Mine; git switch -q main");

    ap.release("b");
    run.wait().exits(0).says("commits that you added");

    assert_eq!(ap.git(&["log", "--format=%s", "main..ap/story"]), "Write b\nMine\nWrite a");
}

#[test]
fn a_branch_that_is_checked_out_is_not_moved_under_the_user() {
    let ap = repo();
    let run = halfway(&ap);
    ap.git(&["switch", "--quiet", "ap/story"]);
    let before = checkout(&ap);

    ap.release("b");
    run.wait().exits(0).says("checked out");
    assert_eq!(checkout(&ap), before);

    ap.ap(&["merge"]).exits(0);
    assert_eq!(ap.read("b.txt"), "b\n");
    assert_eq!(ap.landed(), ["a", "b"]);
}

#[test]
fn commits_on_a_checked_out_branch_are_joined_with_what_landed_meanwhile() {
    let ap = repo();
    let run = behind(&ap);
    ap.sh("echo mine >mine; git add mine; git commit -qm Mine; git switch -q main");

    ap.release("c");
    run.wait().exits(0);

    assert_eq!(ap.branch_files(), ["README.md", "a.txt", "b.txt", "c.txt", "mine"]);
    assert_eq!(ap.landed(), ["a", "b", "c"]);
}

#[test]
fn a_commit_of_the_users_that_clashes_with_landed_work_is_a_question() {
    let ap = repo();
    let run = behind(&ap);
    ap.write("b.txt", "mine\n");
    let mine = ap.commit("Mine");

    ap.release("c");
    run.wait().exits(3);
    assert_has(&ap.question(), "b.txt");
    assert_eq!(ap.git(&["rev-parse", "ap/story"]), mine);

    ap.sh("git reset -q --hard HEAD^; git switch -q main");
    answer(&ap, &["--retry"]).exits(0);
    assert_eq!(ap.landed(), ["a", "b", "c"]);
}

#[test]
fn a_deleted_branch_comes_back_with_all_its_work() {
    let ap = repo();
    let run = halfway(&ap);
    ap.git(&["branch", "--quiet", "-D", "ap/story"]);

    ap.release("b");
    run.wait().exits(0);

    assert_eq!(ap.landed(), ["a", "b"]);
}

#[test]
fn the_merge_flag_brings_the_result_into_the_checkout() {
    let ap = repo();

    ap.run_plan(&plan("a"), &["--merge"]).exits(0);

    assert_eq!(ap.git(&["log", "--format=%s", "main"]), "Write a\nStart");
    assert_eq!((ap.read("a.txt"), ap.git(&["status", "--porcelain"])), ("a\n".into(), "".into()));
}

#[test]
fn the_merge_flag_never_overwrites_the_users_file() {
    let ap = repo();
    ap.write("a.txt", "mine\n");

    ap.run_plan(&plan("a"), &["--merge"]).exits(1).says("a.txt");

    assert_eq!(ap.read("a.txt"), "mine\n");
    assert_eq!(ap.landed(), ["a"]);
}
