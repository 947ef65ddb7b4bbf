//! `--with-changes` and `--attach`.

use std::fs;

use ap_testkit::{Scratch, Stage};

use crate::queued_goals::{queue, wait_for_run_of};
use crate::support::*;

/// Thirty numbered lines, with these words in place of some.
fn lines(edits: &[(usize, &str)]) -> String {
    let edit = |number| edits.iter().find(|(at, _)| *at == number).map(|(_, word)| *word);
    (1..=30).map(|n| format!("{}\n", edit(n).map_or(n.to_string(), Into::into))).collect()
}

const MINE: [(usize, &str); 2] = [(2, "draft"), (20, "mine")];

/// The user has staged, unstaged, untracked and deleted files, and the agent rewrites a line of theirs.
fn dirty() -> Stage {
    let stage = on(Scratch::repo_with(&[("main.c", &lines(&[])), ("old", "x"), ("other", "x")]));
    stage.write("main.c", lines(&MINE[..1]));
    stage.git(&["add", "main.c"]);
    stage.write("main.c", lines(&MINE));
    stage.write("new file", lines(&[]));
    fs::remove_file(stage.path("old")).unwrap();
    let edit = "sed s/draft/final/ main.c >t && mv t main.c; echo more >>'new file'";
    stage.implementer("a", &format!("{edit}; as_usual"));
    stage
}

fn finished() -> Stage {
    let stage = dirty();
    stage.run_plan(&plan("a"), &["--with-changes"]).exits(0);
    stage
}

fn status(stage: &Stage) -> String {
    stage.git(&["status", "--porcelain"]).trim().into()
}

fn commit_all(stage: &Stage) {
    stage.git(&["add", "--all"]);
    stage.git(&["commit", "-m", "My work"]);
}

#[test]
fn uncommitted_work_is_listed_labelled_and_left_in_the_checkout() {
    let stage = dirty();
    let before = (status(&stage), fs::read(stage.path(".git/index")).unwrap());
    let plan = stage.plan_file(&plan("a"));
    let approval = stage.ap(&["setup", "--with-changes", "--plan", &plan]).exits(3);
    approval.says("uncommitted work in 3 files").says("new file").never_says("without your");
    stage.ap(&["interact", "--approve"]).exits(0);
    wait_for_run_of(&stage, "a");
    assert_eq!(fs::read(stage.path(".git/index")).unwrap(), before.1);
    assert_eq!(status(&stage), before.0);
    assert_has(&stage.git(&["log", "-1", "ap/story^"]), "Ap-Changes: uncommitted");
    stage.ap(&["report"]).says("Your own uncommitted work in 3 files");

    stage.ap(&["merge"]).exits(0);
    assert_eq!(status(&stage), "");
    assert_eq!(stage.git(&["rev-parse", "HEAD"]), stage.git(&["rev-parse", "ap/story"]));
    stage.ap(&["merge"]).exits(0).says("Nothing to merge");
}

#[test]
fn later_edits_stay_uncommitted_through_a_merge() {
    let stage = finished();
    stage.write("main.c", lines(&[MINE[0], (28, "later")]));
    stage.write("other", "staged");
    stage.git(&["add", "other"]);
    stage.ap(&["merge"]).exits(0);
    assert_eq!(stage.read("main.c"), lines(&[(2, "final"), (28, "later")]));
    assert_eq!(status(&stage), "M main.c\nM  other");
}

#[test]
fn work_that_was_committed_since_is_merged_as_the_user_left_it() {
    let stage = finished();
    stage.write("main.c", lines(&[MINE[0], (28, "later")]));
    commit_all(&stage);
    stage.git(&["mv", "new file", "renamed"]);
    commit_all(&stage);
    stage.ap(&["merge"]).exits(0);
    assert_eq!(stage.read("main.c"), lines(&[(2, "final"), (28, "later")]));
    assert_eq!(stage.read("renamed"), lines(&[]) + "more\n");
    assert!(!stage.path("new file").exists() && stage.path("a.txt").exists());
    assert_eq!(status(&stage), "");
}

#[test]
fn work_that_was_stashed_for_another_commit_arrives_with_the_merge() {
    let stage = finished();
    stage.git(&["stash", "--include-untracked"]);
    stage.write("main.c", lines(&[(10, "unrelated")]));
    commit_all(&stage);
    stage.ap(&["merge"]).exits(0);
    assert_eq!(stage.read("main.c"), lines(&[(2, "final"), (10, "unrelated"), MINE[1]]));
    assert_eq!(status(&stage), "");
}

#[test]
fn a_merge_that_would_lose_an_edit_or_an_ignored_file_changes_nothing() {
    let stage = finished();
    let refused = |path: &str, text: &str| {
        let (before, head) = (status(&stage), stage.git(&["rev-parse", "HEAD"]));
        stage.ap(&["merge"]).exits(1).says(&format!("your uncommitted work in {path}"));
        assert_eq!((status(&stage), stage.git(&["rev-parse", "HEAD"])), (before, head));
        assert_eq!(stage.read(path), text);
    };
    stage.write("main.c", lines(&[(2, "rethought")]));
    refused("main.c", &lines(&[(2, "rethought")]));
    stage.write("main.c", lines(&MINE));
    stage.write(".gitignore", "a.txt\n");
    stage.write("a.txt", "ignored");
    refused("a.txt", "ignored");
}

