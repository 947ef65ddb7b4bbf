//! `ap merge`.

use super::{completed, halfway};
use crate::support::{plan, repo};

#[test]
fn it_keeps_uncommitted_work_and_can_be_repeated() {
    let ap = completed("a");
    ap.sh("echo staged >README.md; git add README.md; echo more >>README.md; echo mine >notes");
    let before = ap.git(&["status", "--short"]);

    ap.ap(&["merge"]).exits(0).says("Merged ap/story into main.").never_says("note:");

    assert_eq!([ap.read("a.txt"), ap.read("README.md")], ["a\n", "staged\nmore\n"]);
    assert_eq!(ap.git(&["status", "--short"]), before);
    ap.ap(&["merge"]).exits(0).says("Nothing to merge");
}

#[test]
fn it_changes_nothing_when_the_users_work_is_in_the_way() {
    let ap = completed("a");
    ap.write("a.txt", "mine\n");
    ap.ap(&["merge"]).exits(1).says("uncommitted work in a.txt");

    let mine = ap.commit("Mine");
    ap.ap(&["merge"]).exits(1).says("conflicts with your commits in a.txt");

    assert_eq!([ap.git(&["rev-parse", "HEAD"]), ap.read("a.txt")], [&*mine, "mine\n"]);
    assert_eq!(ap.git(&["status", "--short"]), "");
}

#[test]
fn a_merge_with_newer_commits_and_no_gates_is_said_to_be_untested() {
    let ap = completed("a");
    ap.write("mine", "mine\n");
    ap.commit("Mine");

    ap.ap(&["merge"]).exits(0).says("There are no gates to try the two together");

    assert_eq!(ap.git(&["ls-files"]), "README.md\na.txt\nmine");
}

#[test]
fn an_unfinished_run_is_named_so_and_its_checked_out_branch_catches_up() {
    let ap = repo();
    let run = halfway(&ap);
    ap.ap(&["merge"]).exits(0).says("not completed (Running; not done: b)");
    ap.git(&["switch", "--quiet", "ap/story"]);
    ap.release("b");
    run.wait().exits(0);

    ap.ap(&["merge"]).exits(0).says("Brought ap/story up to date");

    assert_eq!(ap.read("b.txt"), "b\n");
}

#[test]
fn undone_work_is_named() {
    let ap = repo();
    ap.configure("on_failure = 'skip'\nlimits.attempts = 1").implementer("b", "finish Nothing");
    ap.run_plan(&plan("a b c:b"), &[]).exits(1);

    ap.ap(&["merge"]).exits(0).says("(Ended with work undone; not done: b, c)");
}

#[test]
fn with_nothing_landed_there_is_nothing_to_merge() {
    let ap = repo();
    ap.ap(&["merge"]).exits(2).says("no run");
    ap.ap(&["setup", "--plan", &ap.plan_file(&plan("a"))]).exits(3);

    ap.ap(&["merge"]).exits(2).says("nothing has landed");

    assert_eq!(ap.git(&["branch", "--list", "ap/*"]), "");
}
