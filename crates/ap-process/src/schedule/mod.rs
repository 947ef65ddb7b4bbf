//! The one entry that wakes `ap` every five minutes.
//!
//! The command and its variables go into a small script, and the system's scheduler is given only
//! the script's path. So the command is quoted in one language, a long PATH cannot overflow cron's
//! line, and no value shows in `ps`.

mod cron;
mod launchd;
mod systemd;

use std::ffi::OsStr;
use std::fmt;
use std::fs::{self, File};
use std::io::{self, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use crate::{Cancel, Environment, Error, Lock};

const MINUTES: u32 = 5;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scheduler {
    Systemd,
    Launchd,
    Cron,
}

impl Scheduler {
    /// In order of preference.
    const ALL: [Self; 3] = [Self::Systemd, Self::Launchd, Self::Cron];

    fn backend(self) -> &'static dyn Backend {
        match self {
            Self::Systemd => &systemd::Systemd,
            Self::Launchd => &launchd::Launchd,
            Self::Cron => &cron::Cron,
        }
    }
}

impl fmt::Display for Scheduler {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Systemd => "systemd user timer",
            Self::Launchd => "launchd",
            Self::Cron => "cron",
        })
    }
}

trait Backend {
    fn is_available(&self, schedule: &Schedule) -> bool;
    /// Whether the entry is there and will fire.
    fn is_installed(&self, schedule: &Schedule) -> Result<bool, Error>;
    fn install(&self, schedule: &Schedule, script: &str) -> Result<(), Error>;
    /// Says whether there was anything to remove.
    fn remove(&self, schedule: &Schedule) -> Result<bool, Error>;
}

/// The wake-up of one `AP_HOME`. Every method can be repeated, and leaves the user's other entries
/// as they are.
#[derive(Clone, Debug)]
pub struct Schedule {
    env: Environment,
    folder: PathBuf,
    name: String,
}

impl Schedule {
    /// `env` is the user's, for HOME and for the PATH that has `systemctl`, `launchctl` or
    /// `crontab`. `folder` is the absolute `AP_HOME`: it keeps the script, and names the entry, so
    /// that a trial with another leaves this one be.
    pub fn new(env: &Environment, folder: &Path) -> Self {
        let folder: PathBuf = folder.components().collect();
        // FNV-1a, as the standard hasher may change between releases.
        let bytes = folder.as_os_str().as_encoded_bytes().iter();
        let hash = bytes.fold(0x811c_9dc5_u32, |hash, &byte| {
            (hash ^ u32::from(byte)).wrapping_mul(0x0100_0193)
        });
        Self {
            env: env.clone().with_session().with("LC_ALL", "C"),
            folder,
            name: format!("ap-tick-{hash:08x}"),
        }
    }

    /// Has `program`, an absolute path, run every five minutes with `variables` added to the
    /// scheduler's own.
    pub fn install(
        &self,
        program: &Path,
        args: &[&str],
        variables: &Environment,
    ) -> Result<Scheduler, Error> {
        let script = self.script();
        let (script, text) =
            (entry_path(&script)?, self.script_text(entry_path(program)?, args, variables)?);
        let _lock = self.lock()?;
        let current = self.status().unwrap_or(None);
        write_if_changed(Path::new(script), &text)?;
        let mut failure = Error::NoScheduler;
        let available =
            Scheduler::ALL.into_iter().filter(|scheduler| scheduler.backend().is_available(self));
        // Staying with the scheduler in use is what keeps it to one entry.
        for scheduler in
            available.filter(|&scheduler| current.is_none_or(|current| current == scheduler))
        {
            match scheduler.backend().install(self, script) {
                Ok(()) => return Ok(scheduler),
                Err(error) => failure = error,
            }
            if current.is_none() {
                let _ = scheduler.backend().remove(self);
            }
        }
        Err(failure)
    }

    /// Says whether there was an entry. launchd stops the entry's command as it does so: from
    /// there, call this last.
    pub fn remove(&self) -> Result<bool, Error> {
        let _lock = self.lock()?;
        let mut removed = false;
        for scheduler in Scheduler::ALL {
            removed |= scheduler.backend().remove(self)?;
        }
        remove_file(&self.script())?;
        Ok(removed)
    }

    /// The scheduler that has the entry, if one has.
    pub fn status(&self) -> Result<Option<Scheduler>, Error> {
        for scheduler in Scheduler::ALL {
            if scheduler.backend().is_installed(self)? {
                return Ok(Some(scheduler));
            }
        }
        Ok(None)
    }

