//! Completion scripts and the manual.

use ap_testkit::Scratch;

use crate::support::{assert_has, on};

#[test]
fn each_shell_gets_a_script_that_knows_the_commands_and_flags() {
    let ap = on(Scratch::empty());
    for shell in ["bash", "zsh", "fish"] {
        ap.ap(&["completions", shell]).exits(0).says("dispatch").says("max-cost");
    }
    ap.ap(&["completions", "csh"]).exits(2).says("bash");
}

#[test]
fn the_manual_has_a_page_for_each_command_that_users_see() {
    let ap = on(Scratch::empty());
    ap.ap(&["man"]).exits(0).says(".TH ap 1").says("ap\\-setup");

    ap.ap(&["man", "--out", "man1"]).exits(0);

    assert_has(&ap.read("man1/ap-skills-install.1"), "\\-\\-hook");
    assert!(!ap.path("man1/ap-background-runner.1").exists());
}
