//! Processes as macOS's `ps` shows them. A job's mark is a variable in its environment.

use std::io;
use std::process::Command;
use std::time::Duration;

use rustix::process::{Pid, Signal};

use super::{Mark, Process};

pub(crate) const ADOPTS_ORPHANS: bool = false;
/// How often a supervisor notes its job's processes, before they can leave their parents.
pub(crate) const LOOK_EVERY: Option<Duration> = Some(Duration::from_secs(2));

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
    ps.env_clear().args(selection).args(["-Eww", "-o", "pid=,ppid=,pgid=,state=,lstart=,command="]);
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
    let group = Some(fields.next()?.parse().ok()?);
    let zombie = fields.next()?.starts_with('Z');
    let started = fields.by_ref().take(5).collect::<Vec<_>>().join(" ");
    let marked = fields
        .filter_map(|word| word.strip_suffix("=1"))
        .any(|name| marks.iter().any(|&m| variable(m) == name));
    (!zombie).then_some(Process { pid, parent, group, started, marked })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::tree::Family;

    /// Each row is an id, its parent's, its group's and what follows the time.
    fn members(family: &mut Family, second: u32, rows: &[(i32, i32, i32, &str)]) -> Vec<i32> {
        const FIRST: i32 = 9_000_000;
        let row = |(pid, parent, group, rest): &(i32, i32, i32, &str)| {
            let [pid, parent, group] = [pid, parent, group].map(|id| FIRST + id);
            let state = if *rest == "<defunct>" { "Z" } else { "Ss" };
            format!("{pid} {parent} {group} {state} Sat Jan  2 05:41:{second} 2027 {rest}")
        };
        let all = rows.iter().filter_map(|it| parse(&row(it), &family.marks)).collect();
        let found = family.among(all, Pid::from_raw(FIRST + 1));
        let mut ids = Vec::from_iter(found.iter().map(|process| process.pid.as_raw_pid() - FIRST));
        ids.sort_unstable();
        ids
    }

    #[test]
    fn a_job_is_its_marked_processes_with_their_descendants_and_their_groups() {
        let rows = [
            (2, 0, 2, "node server.js AP_JOB_00000000000000FF=1 HOME=/Users/u"),
            (3, 2, 3, "sleep 9"),
            (4, 2, 2, "<defunct>"),
            (5, 0, 5, "node server.js AP_JOB_00000000000000FE=1"),
            (6, 0, 3, "sleep 9"),
        ];
        assert_eq!(members(&mut Family::new([Mark(255)]), 10, &rows), [2, 3, 6]);
    }

    #[test]
    fn a_process_with_no_mark_is_followed_once_seen_but_its_id_is_not() {
        let mut family = Family::new([Mark(255)]).led_by(Some(9_000_002));
        let rows = [(2, 1, 2, "sh"), (3, 2, 3, "zsh"), (4, 0, 2, "sleep 9"), (5, 0, 5, "vim")];
        assert_eq!(members(&mut family, 10, &rows), [2, 3, 4]);
        assert_eq!(members(&mut family, 10, &[(3, 0, 3, "zsh"), (5, 0, 5, "vim")]), [3]);
        assert_eq!(members(&mut family, 20, &[(2, 0, 2, "vim")]), [0; 0]);

        let mut next_runner = Family::new([Mark(255)]);
        next_runner.recall("9000003 Sat Jan 2 05:41:10 2027");
        assert_eq!(members(&mut next_runner, 20, &[(3, 0, 3, "vim")]), [0; 0]);
        next_runner.recall("9000003 Sat Jan 2 05:41:10 2027");
        assert_eq!(members(&mut next_runner, 10, &[(3, 0, 3, "zsh"), (7, 0, 3, "sleep")]), [3, 7]);
    }
}
