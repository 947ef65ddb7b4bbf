//! What notifiers are told, and that none can harm a run.

use std::fs::{self, File};
use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpListener;
use std::sync::mpsc::{Receiver, channel};

use ap_testkit::{Stage, wait_until};
use serde_json::{Value, json};

use crate::support::*;

fn listening() -> Stage {
    let stage = repo();
    stage.script(stage.home().join("tell"), "cat >>~/told");
    stage.configure("notify.command = ['~/tell']");
    stage
}

fn told(stage: &Stage) -> Vec<Value> {
    let text = fs::read_to_string(stage.home().join("told")).unwrap_or_default();
    text.lines().flat_map(serde_json::from_str).collect()
}

fn events(stage: &Stage) -> Value {
    told(stage).iter().map(|event| event["event"].clone()).collect()
}

/// A server on loopback that answers one request, and gives its body.
pub fn webhook(status: &'static str) -> (String, Receiver<Value>) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}/hooks/private-path", listener.local_addr().unwrap());
    let (sender, bodies) = channel();
    std::thread::spawn(move || {
        let mut request = BufReader::new(listener.accept().unwrap().0);
        let lines = request.by_ref().lines().map(Result::unwrap);
        let head: Vec<String> = lines.take_while(|line| !line.is_empty()).collect();
        let length = head.iter().find_map(|line| line.strip_prefix("content-length: ")).unwrap();
        let body = request.by_ref().take(length.parse().unwrap());
        let _ = sender.send(serde_json::from_reader(body).unwrap());
        write!(request.get_mut(), "HTTP/1.1 {status}\r\ncontent-length: 0\r\n\r\n").unwrap();
    });
    (url, bodies)
}

#[test]
fn a_question_is_told_once_masked_with_its_command_and_its_page() {
    let mut stage = listening();
    stage.set_env("DEPLOY_TOKEN", "hunter2-hunter2-hunter2");
    stage.configure("serve.public_url = 'https://ap.example/base/?token=abc'");
    stage.implementer(
        "a",
        "[ $CALL = 1 ] && blocked Stuck 'Is hunter2-hunter2-hunter2 right?' || as_usual",
    );
    stage.run_plan(&plan("a"), &[]).exits(3);
    stage.ap(&["resume"]).exits(3);
    stage.ap(&["tick", "--all"]).exits(0);

    let [event] = &told(&stage)[..] else { panic!("{:?}", told(&stage)) };
    let next = format!("ap -C {} interact --question q1", stage.project().display());
    assert_eq!(
        json!([event["format"], event["event"], event["task"], event["next"]]),
        json!([1, "needs_user", "a", next])
    );
    assert_has(event["text"].as_str().unwrap(), "right?");
    assert_lacks(&event.to_string(), "hunter2");
    let url = event["url"].as_str().unwrap();
    assert!(url.starts_with("https://ap.example/base/p/") && url.ends_with("/t/a"), "{url}");

    stage.ap(&["interact", "--retry", "Yes"]).exits(0);
    wait_until("the end is told", || told(&stage).len() > 1);
    assert_eq!(events(&stage), json!(["needs_user", "completed"]));
}

#[test]
fn a_wait_for_a_limit_is_told_and_so_is_an_abort() {
    let stage = listening();
    stage.implementer("a", "echo 'retry-after: 3600'; exit 75");
    let runner = stage.spawn_plan(&plan("a"), &[]);
    wait_until("the wait is told", || !told(&stage).is_empty());
    stage.ap(&["kill"]).exits(0);
    runner.wait().exits(4);
    stage.ap(&["interact", "--abort"]);
    assert_eq!(events(&stage), json!(["waiting", "failed"]));
}

