//! Brings a jobs' home into its layout.
//!
//! Jobs may be writing there meanwhile, and may have put a link in the place of a folder. Every step
//! therefore starts from an open folder, and follows no link.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::io;
use std::os::fd::OwnedFd;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Path, PathBuf};

use rustix::fs::{AtFlags, CWD, Dir, Mode, OFlags, mkdirat, openat, readlinkat, renameat};
use rustix::fs::{symlinkat, unlinkat};
use rustix::io::Errno;

use super::layout::Entry;

pub(super) struct Renewal<'a> {
    pub home: &'a Path,
    /// Whether a folder that a job has made gives way to one of that name that the user now has.
    pub replaces_folders: bool,
}

impl Renewal<'_> {
    pub fn apply(&self, root: &Entry) -> io::Result<()> {
        let Entry::Folder(entries) = root else { return Ok(()) };
        std::fs::create_dir_all(self.home)?;
        self.fill(&open_folder(CWD, self.home.as_os_str())?, entries)
    }

    fn fill(&self, folder: &OwnedFd, entries: &BTreeMap<OsString, Entry>) -> io::Result<()> {
        for found in Dir::read_from(folder)?.flatten() {
            let name = OsStr::from_bytes(found.file_name().to_bytes());
            let is_outdated = link_at(folder, name).is_some_and(|target| match entries.get(name) {
                Some(Entry::Link(wanted)) => target != *wanted,
                Some(_) => true,
                None => self.is_ours(name, &target),
            });
            if is_outdated {
                unlinkat(folder, name, AtFlags::empty())?;
            }
        }
        for (name, entry) in entries {
            match entry {
                Entry::Link(target) => self.link(folder, name, target)?,
                Entry::Folder(inner) => {
                    if entry.holds_a_link() && open_folder(folder, name).is_err() {
                        let _ = unlinkat(folder, name, AtFlags::empty());
                        mkdirat(folder, name, Mode::RWXU)?;
                    }
                    open_folder(folder, name).map_or(Ok(()), |it| self.fill(&it, inner))?;
                }
                Entry::Cache => {}
            }
        }
        Ok(())
    }

    /// As opposed to a link that a tool has made among its own files.
    fn is_ours(&self, name: &OsStr, target: &Path) -> bool {
        target.is_absolute() && target.ends_with(name) && !target.starts_with(self.home)
    }

    fn link(&self, folder: &OwnedFd, name: &OsStr, target: &Path) -> io::Result<()> {
        match symlinkat(target, folder, name) {
            Err(Errno::EXIST) if link_at(folder, name).is_none() => {}
            Ok(()) | Err(Errno::EXIST) => return Ok(()),
            Err(error) => return Err(error.into()),
        }
        if unlinkat(folder, name, AtFlags::empty()).is_err() {
            if !self.replaces_folders {
                return Ok(());
            }
            // Moved out of the jobs' reach first, since it is removed by its path.
            let discarded = self.home.with_extension(format!("old-{}", fastrand::u32(..)));
            renameat(folder, name, CWD, &discarded)?;
            crate::remove_folder(&discarded);
        }
        Ok(symlinkat(target, folder, name)?)
    }
}

fn open_folder(above: impl std::os::fd::AsFd, name: &OsStr) -> rustix::io::Result<OwnedFd> {
    let flags = OFlags::RDONLY | OFlags::DIRECTORY | OFlags::NOFOLLOW | OFlags::CLOEXEC;
    openat(above, name, flags, Mode::empty())
}

fn link_at(folder: &OwnedFd, name: &OsStr) -> Option<PathBuf> {
    let target = readlinkat(folder, name, Vec::new()).ok()?;
    Some(OsString::from_vec(target.into_bytes()).into())
}
