//! Finds a job's processes, wherever they have gone, and ends them.

#[cfg(target_os = "linux")]
mod linux;
#[cfg(any(test, not(target_os = "linux")))]
#[cfg_attr(target_os = "linux", allow(dead_code, reason = "here only its tests run"))]
mod ps;

use std::collections::{BTreeSet, HashSet};
use std::time::Duration;

use rustix::process::{Pid, Signal};
use serde::{Deserialize, Serialize};

#[cfg(target_os = "linux")]
use linux as system;
#[cfg(not(target_os = "linux"))]
use ps as system;
pub(crate) use system::{ADOPTS_ORPHANS, LOOK_EVERY, adopt_orphans, die_with, label, new_mark};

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
    /// Only where orphans do not come to the supervisor, and a mark can be missed.
    group: Option<i32>,
    /// Tells this process from a later one with the same pid.
    started: String,
    marked: bool,
}

impl Process {
    pub fn signal(&self, signal: Signal) {
        system::signal(self, signal);
    }
}

/// What is known of some jobs' processes. macOS hides the mark of Apple's own programs, so there a
/// process also belongs to a job if it was once seen in it, or shares a group with one that does.
#[derive(Debug, Default)]
pub(crate) struct Family {
    marks: Vec<Mark>,
    /// Each process's id with the time at which it started.
    seen: BTreeSet<(i32, String)>,
    groups: HashSet<i32>,
}

impl Family {
    pub fn new(marks: impl IntoIterator<Item = Mark>) -> Self {
        Self { marks: marks.into_iter().collect(), ..Self::default() }
    }

    /// A job's first process leads a group. Look for it soon: its id is free once it is empty.
    pub fn led_by(mut self, leader: Option<u32>) -> Self {
        self.groups.extend(leader.and_then(|pid| i32::try_from(pid).ok()));
        self
    }

    /// Takes in a line that [`Self::look`] gave.
    pub fn recall(&mut self, line: &str) {
        let process =
            line.split_once(' ').and_then(|(pid, at)| Some((pid.parse().ok()?, at.into())));
        self.seen.extend(process);
    }

    /// Notes who belongs to it now, and returns a line for each process that is new.
    pub fn look(&mut self, ancestor: Pid) -> Vec<String> {
        let before = self.seen.clone();
        self.members(Some(ancestor));
        self.seen.difference(&before).map(|(pid, started)| format!("{pid} {started}")).collect()
    }

    /// The living children of `ancestor` and the known processes, with their descendants; never
    /// this process.
    pub fn members(&mut self, ancestor: Option<Pid>) -> Vec<Process> {
        self.among(system::processes(&self.marks), ancestor)
    }

    fn among(&mut self, mut all: Vec<Process>, ancestor: Option<Pid>) -> Vec<Process> {
        let me = rustix::process::getpid();
        let own_group = all.iter().find(|process| process.pid == me).and_then(|it| it.group);
        let identity = |process: &Process| (process.pid.as_raw_pid(), process.started.clone());
        let mut parents: HashSet<i32> = ancestor.map(Pid::as_raw_pid).into_iter().collect();
        let mut found = Vec::new();
        loop {
            let belongs = |process: &mut Process| {
                let is_known = process.marked || self.seen.contains(&identity(process));
                let is_grouped = process.group.is_some_and(|group| self.groups.contains(&group));
                process.pid != me && (is_known || is_grouped || parents.contains(&process.parent))
            };
            let more: Vec<Process> = all.extract_if(.., belongs).collect();
            if more.is_empty() {
                break;
            }
            parents.extend(more.iter().map(|process| process.pid.as_raw_pid()));
            let groups = more.iter().filter_map(|process| process.group);
            self.groups.extend(groups.filter(|group| Some(*group) != own_group));
            found.extend(more);
        }
        self.seen = found.iter().map(identity).collect();
        self.groups.retain(|group| found.iter().any(|process| process.group == Some(*group)));
        found
    }

    /// Ends the jobs of supervisors that died, and says whether all their processes are gone.
    pub fn sweep(mut self) -> bool {
        self.marks.is_empty()
            || kill_until_none(|| Some(self.members(None)).filter(|found| !found.is_empty()))
    }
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
