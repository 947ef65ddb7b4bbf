//! Signals, and readers that go away.

use std::process::Stdio;

use ap_testkit::{Running, Stage};

use crate::support::{plan, repo};

fn held() -> Stage {
    let stage = repo();
    stage.implementer("a", "hold work; as_usual");
    stage
}

fn at_work(stage: &Stage, flags: &[&str]) -> Running {
    let running = stage.spawn_plan(&plan("a"), flags);
    stage.wait_for_hold("work");
    running
}

#[test]
fn ctrl_c_pauses_and_termination_leaves_the_run_to_be_woken() {
    for (signal, should_run) in [("INT", false), ("TERM", true)] {
        let stage = held();
        let mut running = at_work(&stage, &[]);
        running.signal(signal);
        running.wait().exits(4).says("ap resume");
        assert_eq!(stage.status()["should_run"], should_run);
        stage.release("work");
        stage.ap(&["tick"]).exits(0);
        assert_eq!(stage.tasks() == "a:completed", should_run);
    }
}

#[test]
fn under_nohup_a_hang_up_changes_nothing() {
    let stage = held();
    let mut shell = stage.command("/bin/sh");
    shell.args(["-c", r#"trap '' HUP; exec "$0" setup -y --plan "$1""#, env!("CARGO_BIN_EXE_ap")]);
    let mut running = stage.start(shell.arg(stage.plan_file(&plan("a"))));
    stage.wait_for_hold("work");
    running.signal("HUP");
    stage.release("work");
    running.wait().exits(0);
}

#[test]
fn ctrl_c_stops_a_follower_alone_and_another_sees_the_end() {
    let stage = held();
    at_work(&stage, &["--detach"]).wait().exits(0);
    let [mut leaving, mut staying] = [(); 2].map(|()| stage.spawn(&["resume"]));
    leaving.wait_for("Following");
    staying.wait_for("Following");
    leaving.signal("INT");
    leaving.wait().exits(4).says("No longer watching");
    stage.release("work");
    staying.wait().exits(0).says("a: landed");
    assert_eq!(stage.calls_to("implementer", "a").len(), 1);
}

#[test]
fn a_follower_takes_over_from_a_runner_that_dies() {
    let stage = held();
    let mut first = at_work(&stage, &[]);
    let mut follower = stage.spawn(&["resume"]);
    follower.wait_for("Following");
    first.signal("KILL");
    stage.release("work");
    follower.wait().exits(0);
    assert_eq!(stage.landed(), ["a"]);
}

#[test]
fn a_closed_output_harms_nothing() {
    let stage = repo();
    let file = stage.plan_file(&plan("a b:a"));
    for args in [&["setup", "-y", "--plan", &file][..], &["status"], &["plan", "--json"], &["-h"]] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let output = stage.ap_command(args).stdout(writer).stderr(Stdio::piped()).output().unwrap();
        assert_eq!((output.status.code(), &output.stderr[..]), (Some(0), &b""[..]), "{args:?}");
    }
    assert_eq!(stage.landed(), ["a", "b"]);
}
