//! What each job gets for itself, so that parallel jobs do not meet: a temporary folder and a port.

use std::fs::{self, DirBuilder, File};
use std::io;
use std::net::{Ipv4Addr, TcpListener};
use std::ops::Range;
use std::os::unix::fs::{DirBuilderExt, MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::sync::Once;
use std::time::Duration;

use crate::Error;

const PREFIX: &str = "ap-job-";

/// Below the ports that the kernel gives to outgoing connections, which could take one before the
/// job binds it.
const PORTS: Range<u16> = 20_000..32_000;

/// Programs put sockets in TMPDIR, and a socket's whole path may have about 100 bytes.
const LONGEST_BASE: usize = 40;

/// A private temporary folder, removed on drop, and a free port. The folder is named after the
/// port, which reserves the port among all runs that use the same temporary folder.
#[derive(Debug)]
pub struct Scratch {
    path: PathBuf,
    port: u16,
    _in_use: File,
}

impl Scratch {
    pub fn new() -> Result<Self, Error> {
        static TIDY: Once = Once::new();
        let base = std::env::temp_dir();
        let short = Some(Path::new("/tmp"))
            .filter(|_| base.as_os_str().len() > LONGEST_BASE || !base.is_dir());
        // Within another job, only that job's own folder is writable.
        let scratch = short
            .and_then(|short| Self::within(short).ok())
            .map_or_else(|| Self::within(&base), Ok)?;
        TIDY.call_once(|| scratch.path.parent().into_iter().for_each(Self::remove_abandoned));
        Ok(scratch)
    }

    pub fn within(base: &Path) -> Result<Self, Error> {
        Self::reserve(base)
            .map_err(Error::during(format!("make a temporary folder in {}", base.display())))
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn port(&self) -> u16 {
        self.port
    }

    /// Removes the folders in `base` that this user's killed runners left behind.
    pub fn remove_abandoned(base: &Path) {
        for entry in fs::read_dir(base).into_iter().flatten().flatten() {
            let name = entry.file_name();
            let named_for_a_port =
                name.to_str().and_then(|name| name.strip_prefix(PREFIX)?.parse::<u16>().ok());
            if named_for_a_port.is_some() && is_abandoned(&entry).unwrap_or(false) {
                remove_folder(&entry.path());
            }
        }
    }

    fn reserve(base: &Path) -> io::Result<Self> {
        let base = base.canonicalize()?;
        for port in
            std::iter::repeat_with(|| fastrand::u16(PORTS)).take(1000).filter(|&port| is_free(port))
        {
            let path = base.join(format!("{PREFIX}{port}"));
            match DirBuilder::new().mode(0o700).create(&path) {
                Err(error) if error.kind() == io::ErrorKind::AlreadyExists => continue,
                created => created?,
            }
            let in_use = File::open(&path)?;
            in_use.lock_shared()?;
            return Ok(Self { path, port, _in_use: in_use });
        }
        Err(io::Error::other("no free port was found to name it after"))
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        remove_folder(&self.path);
    }
}

fn is_free(port: u16) -> bool {
    !TcpListener::bind((Ipv4Addr::LOCALHOST, port))
        .is_err_and(|error| error.kind() == io::ErrorKind::AddrInUse)
}

fn is_abandoned(entry: &fs::DirEntry) -> io::Result<bool> {
    let metadata = entry.metadata()?;
    // A new folder is unlocked for an instant.
    let settled = metadata.modified()?.elapsed().is_ok_and(|age| age > Duration::from_secs(60));
    let ours = metadata.is_dir() && metadata.uid() == rustix::process::geteuid().as_raw();
    Ok(ours && settled && File::open(entry.path())?.try_lock().is_ok())
}

/// Removes what a job has made, as far as it can.
pub fn remove_folder(folder: &Path) {
    if fs::remove_dir_all(folder).is_err() {
        // Go and many test suites leave read-only folders.
        open_up(folder);
        let _ = fs::remove_dir_all(folder);
    }
}

fn open_up(path: &Path) {
    if path.symlink_metadata().is_ok_and(|metadata| metadata.is_dir()) {
        let _ = fs::set_permissions(path, fs::Permissions::from_mode(0o700));
        fs::read_dir(path).into_iter().flatten().flatten().for_each(|entry| open_up(&entry.path()));
    }
}
