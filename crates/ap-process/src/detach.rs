//! Starts a process that is meant to outlive this one.

use std::fs::{self, File};
use std::io;
use std::os::fd::BorrowedFd;
use std::os::unix::fs::OpenOptionsExt;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Command, ExitStatus, Stdio};
use std::sync::{Arc, OnceLock};

use rustix::io::FdFlags;

use crate::Error;

/// A process that runs on when this handle, this process and its terminal are gone.
#[derive(Clone, Debug)]
pub struct Detached {
    pid: u32,
    status: Arc<OnceLock<ExitStatus>>,
}

impl Detached {
    pub fn pid(&self) -> u32 {
        self.pid
    }

    /// `Some` once it has ended, which lets the starter notice one that died at birth.
    pub fn exit_status(&self) -> Option<ExitStatus> {
        self.status.get().copied()
    }
}

/// Starts `command` in a session of its own, with no input and with its output added to the file
/// `log`.
pub fn detach(mut command: Command, log: &Path) -> Result<Detached, Error> {
    let (stdout, stderr) =
        open_twice(log).map_err(Error::during(format!("open {}", log.display())))?;
    command.stdin(Stdio::null()).stdout(stdout).stderr(stderr);
    withhold_inherited_descriptors();
    // SAFETY: `setsid` is async-signal-safe, and the closure allocates nothing.
    #[allow(unsafe_code, reason = "`pre_exec` has no safe form")]
    unsafe {
        command.pre_exec(|| Ok(rustix::process::setsid().map(drop)?))
    };
    let mut child = command
        .spawn()
        .map_err(Error::during(format!("start {}", command.get_program().display())))?;
    let detached = Detached { pid: child.id(), status: Arc::default() };
    let status = Arc::clone(&detached.status);
    // A starter that lives long, such as the dashboard, would otherwise collect zombies.
    let reap = move || child.wait().map(|ended| status.set(ended));
    std::thread::Builder::new()
        .name("detached".into())
        .spawn(reap)
        .map_err(Error::during("start a thread"))?;
    Ok(detached)
}

fn open_twice(log: &Path) -> io::Result<(File, File)> {
    log.parent().map_or(Ok(()), fs::create_dir_all)?;
    let file = File::options().append(true).create(true).mode(0o600).open(log)?;
    Ok((file.try_clone()?, file))
}

/// Keeps from children whatever our own caller left open: a terminal, a lock, a pipe whose end
/// someone awaits.
pub(crate) fn withhold_inherited_descriptors() {
    let open = fs::read_dir("/dev/fd").into_iter().flatten().flatten();
    for number in open
        .filter_map(|entry| entry.file_name().to_str()?.parse().ok())
        .filter(|&number| number > 2)
    {
        // SAFETY: should another thread close it meanwhile, the call fails or sets a flag that all
        // of ours have.
        #[allow(unsafe_code, reason = "inherited descriptors have no owner to borrow from")]
        let descriptor = unsafe { BorrowedFd::borrow_raw(number) };
        let _ = rustix::io::fcntl_setfd(descriptor, FdFlags::CLOEXEC);
    }
}
