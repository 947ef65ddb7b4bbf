//! A job's own view of the mounts, for what Landlock alone cannot tell apart.
//!
//! Not every system allows one, so nothing here takes a right away: it only lets more work succeed.

use std::path::{Path, PathBuf};
use std::{fs, io};

use rustix::mount::{MountFlags, MountPropagationFlags, mount, mount_bind, mount_change};
use rustix::process::{getegid, geteuid};
use rustix::thread::{UnshareFlags, unshare_unsafe};

pub(super) const TERMINALS: &str = "/dev/pts";

/// Gives this process a [`TERMINALS`] that holds none of the user's, and makes the `blank` files
/// read as empty. A failure leaves it half changed, so it must then exit.
pub(super) fn make_private(blank: &[PathBuf]) -> io::Result<()> {
    leave_shared_mounts()?;
    // Otherwise what is mounted here would appear for everyone.
    mount_change("/", MountPropagationFlags::DOWNSTREAM | MountPropagationFlags::REC)?;
    let flags = MountFlags::NOSUID | MountFlags::NOEXEC;
    mount("devpts", TERMINALS, "devpts", flags, c"newinstance,ptmxmode=666,mode=600")?;
    blank.iter().try_for_each(|file| Ok(mount_bind(Path::new("/dev/null"), file)?))
}

/// An ordinary user may mount only within a user namespace. Root would lose other users' files in
/// one.
fn leave_shared_mounts() -> io::Result<()> {
    let (user, group) = (geteuid(), getegid());
    let own_user = if user.is_root() { UnshareFlags::empty() } else { UnshareFlags::NEWUSER };
    // SAFETY: the descriptor table, which is what makes this call unsafe, is not unshared.
    #[allow(unsafe_code, reason = "std has no `unshare`")]
    unsafe { unshare_unsafe(UnshareFlags::NEWNS | own_user) }?;
    if !user.is_root() {
        fs::write("/proc/self/setgroups", "deny")?;
        fs::write("/proc/self/uid_map", format!("{0} {0} 1", user.as_raw()))?;
        fs::write("/proc/self/gid_map", format!("{0} {0} 1", group.as_raw()))?;
    }
    Ok(())
}