#[test]
fn every_channel_has_delivered_when_the_run_exits() {
    let stage = listening();
    let (url, bodies) = webhook("204 No Content");
    for program in ["notify-send", "osascript"] {
        stage.script(stage.bin().join(program), r#"echo "$@" >~/shown"#);
    }
    stage.configure(&format!("notify.desktop = true\nnotify.webhook = {url:?}"));
    stage.run_plan(&plan("a"), &[]).exits(0);

    let (told, posted) = (&told(&stage)[0], bodies.try_recv().unwrap());
    assert_eq!([&posted["event"], &posted["detail"]], [&told["event"], &told["text"]]);
    assert_has(&stage.read(stage.home().join("shown")), "ap: project: Completed");
    assert_has(&stage.read(stage.home().join("shown")), " merge");
    assert!(!stage.path(".ap/logs/notify.log").exists());
}

#[test]
fn only_a_living_dashboard_is_linked() {
    let stage = listening();
    stage.write(
        stage.home().join(".ap/dashboard.json"),
        r#"{"format":1,"url":"http://127.0.0.1:7/"}"#,
    );
    let lock = File::create(stage.home().join(".ap/dashboard.lock")).unwrap();
    stage.run_plan(&plan("a"), &[]).exits(0);
    lock.lock().unwrap();
    stage.run_plan(&plan("b"), &[]).exits(0);

    assert_eq!(told(&stage)[0]["url"], Value::Null);
    assert!(told(&stage)[1]["url"].as_str().unwrap().starts_with("http://127.0.0.1:7/p/"));
}

#[test]
fn notifiers_that_hang_or_fail_leave_a_line_and_no_harm() {
    let stage = repo();
    let (url, _) = webhook("500 Oops");
    let silent = TcpListener::bind("127.0.0.1:0").unwrap();
    let silent_url = format!("http://{}/private-path", silent.local_addr().unwrap());
    for (task, command, url, timeout, causes) in [
        ("a", "echo no luck >&2; exit 7", url, "1m", ["no luck", "answered 500"]),
        ("b", "sleep 600", silent_url, "1s", ["notify.command failed", "did not answer"]),
    ] {
        stage.configure(&format!("[notify]\ncommand = ['sh', '-c', {command:?}]\nwebhook = {url:?}\ntimeout = {timeout:?}"));
        stage.run_plan(&plan(task), &[]).exits(0);
        let log = stage.read(".ap/logs/notify.log");
        causes.iter().for_each(|cause| assert_has(&log, cause));
        assert_lacks(&log, "private-path");
    }
}

#[test]
fn a_run_that_cannot_be_woken_says_so_once() {
    let stage = listening();
    crate::waking::crash_in(&stage, stage.project(), "a");
    stage.write(".ap/config.toml", "jbos = 2\n");
    stage.ap(&["tick"]).exits(2);
    stage.ap(&["tick"]).exits(2);
    assert_eq!(events(&stage), json!(["needs_user"]));
    assert_has(told(&stage)[0]["text"].as_str().unwrap(), "jbos");
}

#[test]
fn an_end_that_was_saved_but_never_told_goes_out_with_the_next_wake_up() {
    let stage = listening();
    stage.run_plan(&plan("a"), &[]).exits(0);
    // As a runner leaves it that is killed just after its last save.
    fs::remove_file(stage.home().join("told")).unwrap();
    stage.write(
        ".ap/notified.json",
        json!({"format": 1, "run": stage.state()["id"], "seq": 1}).to_string(),
    );
    stage.ap(&["tick", "--all"]).exits(0);
    stage.ap(&["tick", "--all"]).exits(0);
    assert_eq!(events(&stage), json!(["completed"]));
}

#[test]
fn a_chat_is_shown_the_project_and_the_next_step_and_an_agent_calls_nobody() {
    let stage = repo();
    let (url, bodies) = webhook("204 No Content");
    stage.configure(&format!("notify.webhook = {url:?}"));
    let question = format!("Well, <!channel> @everyone? {}", "Say so. ".repeat(300));
    stage.implementer("a", &format!("blocked Stuck '{question}'"));
    stage.run_plan(&plan("a"), &[]).exits(3);

    let posted = bodies.try_recv().unwrap();
    let [slack, discord] = ["text", "content"].map(|key| posted[key].as_str().unwrap());
    for part in ["ap: project: Needs you", "Well, ", "interact --question q1"] {
        assert_has(slack, part);
        assert_has(discord, part);
    }
    assert_has(slack, "&lt;!channel&gt;");
    assert!(discord.len() <= 2_000, "{discord}");
    assert_eq!(posted["allowed_mentions"], json!({"parse": []}));
}