#[test]
fn files_that_were_never_committed_can_begin_a_project() {
    let stage = repo();
    stage.git(&["update-ref", "-d", "HEAD"]);
    stage.run_plan(&plan("a"), &["--with-changes", "--merge"]).exits(0);
    assert_eq!(stage.git(&["ls-files"]), "README.md\na.txt");
    assert_eq!(status(&stage), "");
}

#[test]
fn a_secret_refuses_the_start_and_is_left_in_no_object() {
    let stage = dirty();
    stage.write(".env", "DB_PASSWORD=k9x2m7q4w8z1v5\n");
    let refusal = stage.run_plan(&plan("a"), &["--with-changes"]).exits(2);
    refusal.says(".env:1").never_says("k9x2m7q4w8z1v5");
    assert!(stage.state().is_null());
    assert_lacks(
        &stage.git(&["cat-file", "--batch-all-objects", "--batch-check"]),
        &stage.git(&["hash-object", ".env"]),
    );
}

#[test]
fn every_role_reads_an_attachment_that_is_gone_and_it_never_lands() {
    let stage = dirty();
    stage.write("my design.log", "blue\n");
    stage.write(stage.root().join("my design.log"), "round\n");
    let reads = "[ \"$(cat .ap-attachments/my_design.log .ap-attachments/2-my_design.log)\" = 'blue\nround' ] || exit 9";
    let snippet = format!("{reads}; hold start; git add -A 2>/dev/null; as_usual");
    stage.surveyor(&snippet).architect(&snippet).implementer("a", &snippet);
    stage.reviewer("a", &snippet).auditor(&snippet);
    stage.architect_plans(&gated("a", "test ! -e .ap-attachments"));
    let attach = ["--attach", "my design.log", "--attach", "../my design.log"];
    let runner =
        stage.spawn(&[&["adopt", "-y", "--with-changes", "Draw it"], &attach[..]].concat());
    stage.wait_for_hold("start");
    fs::remove_file(stage.path("my design.log")).unwrap();
    stage.release("start");
    runner.wait().exits(0).says("Attached");
    assert_eq!(stage.branch_files(), ["a.txt", "main.c", "new file", "other"]);
    for role in ["surveyor", "architect", "implementer", "reviewer", "auditor"] {
        assert_has(&stage.prompts(role, "*")[0], "- .ap-attachments/2-my_design.log");
    }
}

#[test]
fn an_attachment_that_cannot_be_taken_is_refused_with_the_reason() {
    let stage = repo();
    fs::File::create(stage.root().join("huge")).unwrap().set_len((20 << 20) + 1).unwrap();
    for (file, reason) in
        [("../huge", "limit of 20 MiB"), ("..", "a folder"), ("absent", "check --attach")]
    {
        stage.run_plan(&plan("a"), &["--attach", file]).exits(2).says(reason);
    }
    assert!(!stage.path(".ap").exists());
}

#[test]
fn a_queued_goal_keeps_the_changes_and_attachments_of_its_moment() {
    let stage = dirty();
    stage.ap(&["setup", "--plan", &stage.plan_file(&plan("a"))]).exits(3);
    stage.write("note", "blue\n");
    stage.implementer("b", "cp .ap-attachments/note b.txt; finish Done");
    queue(&stage, "b", &["--with-changes", "--attach", "note"]).exits(0);
    stage.git(&["commit", "--all", "-m", "Part of it"]);
    stage.git(&["clean", "--force"]);
    stage.git(&["gc", "--quiet", "--prune=now"]);
    stage.ap(&["clean"]).exits(0);
    stage.ap(&["interact", "--abort"]).exits(0);
    wait_for_run_of(&stage, "b");
    assert_eq!(stage.on_branch("b.txt"), "blue");
    assert_eq!(stage.state()["inputs"]["changes"]["files"], serde_json::json!(["new file"]));
}

#[test]
fn the_projects_own_settings_are_not_uncommitted_work() {
    let stage = repo();
    stage.write(".ap/config.toml", "jobs = 2\n");
    stage.run_plan(&plan("a"), &[]).exits(0).never_says("uncommitted");
}

#[test]
fn the_users_work_stays_on_the_branch_through_a_sync() {
    let stage = finished();
    stage.ap(&["status"]).never_says("ap sync");
    stage.write("other", "newer");
    stage.git(&["commit", "-m", "Unrelated", "other"]);
    stage.ap(&["sync"]).exits(0);
    assert_eq!(stage.on_branch("main.c"), lines(&[(2, "final"), MINE[1]]).trim_end());
    assert_eq!(stage.on_branch("other"), "newer");
    stage.ap(&["merge"]).exits(0);
    assert_eq!(status(&stage), "");
}
