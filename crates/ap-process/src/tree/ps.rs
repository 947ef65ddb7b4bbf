//! Processes as macOS's `ps` shows them. A job's mark is a variable in its environment.

use std::io;
use std::process::Command;

use rustix::process::{Pid, Signal};

use super::{Mark, Process};

pub(crate) const ADOPTS_ORPHANS: bool = false;

pub(crate) fn new_mark() -> Option<Mark> {
    Some(Mark(fastrand::u64(Mark::SMALLEST..)))
}

pub(crate) fn adopt_orphans(_: Option<Mark>) -> io::Result<()> {
    Ok(())
}

pub(crate) fn label(command: &mut Command, mark: Mark) {
    command.env(variable(mark), "1");
}

pub(crate) fn die_with(_: Pid) -> io::Result<()> {
    Ok(())
}

/// The mark is in the name, so that a job within a job bears both.
fn variable(Mark(mark): Mark) -> String {
    format!("AP_JOB_{mark:016X}")
}

pub(super) fn processes(marks: &[Mark]) -> Vec<Process> {
    list(&["-ax"], marks)
}

pub(super) fn signal(target: &Process, signal: Signal) {
    if list(&["-p", &target.pid.as_raw_pid().to_string()], &[])
        .iter()
        .any(|now| now.started == target.started)
    {
        let _ = rustix::process::kill_process(target.pid, signal);
    }
}

fn list(selection: &[&str], marks: &[Mark]) -> Vec<Process> {
    let mut ps = Command::new("/bin/ps");
    ps.env_clear().args(selection).args(["-Eww", "-o", "pid=,ppid=,state=,lstart=,command="]);
    let Ok(ps) = ps.stdout(std::process::Stdio::piped()).spawn() else { return Vec::new() };
    let itself = Pid::from_child(&ps);
    let table = ps.wait_with_output().map(|output| output.stdout).unwrap_or_default();
    let rows = String::from_utf8_lossy(&table);
    rows.lines()
        .filter_map(|row| parse(row, marks))
        .filter(|process| process.pid != itself)
        .collect()
}

fn parse(row: &str, marks: &[Mark]) -> Option<Process> {
    let mut fields = row.split_whitespace();
    let pid = Pid::from_raw(fields.next()?.parse().ok()?)?;
    let parent = fields.next()?.parse().ok()?;
    let zombie = fields.next()?.starts_with('Z');
    let started = fields.by_ref().take(5).collect::<Vec<_>>().join(" ");
    let marked = fields
        .filter_map(|word| word.strip_suffix("=1"))
        .any(|name| marks.iter().any(|&m| variable(m) == name));
    (!zombie).then_some(Process { pid, parent, started, marked })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_job_is_its_marked_processes_and_their_descendants() {
        let table = "\
            9000001       1 Ss Sat Jan  2 05:41:44 2027 node server.js AP_JOB_00000000000000FF=1 HOME=/Users/u
            9000002 9000001 S  Sat Jan  2 05:41:45 2027 sleep 9
            9000003 9000001 Z  Sat Jan  2 05:41:45 2027 <defunct>
            9000004       1 S  Sat Jan  2 05:41:46 2027 node server.js AP_JOB_00000000000000FE=1";
        let all = table.lines().filter_map(|row| parse(row, &[Mark(255)])).collect();
        let job = crate::tree::family(all, None);
        let found: Vec<_> = job
            .iter()
            .map(|process| (process.pid.as_raw_pid(), process.started.as_str()))
            .collect();
        assert_eq!(
            found,
            [(9000001, "Sat Jan 2 05:41:44 2027"), (9000002, "Sat Jan 2 05:41:45 2027")]
        );
    }
}
