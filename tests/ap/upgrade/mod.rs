//! Runs that an earlier `ap` stored still open, and an unfinished one goes on.
//!
//! Each folder beside this file was written by `ap` at commit 1de98f5, with the scripted agent. It
//! holds the run's state and timeline, and the output of `git fast-export --all`. The only edit is
//! that `@ROOT@` stands for the folder that held the project and the home. Never regenerate them
//! with a newer `ap`.

use std::fs;
use std::path::{Path, PathBuf};

use ap_testkit::{Scratch, Stage};
use serde_json::Value;

use crate::dashboard::Site;
use crate::support::*;

fn fixture(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/ap/upgrade").join(name)
}

fn restore(name: &str) -> Stage {
    let (stage, folder) = (on(Scratch::empty()), fixture(name));
    stage.git(&["init", "--quiet", "--template="]);
    stage.sh(&format!("git fast-import --quiet <{:?}", folder.join("repository.fast-import")));
    stage.git(&["reset", "--quiet", "--hard", "main"]);
    let root = stage.root().to_str().unwrap();
    stage.write(".ap/state.json", stage.read(folder.join("state.json")).replace("@ROOT@", root));
    stage.write(".ap/events.jsonl", stage.read(folder.join("events.jsonl")));
    stage.write(".ap/.gitignore", "*\n");
    let registry = serde_json::json!({"format": 1, "projects": [stage.project()]});
    stage.write(stage.home().join(".ap/registry.json"), registry.to_string());
    stage
}

/// Checks that `ap logs` and the dashboard show every entry that the earlier `ap` wrote.
fn assert_timeline_is_whole(stage: &Stage, site: &Site, name: &str) {
    let stored = fs::read_to_string(fixture(name).join("events.jsonl")).unwrap();
    let logs = stage.ap(&["logs"]).exits(0).stdout;
    let page = site.page(&format!("{}/timeline", site.run_path()));
    assert!(logs.lines().count() >= stored.lines().count(), "{logs}");
    for (entry, shown) in stored.lines().zip(logs.lines()) {
        let entry: Value = serde_json::from_str(entry).unwrap();
        assert!(shown.ends_with(entry["text"].as_str().unwrap()), "{entry} is shown as {shown}");
        assert_has(&page, &format!("id=\"entry-{}\"", entry["seq"]));
    }
}

#[test]
fn a_finished_run_of_format_1_opens_everywhere() {
    let stage = restore("format-1-finished");
    let site = Site::open(&stage);

    stage.ap(&["status"]).exits(0).says("Greetings: Completed, 5 of 5 tasks completed");
    let report = stage.ap(&["report"]).exits(0).says("the Auditor found the goal met");
    for row in [
        "`farewell` Write farewell | Reviewed and landed | 2 |",
        "`thanks` Write thanks | Accepted by you |",
        "`welcome` Write welcome | Done by you |",
    ] {
        assert_has(&report.stdout, row);
    }
    assert_timeline_is_whole(&stage, &site, "format-1-finished");
    assert_has(&site.page(&site.run_path()), "5 of 5 tasks completed");
    let task_page = site.page(&format!("{}/t/farewell", site.run_path()));
    assert_has(&task_page, "Too terse");
    let diff_page = site.page(&format!("{}/t/farewell/diff?attempt=16", site.run_path()));
    assert_has(&diff_page, "data-new=\"1\"></a><code>2</code>");

    stage.ap(&["merge"]).exits(0);
    assert_eq!(stage.read("card.txt"), "card\n");
}

#[test]
fn a_paused_run_of_format_1_opens_and_goes_on_to_the_end() {
    let stage = restore("format-1-paused");
    let site = Site::open(&stage);
    let landed_before = stage.task("hello")["commit"].clone();

    stage.ap(&["status"]).exits(0).says("Greetings: Paused, 1 of 5").says("Which language?");
    stage.ap(&["report"]).exits(0).says("**Paused: 1 of 5").says("Question q1: Which language?");
    assert_timeline_is_whole(&stage, &site, "format-1-paused");
    assert_has(&site.page(&site.run_path()), "Which language?");

    stage.ap(&["interact", "--retry", "In Welsh"]).exits(0);
    stage.ap(&["resume"]).exits(0);

    let mut landed = stage.landed();
    landed.sort();
    assert_eq!(landed, ["card", "farewell", "hello", "thanks", "welcome"]);
    assert_eq!(stage.task("hello")["commit"], landed_before);
    assert_has(&stage.prompts("implementer", "welcome")[0], "In Welsh");
    // The attempt that was in review needs only its review.
    let calls = ["implementer", "reviewer"].map(|role| stage.calls_to(role, "farewell").len());
    assert_eq!(calls, [0, 1]);
    // The attempt that was cut short goes on from its files, and is not charged.
    assert_eq!(stage.on_branch("draft.txt"), "Half done");
    assert_eq!(stage.task("thanks")["attempts"], 1);
    assert_timeline_is_whole(&stage, &site, "format-1-paused");
    stage.ap(&["logs"]).says("Completed: 5 tasks");
}