    /// The scheduler that a first [`install`](Self::install) would try.
    pub fn available(&self) -> Option<Scheduler> {
        Scheduler::ALL.into_iter().find(|scheduler| scheduler.backend().is_available(self))
    }

    /// The output of the latest wake-up.
    pub fn log(&self) -> PathBuf {
        self.folder.join("tick.log")
    }

    fn script(&self) -> PathBuf {
        self.folder.join("tick.sh")
    }

    fn lock(&self) -> Result<Option<Lock>, Error> {
        Lock::acquire(&self.folder.join("tick.lock"), &Cancel::new())
    }

    fn script_text(
        &self,
        program: &str,
        args: &[&str],
        variables: &Environment,
    ) -> Result<String, Error> {
        let mut words = Vec::new();
        for (name, value) in variables.iter() {
            let name = text(name)?;
            let plain = name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
            if !plain || name.chars().next().is_none_or(|first| first.is_ascii_digit()) {
                return Err(Error::Unschedulable {
                    what: name.into(),
                    why: "it is not a variable's name",
                });
            }
            words.push(format!("export {name}={}\n", quote(text(value)?)));
        }
        let command: Vec<_> = [program].iter().chain(args).map(|word| quote(word)).collect();
        let (exports, command, log) =
            (words.concat(), command.join(" "), quote(text(self.log().as_os_str())?));
        Ok(format!(
            "# Written by `ap schedule install`; run every {MINUTES} minutes.\n{exports}exec {command} </dev/null >{log} 2>&1\n"
        ))
    }

    fn has(&self, program: &str) -> bool {
        self.env.find_program(program).is_some()
    }

    /// Runs one of the system's own tools. Its output stays bytes, as a crontab must be given back
    /// as it came.
    fn run(&self, program: &str, args: &[&str], input: &[u8]) -> Result<Vec<u8>, Error> {
        let path = self
            .env
            .find_program(program)
            .ok_or_else(|| Error::ProgramNotFound { program: program.into() })?;
        let mut command = Command::new(path);
        command.args(args).env_clear().envs(self.env.iter());
        let child =
            command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn();
        let output = child.and_then(|mut child| {
            // A tool that stops reading tells why in its exit status.
            let _ = child.stdin.take().map(|mut stdin| stdin.write_all(input));
            child.wait_with_output()
        });
        let output = output.map_err(Error::during(format!("run {program}")))?;
        let reason =
            format!("{} ({})", String::from_utf8_lossy(&output.stderr).trim(), output.status);
        if output.status.success() {
            Ok(output.stdout)
        } else {
            Err(Error::ToolFailed { program: program.into(), reason })
        }
    }
}

fn text(value: &OsStr) -> Result<&str, Error> {
    value.to_str().ok_or_else(|| Error::Unschedulable {
        what: value.display().to_string(),
        why: "it is not UTF-8",
    })
}

fn entry_path(path: &Path) -> Result<&str, Error> {
    let what = text(path.as_os_str())?;
    let refuse = |why| Err(Error::Unschedulable { what: what.into(), why });
    match (path.is_absolute(), what.contains(char::is_control)) {
        (false, _) => refuse("it is not an absolute path"),
        (_, true) => refuse("it holds a control character"),
        _ => Ok(what),
    }
}

/// One word of `sh`, always in single quotes, which [`cron`] relies on.
fn quote(word: &str) -> String {
    format!("'{}'", word.replace('\'', r#"'"'"'"#))
}

/// Replaces the file in one step, since the scheduler may be reading it, and says whether it
/// differed.
fn write_if_changed(path: &Path, text: &str) -> Result<bool, Error> {
    if fs::read(path).is_ok_and(|old| old == text.as_bytes()) {
        return Ok(false);
    }
    let write = || {
        path.parent().map_or(Ok(()), fs::create_dir_all)?;
        let draft = path.with_added_extension("new");
        let mut file =
            File::options().write(true).create(true).truncate(true).mode(0o600).open(&draft)?;
        file.write_all(text.as_bytes())?;
        file.sync_all()?;
        fs::rename(draft, path)
    };
    write().map(|()| true).map_err(Error::during(format!("write {}", path.display())))
}

/// Says whether the file was there.
fn remove_file(path: &Path) -> Result<bool, Error> {
    match fs::remove_file(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(false),
        removed => {
            removed.map(|()| true).map_err(Error::during(format!("remove {}", path.display())))
        }
    }
}
