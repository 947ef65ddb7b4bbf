//! `ap open`, and handing its files in.

use std::path::PathBuf;

use ap_testkit::Stage;

use crate::cli::pty::Terminal;
use crate::support::*;
use crate::waking::ap_in;

const DONE: &[&str] = &["interact", "--task", "a", "--done"];
const GATE: &str = "! grep -qs broken a.txt";

fn open(stage: &Stage) -> PathBuf {
    stage.ap(&["open", "a"]).exits(0).stdout.trim_end().into()
}

/// The Implementer of `a` has written a draft, and asks for help.
fn stuck(graph: &str) -> Stage {
    let stage = codebase();
    stage.implementer("a", "echo draft >a.txt; echo help >helper; blocked Stuck How?");
    stage.run_plan(&gated(graph, GATE), &[]).exits(3).says("ap open a");
    stage
}

#[test]
fn edited_files_go_through_the_gates_until_they_pass_and_dependents_get_them() {
    let stage = stuck("a b:a");
    stage.implementer("b", "cp a.txt b.txt; finish Done");
    let folder = open(&stage);
    assert_eq!(stage.read(folder.join("a.txt")), "draft\n");
    stage.write(folder.join("a.txt"), "broken\n");
    stage.ap(DONE).exits(0).says("Your files are handed in");
    stage.ap(&["resume"]).exits(3).says("Your files cannot land");

    assert_eq!(open(&stage), folder);
    stage.write(folder.join("a.txt"), "mended\n");
    ap_in(&stage, &folder, &["interact", "--done", "Use the simple way."]).exits(0);
    stage.ap(&["resume"]).exits(0);
    assert_eq!([stage.on_branch("b.txt"), stage.on_branch("helper")], ["mended", "help"]);
    assert_has(&stage.git(&["log", "-1", "ap/story^"]), "Use the simple way.");
    assert_eq!(stage.calls_to("implementer", "a").len(), 1);
    assert!(stage.calls_to("reviewer", "a").is_empty());
    stage.ap(&["report"]).says("Done by you, so not reviewed");
}

#[test]
fn a_live_runner_stops_the_implementer_and_takes_the_files() {
    let stage = codebase();
    stage.implementer("a", "work; hold a; finish Done");
    let runner = stage.spawn_plan(&gated("a", GATE), &[]);
    stage.wait_for_hold("a");
    stage.write(open(&stage).join("a.txt"), "mine\n");
    stage.ap(DONE).exits(0);
    runner.wait().exits(0);
    assert_eq!(stage.on_branch("a.txt"), "mine");
}

#[test]
fn a_secret_or_a_conflict_comes_back_to_the_user() {
    let stage = stuck("a");
    let first = open(&stage);
    stage.write(".env", "DB_PASSWORD=k9x2m7q4w8z1v5\n");
    stage.write(first.join("a.txt"), "k9x2m7q4w8z1v5\n");
    stage.ap(DONE).exits(0);
    stage.ap(&["resume"]).exits(3).says("may not land").never_says("k9x2m7q4w8z1v5");

    stage.write(first.join("a.txt"), "mine\n");
    stage.git(&["switch", "ap/story"]);
    stage.write("a.txt", "theirs\n");
    stage.git(&["add", "a.txt"]);
    stage.git(&["commit", "-m", "Clash"]);
    stage.git(&["switch", "main"]);
    stage.ap(DONE).exits(0);
    stage.ap(&["resume"]).exits(3).says("conflicts with work that has landed");
    let second = open(&stage);
    assert_has(&stage.read(second.join("a.txt")), "<<<<<<<");
    assert_eq!(stage.read(first.join("a.txt")), "mine\n");
    stage.write(second.join("a.txt"), "both\n");
    stage.ap(DONE).exits(0);
    stage.ap(&["resume"]).exits(0);
    assert_eq!(stage.on_branch("a.txt"), "both");
}

#[test]
fn nothing_in_the_folder_is_ever_lost() {
    let stage = stuck("a");
    let folder = open(&stage);
    let written = [("a.txt", "mine"), (".gitignore", "notes"), ("notes", "ignored")];
    written.iter().for_each(|(name, text)| stage.write(folder.join(name), text));
    stage.git(&["init", "--quiet", folder.join("nested").to_str().unwrap()]);
    stage.implementer("a", "as_usual");
    stage.ap(&["interact", "--retry"]).exits(0);
    stage.ap(&["resume"]).exits(0);
    assert_eq!(open(&stage), folder);
    stage.ap(DONE).exits(2).says("has ended");
    stage.ap(&["clean", "--all", "--attempts"]).exits(0).says("only you can delete them");
    stage.ap(&["clean", "--forget", "."]).exits(0);
    written.iter().for_each(|(name, text)| assert_eq!(stage.read(folder.join(name)), *text));
    assert!(folder.join("nested/.git").exists());
}

#[test]
fn a_deleted_folder_hands_nothing_in() {
    let stage = stuck("a");
    std::fs::remove_dir_all(open(&stage)).unwrap();
    stage.ap(DONE).exits(0).never_says("handed in");
    stage.ap(&["resume"]).exits(0);
    assert_eq!(stage.branch_files(), ["README.md", "main.c"]);
}

#[test]
fn a_terminal_gets_a_shell_in_the_folder() {
    let stage = stuck("a");
    let mut terminal = Terminal::start(&stage, &["open", "a"], &[("SHELL", "/bin/sh")]);
    terminal
        .answer("this is a shell", "echo typed >>a.txt; exit")
        .wait_for("your files stay")
        .exits(0);
    assert_eq!(stage.read(open(&stage).join("a.txt")), "draft\ntyped\n");
}
