//! The one way in which git is started.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::fmt;
use std::fs::File;
use std::io::ErrorKind;
use std::os::fd::OwnedFd;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::panic::resume_unwind;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::Arc;
use std::thread;
use std::time::Duration;

use crate::child;
use crate::error::{At, Error, Result};

const OLDEST_VERSION: [u32; 2] = [2, 39];

/// Long enough for a first checkout that downloads LFS files.
const DEFAULT_TIME_LIMIT: Duration = Duration::from_secs(30 * 60);

/// What a surrounding git command, such as one that runs a hook, leaves in the environment, and
/// what would change the meaning of our arguments.
const CLEARED: &[&str] = &[
    "GIT_ALTERNATE_OBJECT_DIRECTORIES",
    "GIT_ATTR_SOURCE",
    "GIT_AUTHOR_DATE",
    "GIT_COMMITTER_DATE",
    "GIT_COMMON_DIR",
    "GIT_CONFIG",
    "GIT_CONFIG_PARAMETERS",
    "GIT_DIFF_OPTS",
    "GIT_DIR",
    "GIT_EXTERNAL_DIFF",
    "GIT_GLOB_PATHSPECS",
    "GIT_GRAFT_FILE",
    "GIT_ICASE_PATHSPECS",
    "GIT_IMPLICIT_WORK_TREE",
    "GIT_INDEX_FILE",
    "GIT_LITERAL_PATHSPECS",
    "GIT_NAMESPACE",
    "GIT_NOGLOB_PATHSPECS",
    "GIT_OBJECT_DIRECTORY",
    "GIT_PREFIX",
    "GIT_QUARANTINE_PATH",
    "GIT_SHALLOW_FILE",
    "GIT_WORK_TREE",
    "GPG_TTY",
];

/// English messages, no questions, and no refreshing of the user's index on the side.
const FORCED: &[(&str, &str)] = &[
    ("GCM_INTERACTIVE", "never"),
    ("GIT_ASKPASS", ""),
    ("GIT_NO_REPLACE_OBJECTS", "1"),
    ("GIT_OPTIONAL_LOCKS", "0"),
    ("GIT_TERMINAL_PROMPT", "0"),
    ("LANGUAGE", "en"),
    ("SSH_ASKPASS", "false"),
    ("SSH_ASKPASS_REQUIRE", "force"),
];

/// No hooks, no background work, and objects and refs on disk before git returns.
const SETTINGS: &[&str] = &[
    "core.hooksPath=/dev/null",
    "core.fsmonitor=false",
    "core.fsync=committed,reference",
    "gc.auto=0",
    "maintenance.auto=false",
    "submodule.recurse=false",
];

/// The environment in which git runs; its `PATH` says which git.
#[derive(Clone)]
pub struct Git {
    program: Arc<Path>,
    env: Arc<BTreeMap<OsString, OsString>>,
    time_limit: Duration,
}

impl Git {
    /// Takes a whole environment, such as `std::env::vars_os()`.
    pub fn new(env: impl IntoIterator<Item = (impl AsRef<OsStr>, impl AsRef<OsStr>)>) -> Self {
        let mut env: BTreeMap<OsString, OsString> = env
            .into_iter()
            .map(|(name, value)| (name.as_ref().into(), value.as_ref().into()))
            .collect();
        env.retain(|name, _| !CLEARED.iter().any(|cleared| name == cleared));
        env.extend(FORCED.iter().map(|(name, value)| (name.into(), value.into())));
        // With a full path the standard library can use posix_spawn, which copies no memory.
        let program = which::which_in("git", env.get(OsStr::new("PATH")), "/");
        let program = program.unwrap_or_else(|_| "git".into()).into();
        Self { program, env: Arc::new(env), time_limit: DEFAULT_TIME_LIMIT }
    }

    /// Sets how long one git command may take. The default is 30 minutes.
    pub fn with_time_limit(self, time_limit: Duration) -> Self {
        Self { time_limit, ..self }
    }

    pub(crate) fn with(mut self, name: &str, value: impl AsRef<OsStr>) -> Self {
        Arc::make_mut(&mut self.env).insert(name.into(), value.as_ref().into());
        self
    }

    /// Git's version, or an error if it is missing or too old.
    pub fn version(&self) -> Result<String> {
        let line = self.bare_call(Path::new("/"), &[], &["version"]).line()?;
        let version = line.split(' ').nth(2).ok_or(Error::Unreadable("version"))?;
        let numbers = version.split('.').map_while(|number| number.parse::<u32>().ok());
        if numbers.lt(OLDEST_VERSION) {
            return Err(Error::OldGit(version.to_owned()));
        }
        Ok(version.to_owned())
    }

    /// A command under [`SETTINGS`] and further `settings`.
    pub(crate) fn call(&self, folder: &Path, settings: &[&str], args: &[&str]) -> Call {
        self.bare_call(folder, &[SETTINGS, settings].concat(), args)
    }

