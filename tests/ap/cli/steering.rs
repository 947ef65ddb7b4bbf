//! `ap plan` and `ap interact` from a script.

use ap_testkit::{CommandOutput, Stage};
use serde_json::json;

use crate::support::{assert_has, plan, repo};

fn edit(stage: &Stage, sed: &str) -> CommandOutput {
    let editor = format!(r#"f() {{ sed '{sed}' "$1" > "$1.new" && mv "$1.new" "$1"; }}; f"#);
    stage.start(stage.ap_command(&["plan", "edit"]).env("EDITOR", editor)).wait()
}

#[test]
fn a_live_run_takes_tasks_edits_notes_skips_and_more_jobs() {
    let stage = repo();
    stage.implementer("a", "hold a; as_usual").implementer("b", "hold b; as_usual");
    let running = stage.spawn_plan(&plan("a b c:a d:a"), &["--jobs", "1"]);
    stage.wait_for_hold("a");
    stage.ap(&["interact", "--jobs", "2"]).exits(0);
    stage.wait_for_hold("b");
    stage.ap(&["plan", "add", "One more", "--after", "a,b"]).exits(0).says("Added task-5");
    stage.ap(&["interact", "--note", "Use tabs"]).exits(0);
    stage.ap(&["interact", "--note", "--task", "c", "Keep it short"]).exits(0);
    stage.ap(&["interact", "--skip", "--task", "d"]).exits(0);
    edit(&stage, "s/Write c/Renamed/").exits(0);
    stage.release("a");
    stage.release("b");
    running.wait().exits(1).says("ap interact --task d --retry");

    assert_eq!(stage.tasks(), "a:completed b:completed c:completed d:skipped task-5:completed");
    assert_eq!(stage.calls_to("implementer", "a").len(), 1, "the edit left other tasks alone");
    for part in ["Renamed", "Use tabs", "Keep it short"] {
        assert_has(&stage.prompts("implementer", "c")[0], part);
    }
    stage.ap(&["interact", "--retry", "--task", "d"]).exits(0);
    stage.ap(&["resume"]).exits(0);
}

#[test]
fn an_edit_that_is_refused_is_kept_until_it_is_mended_or_emptied() {
    let stage = repo();
    stage.ap(&["setup", "--plan", &stage.plan_file(&plan("a b:a"))]).exits(3);
    let break_it = r#"s/Write b/Renamed/; s/"id": "a"/"id": "gone"/"#;
    edit(&stage, break_it).exits(2).says("Your edit is kept");
    edit(&stage, "d").exits(0).says("unchanged");
    edit(&stage, break_it).exits(2).never_says("unfinished edit");
    edit(&stage, "s/gone/a/").exits(0).says("unfinished edit");
    assert_eq!(stage.ap(&["plan", "show", "b", "--json"]).json()["title"], "Renamed");
}

#[test]
fn interact_alone_shows_what_is_open_and_a_paused_run_stays_paused() {
    let stage = repo();
    let mine = json!({"tasks": [{"id": "key", "title": "Get a key", "delegate": false}]});
    stage.run_plan(&mine, &[]).exits(3);
    stage.ap(&["interact"]).exits(3).says("Get a key").says("--done");
    stage.ap(&["interact", "--note"]).exits(2);
    stage.ap(&["interact", "--task", "key"]).exits(2).says("--retry");
    stage.ap(&["pause"]).exits(0);
    stage.ap(&["interact", "--done"]).exits(0).says("paused");
    assert!(!stage.runner_is_alive());
}

#[test]
fn a_plan_file_is_checked_without_a_run() {
    let stage = repo();
    stage.write("tasks.md", "- [x] First\n- [ ] Second\n");
    let plan = stage.ap(&["plan", "check", "tasks.md", "--json"]).exits(0).json();
    assert_eq!(
        (&plan["tasks"][0]["done"], &plan["tasks"][1]["title"]),
        (&json!(true), &json!("Second"))
    );
    stage.ap(&["plan", "check", "tasks.md"]).exits(0).says("checklist");
    stage.write("broken.json", "{\n\"tasks\": [}\n");
    stage.ap(&["plan", "check", "broken.json"]).exits(2).says("broken.json:2");
}
