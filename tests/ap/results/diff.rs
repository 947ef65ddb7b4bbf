//! `ap diff`.

use ap_testkit::Scratch;

use super::{completed, on_terminal};
use crate::support::{assert_has, assert_lacks, gated, on, plan, repo};

#[test]
fn it_shows_the_run_or_one_task() {
    let ap = completed("a b:a");

    ap.ap(&["diff"]).exits(0).says("+++ b/a.txt").says("+++ b/b.txt");
    ap.ap(&["diff", "b"]).exits(0).says("+++ b/b.txt").never_says("a.txt");
    let stat = ap.ap(&["diff", "--stat"]).exits(0).stdout;
    assert_eq!(stat, "a.txt    +1 -0\nb.txt    +1 -0\n2 files  +2 -0\n");
    ap.ap(&["diff", "zebra"]).exits(2).says("use one of: a, b");
}

#[test]
fn piped_it_is_a_patch_that_rebuilds_the_branch_byte_for_byte() {
    let ap = on(Scratch::repo_with(&[("old name", "1\n2\n3\n"), ("gone", "x\n")]));
    ap.implementer(
        "a",
        r"mv 'old name' 新名; rm gone; printf '\0\1\377' >blob; printf 'caf\351\r\n\033[1m' >latin
          echo true >tool; chmod +x tool; ln -s tool link",
    );
    ap.run_plan(&plan("a"), &[]).exits(0);

    ap.sh(&format!("'{}' diff | git apply --index", env!("CARGO_BIN_EXE_ap")));

    assert_eq!(ap.git(&["write-tree"]), ap.git(&["rev-parse", "ap/story^{tree}"]));
}

#[test]
fn on_a_terminal_it_is_coloured_and_shows_no_escape_or_secret_of_the_files() {
    let mut scratch = Scratch::repo();
    scratch.set_env("SHOP_API_KEY", "k7Qw93hZp1Lx55");
    let ap = on(scratch);
    ap.configure("limits.attempts = 1");
    ap.implementer("a", r"printf 'one\033]0;title\007two\nk7Qw93hZp1Lx55\n' >a.txt");
    ap.run_plan(&plan("a"), &[]).exits(3);

    let shown = on_terminal(&ap, "diff a", "").exits(0).stdout;

    assert_has(&shown, "\x1b[32m+one␛]0;title␇two");
    assert_has(&shown, "+[masked]");
    assert_lacks(&shown, "\x1b]");
}

#[test]
fn attempts_that_did_not_land_can_be_seen() {
    let ap = repo();
    ap.configure("limits.attempts = 2").implementer("a", "echo try $AP_ATTEMPT >a.txt");
    ap.run_plan(&gated("a", "test ! -e a.txt"), &[]).exits(3);

    ap.ap(&["diff", "a"]).exits(0).says("+try 2").says("has not landed");
    ap.ap(&["diff", "a", "--attempt", "1"]).exits(0).says("+try 1");
    ap.ap(&["diff", "a", "--attempt", "3"]).exits(2).says("2 attempts");
    assert_eq!(ap.ap(&["diff"]).exits(0).says("nothing has landed").stdout, "");
}