    /// A command without [`SETTINGS`], for reading what the user has configured.
    pub(crate) fn bare_call(&self, folder: &Path, settings: &[&str], args: &[&str]) -> Call {
        let mut command = Command::new(&*self.program);
        command.env_clear().envs(&*self.env).current_dir(folder);
        command.args(settings.iter().flat_map(|setting| ["-c", setting])).args(args);
        // In a group of its own, git does not get the terminal's Ctrl-C.
        command.process_group(0).stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let name = args.first().copied().unwrap_or_default().to_owned();
        Call { command, name, folder: folder.into(), input: Vec::new(), limit: self.time_limit }
    }
}

/// Leaves out the environment, which holds secrets.
impl fmt::Debug for Git {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Git").field("program", &self.program).finish_non_exhaustive()
    }
}

/// One git command, being put together.
pub(crate) struct Call {
    command: Command,
    name: String,
    folder: PathBuf,
    input: Vec<u8>,
    limit: Duration,
}

impl Call {
    pub fn args(mut self, args: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Self {
        self.command.args(args);
        self
    }

    pub fn env(mut self, name: &str, value: impl AsRef<OsStr>) -> Self {
        self.command.env(name, value);
        self
    }

    pub fn input(mut self, input: impl Into<Vec<u8>>) -> Self {
        self.command.stdin(Stdio::piped());
        self.input = input.into();
        self
    }

    /// Shares a locked file with git, which then holds the lock even if we are killed.
    pub fn holding(mut self, lock: File) -> Self {
        self.command.stdin(lock);
        self
    }

    /// Leaves git running, with its input and output on a socket. The time limit holds for each read.
    pub fn converse(mut self) -> Result<(Child, UnixStream)> {
        let connect = |command: &mut Command| {
            let (ours, theirs) = UnixStream::pair()?;
            ours.set_read_timeout(Some(self.limit))?;
            command.stdin(OwnedFd::from(theirs.try_clone()?)).stdout(OwnedFd::from(theirs));
            Ok((command.stderr(Stdio::null()).spawn()?, ours))
        };
        connect(&mut self.command).at(&self.folder)
    }

    /// Runs git, leaving the exit code to the caller.
    pub fn reply(mut self) -> Result<Reply> {
        let child = match self.command.spawn() {
            Err(error) if self.folder.is_dir() => return Err(Error::NoGit(error)),
            other => other.at(&self.folder)?,
        };
        let output = match child::finish(child, &self.input, self.limit) {
            Err(error) if error.kind() == ErrorKind::TimedOut => {
                return Err(Error::TimedOut { command: self.name, seconds: self.limit.as_secs() });
            }
            other => other.at(&self.folder)?,
        };
        let stderr = text(output.stderr.trim_ascii());
        Ok(Reply { name: self.name, status: output.status, stdout: output.stdout, stderr })
    }

    pub fn bytes(self) -> Result<Vec<u8>> {
        self.reply()?.checked()
    }

    pub fn run(self) -> Result<()> {
        self.bytes().map(drop)
    }

    pub fn line(self) -> Result<String> {
        Ok(text(self.bytes()?.trim_ascii_end()))
    }

    /// The output of a command that says "no" with exit code 1.
    pub fn answer(self) -> Result<Option<String>> {
        let reply = self.reply()?;
        if reply.said_no() {
            return Ok(None);
        }
        Ok(Some(text(reply.checked()?.trim_ascii_end())))
    }
}

pub(crate) struct Reply {
    name: String,
    status: ExitStatus,
    pub stdout: Vec<u8>,
    pub stderr: String,
}

impl Reply {
    pub fn succeeded(&self) -> bool {
        self.status.success()
    }

    pub fn said_no(&self) -> bool {
        self.status.code() == Some(1)
    }

    pub fn checked(self) -> Result<Vec<u8>> {
        if self.succeeded() { Ok(self.stdout) } else { Err(self.into_error()) }
    }

    pub fn into_error(self) -> Error {
        let message = if self.stderr.is_empty() { self.status.to_string() } else { self.stderr };
        Error::Failed { command: self.name, message }
    }
}

pub(crate) fn text(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).into_owned()
}

pub(crate) fn path(bytes: &[u8]) -> &Path {
    Path::new(OsStr::from_bytes(bytes))
}

/// The records of output that was asked for with `-z`.
pub(crate) fn records(bytes: &[u8]) -> impl Iterator<Item = &[u8]> {
    bytes.split(|&byte| byte == 0).filter(|record| !record.is_empty())
}

pub(crate) fn split_once(bytes: &[u8], separator: u8) -> Option<(&[u8], &[u8])> {
    let at = bytes.iter().position(|&byte| byte == separator)?;
    Some((&bytes[..at], &bytes[at + 1..]))
}

/// Most of a short git command's time goes into starting it, so those that can run together do.
pub fn side_by_side<A, B: Send>(
    here: impl FnOnce() -> A,
    beside: impl FnOnce() -> B + Send,
) -> (A, B) {
    thread::scope(|scope| {
        let beside = scope.spawn(beside);
        (here(), beside.join().unwrap_or_else(|panic| resume_unwind(panic)))
    })
}
