//! What is printed without a terminal.

use serde_json::json;

use crate::support::{assert_has, plan, repo};

#[test]
fn the_approval_screen_has_every_fact() {
    let stage = repo();
    stage.add_agent("other").configure("[roles]\nreviewer = 'other:big'");
    let plan = json!({
        "name": "Add login", "constraints": ["No new dependencies"],
        "setup": ["npm ci"], "gates": ["npm test"], "final_gates": ["npm run lint"],
        "tasks": [
            {"id": "api", "title": "Add the route", "depends_on": ["db", "key"], "checks": ["npm test -- login"]},
            {"id": "db", "title": "添加用户表", "files": ["db.ts"], "criteria": ["It has a key"]},
            {"id": "seed", "title": "Seed it", "files": ["db.ts"]},
            {"id": "key", "title": "Get an API key", "delegate": false},
        ],
    });
    let args = ["setup", "--plan", &stage.plan_file(&plan), "--max-cost", "5", "--max-time", "90m"];
    let printed = stage.ap(&args).exits(3).stdout;
    assert_eq!(printed.split_once("\n\n").unwrap().1, include_str!("approval.txt"));
}

#[test]
fn status_aligns_and_ends_with_the_next_command() {
    let stage = repo();
    let mut plan = plan("db key api:key");
    plan["tasks"][0]["title"] = json!("添加用户表 🚀");
    plan["tasks"][1]["delegate"] = json!(false);
    stage.run_plan(&plan, &[]).exits(3);
    let printed = stage.ap(&["status"]).exits(0).stdout;
    // The second line names a commit, and the working time depends on the machine.
    let steady =
        printed.lines().filter(|line| !line.contains("landed as") && !line.contains("time"));
    assert_eq!(
        steady.map(|line| format!("{line}\n")).collect::<String>(),
        include_str!("status.txt")
    );
}

#[test]
fn an_ending_says_what_was_made_and_a_finished_run_is_not_resumed() {
    let stage = repo();
    let printed = stage.run_plan(&plan("a b"), &[]).exits(0).stdout;
    for fact in ["ap/story", "2 files, +2 -0 lines", ".ap/summary.md", "ap merge"] {
        assert_has(printed.split_once("Story: Completed").unwrap().1, fact);
    }
    let state = stage.state();
    stage.ap(&["resume", "--jobs", "2"]).exits(0).says("2 files");
    assert_eq!(stage.state(), state);
}

#[test]
fn chinese_emoji_broken_bytes_and_escapes_all_stay_text() {
    let stage = repo();
    let hostile = "\u{1b}[2J\u{1b}]0;owned\u{7}\u{9b}\u{202e}";
    let title = format!("添加登录页面{}{hostile}", "🚀".repeat(40));
    let tasks =
        json!([{"id": "a", "title": title}, {"id": "b", "title": "注册", "depends_on": ["a"]}]);
    stage.implementer("a", r"printf '\347\231'; sleep 0.1; printf '\273 \377\n'; work");
    stage.implementer("b", r"echo Tried; printf '\033[2J坏了\377\n' >&2; exit 1");
    let unknown = format!("--{hostile}");
    let printed = [
        stage.run_plan(&json!({"name": "登录", "tasks": tasks}), &[]).exits(3).says("坏了"),
        stage.ap(&["status"]).exits(0).says("添加登录页面"),
        stage.ap(&["status", "--json"]).exits(0),
        stage.ap(&["plan", "show"]).exits(0),
        stage.ap(&["interact"]).exits(3),
        stage.ap(&["setup", "--file", hostile]).exits(2),
        stage.ap(&["setup", &unknown]).exits(2),
    ];
    for text in printed.map(|outcome| outcome.text()) {
        assert_eq!(text, ap_guard::printable(&text));
    }
    stage.git(&["check-ref-format", "--branch", &stage.branch()]);
    assert_eq!(stage.landed(), ["a"]);
}
