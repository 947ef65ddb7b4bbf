//! The wake-up as one line of the user's crontab.

use super::{Backend, MINUTES, Schedule, quote};
use crate::Error;

/// How the `crontab` programs say that the user has no table yet. After any other failure the table
/// is unknown, and writing would wipe it.
const NO_TABLE: [&str; 2] = ["no crontab", "No such file"];

pub(super) struct Cron;

impl Backend for Cron {
    fn is_available(&self, schedule: &Schedule) -> bool {
        schedule.has("crontab")
    }

    fn is_installed(&self, schedule: &Schedule) -> Result<bool, Error> {
        let table = read(schedule)?;
        Ok(lines(&table).any(|line| is_ours(line, schedule) && !line.starts_with(b"#")))
    }

    fn install(&self, schedule: &Schedule, script: &str) -> Result<(), Error> {
        let entry =
            format!("*/{MINUTES} * * * * /bin/sh {} {}\n", escape(script), marker(schedule));
        let table = read(schedule)?;
        if lines(&table).filter(|line| is_ours(line, schedule)).eq([entry.as_bytes()]) {
            return Ok(());
        }
        // At the top, no `SHELL=` of the user's applies to it.
        write(schedule, &[entry.into_bytes(), others(&table, schedule)].concat())
    }

    fn remove(&self, schedule: &Schedule) -> Result<bool, Error> {
        let table = read(schedule)?;
        let rest = others(&table, schedule);
        if rest == table { Ok(false) } else { write(schedule, &rest).map(|()| true) }
    }
}

fn read(schedule: &Schedule) -> Result<Vec<u8>, Error> {
    match schedule.run("crontab", &["-l"], b"") {
        Err(Error::ProgramNotFound { .. }) => Ok(Vec::new()),
        Err(Error::ToolFailed { reason, .. })
            if NO_TABLE.iter().any(|words| reason.contains(words)) =>
        {
            Ok(Vec::new())
        }
        table => table,
    }
}

fn write(schedule: &Schedule, table: &[u8]) -> Result<(), Error> {
    schedule.run("crontab", &["-"], table).map(drop)
}

fn marker(schedule: &Schedule) -> String {
    format!("# {}", schedule.name)
}

fn lines(table: &[u8]) -> impl Iterator<Item = &[u8]> {
    table.split_inclusive(|&byte| byte == b'\n')
}

fn is_ours(line: &[u8], schedule: &Schedule) -> bool {
    line.trim_ascii_end().ends_with(marker(schedule).as_bytes())
}

fn others(table: &[u8], schedule: &Schedule) -> Vec<u8> {
    lines(table).filter(|line| !is_ours(line, schedule)).flatten().copied().collect()
}

/// Cron ends a command at a bare `%`. Some crons remove the backslash that protects it and some do
/// not, so it stands outside the quotes, where the shell accepts both. Empty quotes keep a real
/// backslash from pairing with what follows.
fn escape(word: &str) -> String {
    quote(word).replace('\\', r"\''").replace('%', r"'\%'")
}
