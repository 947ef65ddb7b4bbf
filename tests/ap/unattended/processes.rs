//! The machine's processes as `/proc` shows them.

use std::fs;

use ap_testkit::{Stage, wait_until};

pub struct Process {
    pub pid: i32,
    pub parent: i32,
    pub name: String,
}

impl Process {
    /// `None` once it is dead, reaped or not.
    pub fn with_id(pid: i32) -> Option<Self> {
        let stat = fs::read_to_string(format!("/proc/{pid}/stat")).ok()?;
        let (name, rest) = stat.split_once(" (")?.1.rsplit_once(") ")?;
        let mut fields = rest.split(' ');
        fields.next().filter(|state| !["Z", "X"].contains(state))?;
        Some(Self { pid, parent: fields.next()?.parse().ok()?, name: name.into() })
    }

    pub fn all() -> Vec<Self> {
        let entries = fs::read_dir("/proc").unwrap().flatten();
        entries
            .filter_map(|entry| Self::with_id(entry.file_name().to_str()?.parse().ok()?))
            .collect()
    }

    pub fn command_line(&self) -> String {
        fs::read_to_string(format!("/proc/{}/cmdline", self.pid)).unwrap_or_default()
    }

    fn works_in(&self, stage: &Stage) -> bool {
        let folder = fs::read_link(format!("/proc/{}/cwd", self.pid));
        folder.is_ok_and(|folder| folder.starts_with(stage.root()))
    }
}

pub fn any_left(stage: &Stage) -> bool {
    Process::all().iter().any(|process| process.works_in(stage))
}

#[track_caller]
pub fn wait_until_none_left(stage: &Stage) {
    wait_until("no process is left", || !any_left(stage));
}
