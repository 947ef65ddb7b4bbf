//! A new run while the last one is not merged.

use crate::cli::pty::Terminal;
use crate::queued_goals::tasks_on;
use crate::support::*;

#[test]
fn setup_says_so_and_merge_finds_that_run() {
    let stage = repo();
    stage.run_plan(&plan("a"), &[]).exits(0).never_says("not merged");
    let second = stage.ap(&["setup", "--plan", &stage.plan_file(&plan("b"))]).exits(3);
    second.says("on ap/story, is not merged").says("ap revise --run");
    stage.ap(&["merge"]).exits(0).says("Merged ap/story into main").says("ap status");
    stage.ap(&["merge"]).exits(2).says("nothing has landed");
    stage.ap(&["interact", "--abort"]).exits(0);
    stage.run_plan(&plan("c"), &[]).exits(0).never_says("not merged");
}

#[test]
fn merging_one_run_names_the_others_and_leaves_them_alone() {
    let stage = repo();
    stage.run_plan(&plan("a"), &[]).exits(0);
    let first = stage.status()["run"].as_str().unwrap().to_owned();
    stage.run_plan(&plan("b"), &[]).exits(0);
    for _ in 0..2 {
        stage.ap(&["merge"]).exits(0).says(&format!("ap merge --run {first}"));
    }
    assert_eq!(tasks_on(&stage, "main"), "b");
    stage.git(&["branch", "-D", "ap/story"]);
    stage.ap(&["merge"]).exits(0).never_says("--run");
}

#[test]
fn a_user_at_a_terminal_is_asked_first() {
    let stage = repo();
    stage.run_plan(&plan("a"), &[]).exits(0);
    let mut terminal = Terminal::start(&stage, &["setup", "More"], &[]);
    terminal.answer("start nothing", "n").wait_for("ap revise \"TEXT\"").exits(2);
    assert_eq!(stage.tasks(), "a:completed");
}

#[test]
fn an_earlier_run_can_be_revised_once_the_current_one_has_ended() {
    let stage = repo();
    stage.run_plan(&plan("a"), &[]).exits(0);
    let first = stage.status()["run"].as_str().unwrap().to_owned();
    stage.ap(&["setup", "--plan", &stage.plan_file(&plan("b"))]).exits(3);
    stage.write("../note", "blue\n");
    stage.implementer("c", "cp .ap-attachments/note c.txt; finish Done");
    let plan = stage.plan_file(&plan("c"));
    let revise = ["revise", "--run", &first, "--yes", "--plan", &plan, "--attach", "../note"];
    stage.ap(&revise).exits(2).says("unfinished run");
    stage.ap(&["interact", "--abort"]).exits(0);
    stage.ap(&revise).exits(0);
    assert_eq!(tasks_on(&stage, "ap/story"), "a c");
    assert_eq!(stage.on_branch("c.txt"), "blue");
    assert_eq!(stage.ap(&["report", "--list"]).stdout.lines().count(), 2);
    stage.ap(&["logs"]).says("Write a");
}
