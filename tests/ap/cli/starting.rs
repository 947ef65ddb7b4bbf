//! Where a goal or a plan comes from, and what is refused.

use std::fs::File;

use crate::support::{assert_has, gated, plan, repo};

#[test]
fn a_goal_comes_from_a_file_as_windows_saves_it_or_from_standard_input() {
    for source in ["../goal.md", "-"] {
        let stage = repo();
        stage.architect_plans(&gated("a", "true"));
        stage.write("../goal.md", "\u{feff}登录\r\nand out");
        let mut command = stage.ap_command(&["setup", "--file", source]);
        command.stdin(File::open(stage.path("../goal.md")).unwrap());
        stage.start(&mut command).wait().exits(3).says("Write a").says("ap interact --approve");
        assert_eq!(stage.state()["goal"], "登录\nand out");
    }
}

#[test]
fn bad_input_is_refused_before_anything_is_made() {
    let stage = repo();
    for (args, cause) in [
        (&["setup"][..], "there is no goal"),
        (&["setup", "--file", "absent.md"], "there is no file absent.md"),
        (&["setup", "README.md"], "use --file if it holds the goal"),
        (&["setup", "add", "a", "login"], "put it in quotes"),
        (&["add a login"], "ap setup \"GOAL\""),
        (&["adopt", "--file", "/dev/null"], "/dev/null is empty"),
        (&["setup", "--file", "/dev/zero"], "over the limit of 1 MiB"),
        (&["setup", "--plan", "/dev/zero"], "over the limit of 16 MiB"),
        (&["setup", "goal", "--jobs", "0"], "--jobs"),
        (&["setup", "goal", "--gate", " "], "--gate"),
        (&["dispatch", "goal", "--max-time", "5"], "--max-time"),
        (&["-C", "absent", "status"], "cannot enter absent"),
        (&["resume"], "ap setup"),
    ] {
        stage.ap(args).exits(2).says(cause);
    }
    stage.ap(&["tick"]).exits(0);
    assert!(!stage.path(".ap").exists());
}

#[test]
fn the_plan_is_printed_once_even_when_nobody_is_asked() {
    let stage = repo();
    stage.architect_plans(&gated("a", "echo the gate"));
    let printed = stage.ap(&["setup", "goal", "-y"]).exits(0).stdout;
    let (before, _) = printed.split_once("a: started").unwrap();
    assert_has(before, "Gates         echo the gate");
    assert_eq!(printed.matches("Cost cap").count(), 1);
}

#[test]
fn detaching_from_a_plan_that_is_not_approved_says_that_it_waits() {
    let stage = repo();
    let file = stage.plan_file(&plan("a"));
    stage.ap(&["setup", "--detach", "--plan", &file]).exits(3).says("ap interact --approve");
    assert!(!stage.runner_is_alive());
}

#[test]
fn an_issue_becomes_the_goal_through_whichever_program_knows_the_repository() {
    let github = r#"case "$*" in
        *comments*) echo '[]' ;;
        *) printf %s '{"title": "登录", "body": "One\r\nTwo", "html_url": "https://hub.example/7"}' ;;
        esac"#;
    let gitlab = r#"case "$*" in
        *:fullpath*) echo '{"id": 5, "path_with_namespace": "acme/app"}' ;;
        *notes*) echo '[]' ;;
        *) echo '{"title": "登录", "description": null, "web_url": "https://lab.example/7"}' ;;
        esac"#;
    for (gh, goal) in [
        (github, "登录\n\nOne\nTwo\n\nFrom https://hub.example/7\n\nKeep it small"),
        ("exit 1", "登录\n\nFrom https://lab.example/7\n\nKeep it small"),
    ] {
        let stage = repo();
        stage.architect_plans(&gated("a", "true"));
        stage.script(stage.bin().join("gh"), gh);
        stage.script(stage.bin().join("glab"), gitlab);
        stage.ap(&["dispatch", "--issue", "#7", "Keep it small"]).exits(3).says("Issue 7: 登录");
        assert_eq!(stage.state()["goal"], goal);
    }
}

#[test]
fn an_issue_that_cannot_be_read_starts_nothing() {
    let stage = repo();
    stage.script(stage.bin().join("gh"), "echo 'no such issue' >&2; exit 1");
    stage
        .ap(&["setup", "--issue", "7"])
        .exits(2)
        .says("no such issue")
        .says("`glab` is not on PATH");
    assert!(!stage.path(".ap").exists());
}

#[test]
fn a_plan_of_only_ids_and_titles_is_called_after_its_first_task() {
    let stage = repo();
    let plan = serde_json::json!({"tasks": [{"id": "a", "title": "Write a"}]});
    stage.run_plan(&plan, &[]).exits(0).says("Write a: Completed");
    stage.ap(&["report"]).says("# Write a");
    stage.ap(&["status", "--json"]).says(r#""name": "Write a""#);
}
