//! No process of a job outlives it, however the job ends.

use ap_process::{Cancel, Ending, Lock, Stdin};
use rustix::process::Signal;

use crate::processes::*;
use crate::support::*;

#[test]
fn what_a_job_leaves_behind_is_ended_although_it_holds_the_pipes() {
    let mut child = sh(&format!("{ESCAPEE}; read go")).stdin(Stdin::Open).spawn().unwrap();
    let escapee = next_pid(&mut child);
    child.input().unwrap().send_line("");
    assert_eq!(child.wait(), Ending::Exited(0));
    assert!(!alive(escapee));
}

#[test]
fn cancelling_ends_everything_even_if_nobody_reads() {
    let cancel = Cancel::new();
    let mut child =
        sh(&format!("trap '' TERM; {ESCAPEE}; sleep 600")).cancel(&cancel).spawn().unwrap();
    let escapee = next_pid(&mut child);
    cancel.clone().cancel();
    eventually(|| !alive(escapee) && !alive(child.pid()));
    assert_eq!(child.wait(), Ending::Cancelled);
    assert_eq!(run(sh("sleep 600").cancel(&cancel)).ending, Ending::Cancelled);
    assert!(cancel.wait(FOREVER));
}

#[test]
fn dropping_a_child_ends_a_job_that_keeps_forking() {
    let folder = Folder::new();
    let script = "trap '' TERM; echo; while :; do setsid sh -c 'echo $$ >> pids; exec sleep 600' & sleep 0.02; done";
    let child = sh(script).cwd(&folder.root).spawn().unwrap();
    lines_of(&folder.path("pids"), 3);
    drop(child);
    assert!(!folder.read("pids").lines().any(|pid| alive(pid.parse().unwrap())));
}

#[test]
fn a_killed_supervisor_is_told_apart_and_its_job_still_goes() {
    for blow in [Signal::KILL, Signal::TERM] {
        let bystander = sh("sleep 600").spawn().unwrap();
        let mut child = sh(&format!("{ESCAPEE}; sleep 600")).spawn().unwrap();
        let escapee = next_pid(&mut child);
        signal(child.supervisor_pid(), blow);
        assert_eq!(child.wait(), Ending::SupervisorLost);
        assert!(!alive(escapee) && !alive(child.pid()));
        assert!(alive(bystander.pid()) && alive(bystander.supervisor_pid()));
    }
}

#[test]
fn a_frozen_supervisor_does_not_hold_up_the_runner_for_ever() {
    let mut child = sh("sleep 600").total_timeout(SHORT).spawn().unwrap();
    signal(child.supervisor_pid(), Signal::STOP);
    assert_eq!(child.wait(), Ending::TotalTimeout);
    assert!(!alive(child.pid()));
}

#[test]
fn a_damaged_lock_file_harms_nobody() {
    let folder = Folder::new();
    let mut bystander = sh("exec prlimit --locks=1024 sh -c 'echo; sleep 600'").spawn().unwrap();
    bystander.next_line();
    let path = folder.write(
        "lock",
        [b"\xff\0\njob-v1 1024\njob-v1 ", bystander.pid().to_string().as_bytes()].concat(),
    );
    assert!(Lock::try_acquire(&path).unwrap().is_some());
    assert!(alive(bystander.pid()));
}
