//! `ap doctor`: each fault with its remedy.

use ap_testkit::Stage;

use crate::waking::{crash_in, with_crontab};

/// With only its own programs on PATH, so that no agent of the machine's is found.
fn patient() -> Stage {
    let mut stage = with_crontab();
    stage.link_program("cat");
    stage.link_program("mv");
    let bin = stage.bin();
    stage.set_env("PATH", bin);
    stage
}

/// The text of every finding of this level and topic.
#[track_caller]
fn findings(stage: &Stage, exit: i32, level: &str, topic: &str) -> String {
    let all = stage.ap(&["doctor", "--json"]).exits(exit).json();
    let chosen =
        all.as_array().unwrap().iter().filter(|it| it["level"] == level && it["topic"] == topic);
    chosen.map(|it| it["text"].as_str().unwrap()).collect()
}

#[test]
fn a_sound_setup_has_no_faults_and_is_left_as_it_was() {
    let stage = patient();
    let report = stage.ap(&["doctor"]).exits(0).says("No faults");
    // A system that gives jobs no mounts gives them no pseudo-terminal either.
    let mut warnings = report.stdout.lines().filter(|line| line.starts_with("warning"));
    assert_eq!(warnings.find(|line| !line.contains("/dev/pts")), None);
    let report = report.says("a here-document in sh, mktemp, a cache in the home folder, git");
    report.says("Test User").says("scripted: ").says("no run needs a wake-up").says("no run yet");
    assert!(!stage.path(".ap").exists() && stage.calls().is_empty());
}

#[test]
fn each_fault_comes_with_its_remedy() {
    let user = "~/.ap/config.toml";
    let append = |table: &str| format!("printf '{table}' >>{user}");
    for (damage, topic, remedy) in [
        ("git config --global --unset user.email".into(), "git", "user.email"),
        (
            "git config commit.gpgsign true; git config gpg.program absent".into(),
            "git",
            "commit.gpgsign false",
        ),
        (format!("echo 'jbos = 2' >{user}"), "configuration", "jobs"),
        (format!(": >{user}"), "agents", "ap demo"),
        (append("[roles]\\nreviewer = \"claude\""), "agents", "install it"),
        (append("[limits]\\nmin_free_disk_mb = 1000000"), "disk", "ap clean"),
        (append("[notify]\\ncommand = [\"absent\"]"), "notifications", "install it"),
        ("printf '#!/bin/sh\\nexit 9' >../bin/crontab".into(), "schedule", "ap tick --all"),
        ("/bin/mkdir .ap; echo '{' >.ap/state.json".into(), "project", "Move it away"),
    ] {
        let stage = patient();
        stage.sh(&damage);
        crate::support::assert_has(&findings(&stage, 1, "fault", topic), remedy);
    }
}

#[test]
fn it_says_who_is_billed_and_never_shows_the_key() {
    let mut stage = patient();
    stage.set_env("ANTHROPIC_API_KEY", "made-up-key-value");
    stage.configure(
        "roles.reviewer = 'anthropic'\n[agents.spare]\nkind = 'command'\ncommand = ['absent']",
    );
    let report = stage.ap(&["doctor"]).exits(0).never_says("made-up-key-value");
    report.says("billed per token to the key in ANTHROPIC_API_KEY").says("spare (not in use)");
    assert!(
        findings(&stage, 0, "warning", "agents")
            .contains("wake-up will not have ANTHROPIC_API_KEY")
    );
}

#[test]
fn a_run_that_nothing_would_wake_is_a_warning() {
    let mut stage = with_crontab();
    crash_in(&stage, stage.project(), "a");
    stage.link_program("cat");
    let bin = stage.bin();
    stage.set_env("PATH", bin);
    assert!(findings(&stage, 0, "warning", "schedule").contains("ap schedule install"));
    assert!(findings(&stage, 0, "warning", "project").contains("ap resume"));
}

#[test]
fn what_works_only_outside_the_sandbox_is_a_fault() {
    let stage = patient();
    let status = r#"{"loggedIn":true,"authMethod":"claude.ai"}"#;
    stage.configure("roles.reviewer = 'claude'");
    for (login, exit, level, words) in [
        (".claude/.credentials.json", 0, "ok", "the login of claude"),
        (".ssh/login", 1, "fault", "the login of claude fails in a job"),
    ] {
        stage.write(stage.home().join(login), status);
        stage.script(stage.bin().join("claude"), &format!("cat ~/{login}"));
        crate::support::assert_has(&findings(&stage, exit, level, "jobs"), words);
    }
    stage.script(stage.bin().join("zsh"), "cat ~/.ssh/login");
    crate::support::assert_has(&findings(&stage, 1, "fault", "jobs"), "`sandbox.readable`");
    let left = std::fs::read_dir(stage.home().join(".ap/workspaces")).unwrap();
    assert_eq!(left.count(), 0);
}
