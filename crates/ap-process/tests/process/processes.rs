//! Watching, awaiting and signalling processes, with the tools of Linux.

use std::fs;
use std::path::Path;
use std::time::{Duration, Instant};

use ap_process::Child;
use rustix::process::{Pid, Signal};

/// Leaves a process that ignores TERM and has neither its parent, its session nor its environment.
/// Prints its pid.
pub const ESCAPEE: &str = r#"(env -i setsid sh -c 'trap "" TERM; echo $$; exec sleep 600' &)"#;

pub fn next_pid(child: &mut Child) -> u32 {
    child.next_line().unwrap().text.parse().unwrap()
}

pub fn state(pid: u32) -> Option<char> {
    fs::read_to_string(format!("/proc/{pid}/stat")).ok()?.rsplit_once(") ")?.1.chars().next()
}

pub fn alive(pid: u32) -> bool {
    state(pid).is_some_and(|state| !"ZX".contains(state))
}

pub fn signal(pid: u32, signal: Signal) {
    rustix::process::kill_process(Pid::from_raw(pid as i32).unwrap(), signal).unwrap();
}

#[track_caller]
pub fn eventually(condition: impl Fn() -> bool) {
    let start = Instant::now();
    while !condition() {
        assert!(start.elapsed() < Duration::from_secs(60), "the condition never came true");
        std::thread::sleep(Duration::from_millis(5));
    }
}

pub fn lines_of(file: &Path, count: usize) -> Vec<String> {
    let read = || fs::read_to_string(file).unwrap_or_default();
    eventually(|| read().matches('\n').count() >= count);
    read().lines().map(String::from).collect()
}
