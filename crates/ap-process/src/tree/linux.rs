//! Processes as `/proc` shows them.
//!
//! A job's mark is its `RLIMIT_LOCKS`, a limit that the kernel has not enforced since 2.4. Unlike a
//! variable, a descriptor or a session, it survives `env -i`, `close_fds` and `setsid`. The hard
//! limit keeps the outermost job's mark, so that a job within a job bears both.

use std::process::Command;
use std::{fs, io};

use rustix::io::Errno;
use rustix::process::{self, Pid, PidfdFlags, Resource, Rlimit, Signal};

use super::{Mark, Process};

pub(crate) const ADOPTS_ORPHANS: bool = true;
pub(crate) const LOOK_EVERY: Option<std::time::Duration> = None;

pub(crate) fn new_mark() -> Option<Mark> {
    let ceiling = process::getrlimit(Resource::Locks).maximum.unwrap_or(1 << 62);
    (ceiling / 2 > Mark::SMALLEST).then(|| Mark(fastrand::u64(ceiling / 2..ceiling)))
}

pub(crate) fn adopt_orphans(mark: Option<Mark>) -> io::Result<()> {
    process::set_child_subreaper(Some(process::getpid()))?;
    if let Some(Mark(mark)) = mark {
        let outermost = process::getrlimit(Resource::Locks).maximum.unwrap_or(mark);
        process::setrlimit(
            Resource::Locks,
            Rlimit { current: Some(mark), maximum: Some(outermost) },
        )?;
    }
    Ok(())
}

/// The job inherits its mark from the supervisor.
pub(crate) fn label(_: &mut Command, _: Mark) {}

pub(crate) fn die_with(parent: Pid) -> io::Result<()> {
    process::set_parent_process_death_signal(Some(Signal::KILL))?;
    // The parent may have died before the request.
    if process::getppid() == Some(parent) { Ok(()) } else { Err(Errno::SRCH.into()) }
}

pub(super) fn processes(marks: &[Mark]) -> Vec<Process> {
    let entries = fs::read_dir("/proc").into_iter().flatten().flatten();
    let pids = entries.filter_map(|entry| Pid::from_raw(entry.file_name().to_str()?.parse().ok()?));
    pids.filter_map(|pid| {
        living(pid).map(|process| Process { marked: bears(pid, marks), ..process })
    })
    .collect()
}

fn living(pid: Pid) -> Option<Process> {
    let stat = fs::read(format!("/proc/{}/stat", pid.as_raw_pid())).ok()?;
    let stat = String::from_utf8_lossy(&stat);
    // The name comes first, in brackets, and may hold anything.
    let fields: Vec<&str> = stat.rsplit_once(") ")?.1.split(' ').collect();
    let (state, parent, threads, started) =
        (*fields.first()?, fields.get(1)?, *fields.get(17)?, fields.get(19)?);
    // A process whose main thread has ended shows as a zombie while its other threads run on.
    let dead = matches!(state, "Z" | "X") && matches!(threads, "0" | "1");
    (!dead).then_some(Process {
        pid,
        parent: parent.parse().ok()?,
        group: None,
        started: started.to_string(),
        marked: false,
    })
}

fn bears(pid: Pid, marks: &[Mark]) -> bool {
    let limits =
        fs::read_to_string(format!("/proc/{}/limits", pid.as_raw_pid())).unwrap_or_default();
    let locks =
        limits.lines().find_map(|line| line.strip_prefix("Max file locks")).unwrap_or_default();
    locks.split_whitespace().filter_map(Mark::parse).any(|mark| marks.contains(&mark))
}

pub(super) fn signal(target: &Process, signal: Signal) {
    // Opened before the check, the handle cannot come to mean another process after it.
    let handle = process::pidfd_open(target.pid, PidfdFlags::empty());
    if living(target.pid).is_some_and(|now| now.started == target.started) {
        let _ = match handle {
            Ok(handle) => process::pidfd_send_signal(handle, signal),
            Err(_) => process::kill_process(target.pid, signal),
        };
    }
}
