//! Finds a job's processes, wherever they have gone, and ends them.

#[cfg(target_os = "linux")]
mod linux;
#[cfg(any(test, not(target_os = "linux")))]
#[cfg_attr(target_os = "linux", allow(dead_code, reason = "here only its tests run"))]
mod ps;

use std::collections::{HashMap, HashSet};
use std::time::Duration;

use rustix::process::{Pid, Signal};
use serde::{Deserialize, Serialize};

#[cfg(target_os = "linux")]
use linux as system;
#[cfg(not(target_os = "linux"))]
use ps as system;
pub(crate) use system::{ADOPTS_ORPHANS, adopt_orphans, die_with, label, new_mark};

/// A random number that all processes of one job inherit. It finds them once their supervisor is
/// dead, and unlike a pid it never comes to mean another process.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Mark(pub u64);

impl Mark {
    /// Below this a random number could equal a limit that someone has really set.
    const SMALLEST: u64 = 1 << 40;

    pub fn parse(text: &str) -> Option<Self> {
        text.parse().ok().filter(|&number| number >= Self::SMALLEST).map(Self)
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Process {
    pid: Pid,
    parent: i32,
    /// Tells this process from a later one with the same pid.
    started: String,
    marked: bool,
}

impl Process {
    pub fn signal(&self, signal: Signal) {
        system::signal(self, signal);
    }
}

/// The living children of `ancestor` and bearers of `marks`, with their descendants; never this
/// process.
pub(crate) fn members(ancestor: Option<Pid>, marks: &[Mark]) -> Vec<Process> {
    family(system::processes(marks), ancestor)
}

fn family(all: Vec<Process>, ancestor: Option<Pid>) -> Vec<Process> {
    let me = rustix::process::getpid();
    let mut children: HashMap<i32, Vec<&Process>> = HashMap::new();
    for process in &all {
        children.entry(process.parent).or_default().push(process);
    }
    let mut queue: Vec<&Process> = all.iter().filter(|process| process.marked).collect();
    queue.extend(ancestor.and_then(|pid| children.remove(&pid.as_raw_pid())).unwrap_or_default());
    let mut found = HashSet::new();
    while let Some(process) = queue.pop() {
        if process.pid != me && found.insert(process.pid) {
            queue.extend(children.remove(&process.pid.as_raw_pid()).unwrap_or_default());
        }
    }
    all.into_iter().filter(|process| found.contains(&process.pid)).collect()
}

/// Kills what `left` lists until it gives `None`, since a process may fork between the listing and
/// the signal. Gives up after some seconds on one that cannot be killed (stuck on a dead mount,
/// say), and says whether all are gone.
pub(crate) fn kill_until_none(mut left: impl FnMut() -> Option<Vec<Process>>) -> bool {
    for round in 1..=80 {
        let Some(processes) = left() else { return true };
        processes.iter().for_each(|process| process.signal(Signal::KILL));
        std::thread::sleep(Duration::from_millis(round));
    }
    false
}

/// Ends the jobs of supervisors that died, and says whether all their processes are gone.
pub(crate) fn sweep(marks: &[Mark]) -> bool {
    marks.is_empty()
        || kill_until_none(|| Some(members(None, marks)).filter(|found| !found.is_empty()))
}
