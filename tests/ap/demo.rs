//! `ap demo`, on a machine with no agent, no configuration and no git identity.

use std::io::{Read, Write};
use std::net::TcpStream;

use ap_testkit::Scratch;

use crate::cli::pty::Terminal;
use crate::support::*;

#[test]
fn the_demo_builds_a_working_project_past_a_failing_gate_and_a_rejected_review() {
    let stage = on(Scratch::empty());
    std::fs::remove_file(stage.config_path()).unwrap();
    stage.git(&["config", "--global", "--remove-section", "user"]);

    stage
        .ap(&["demo", "--fast", "."])
        .exits(0)
        .says("agent is replayed")
        .says("`sh test.sh` failed")
        .says("rejected in review");

    assert_eq!(stage.landed().len(), 5);
    assert_eq!(stage.task("filler")["attempts"], 2);
    assert_eq!(stage.task("chart")["attempts"], 2);
    let chart = stage.sh("echo the rain, the rain | sh tally.sh");
    assert_eq!(chart, "rain         #################### 2");
    assert!(!stage.home().join(".ap/registry.json").exists());
}

#[test]
fn the_demo_leaves_a_folder_with_files_alone() {
    let stage = on(Scratch::repo());

    stage.ap(&["demo", "."]).exits(2).says("is not empty");

    assert!(!stage.path(".ap").exists());
}

#[test]
fn on_a_terminal_the_dashboard_stays_until_enter_and_the_advice_works_from_outside() {
    let stage = on(Scratch::empty());
    let args = ["demo", "--fast", "my demo"];
    let mut terminal = Terminal::start(&stage, &args, &[("LANG", "zh_CN.UTF-8")]);
    terminal.wait_for("把文本拆分成单词").wait_for("The dashboard stays open");
    let screen = ap_guard::printable(&terminal.printed());

    let link = screen.lines().find_map(|line| line.strip_prefix("http://")).unwrap();
    let (address, path) = link.trim_end().split_once('/').unwrap();
    let mut browser = TcpStream::connect(address).unwrap();
    write!(browser, "GET /{path} HTTP/1.1\r\nHost: {address}\r\nConnection: close\r\n\r\n")
        .unwrap();
    let mut reply = String::new();
    browser.read_to_string(&mut reply).unwrap();
    assert_has(&reply.to_lowercase(), "set-cookie");
    terminal.answer("Enter.", "").exits(0);

    let advice = screen.split_once("\nNext").unwrap().1.lines();
    let commands: Vec<_> = advice.filter_map(|line| line.trim().split("  ").next()).collect();
    let script = commands[..4]
        .join(" && ")
        .replace("ap report", concat!(env!("CARGO_BIN_EXE_ap"), " report"));
    assert_has(&stage.sh(&script), "####################");
    assert_eq!(screen.matches("ap report").count(), 1);
}
