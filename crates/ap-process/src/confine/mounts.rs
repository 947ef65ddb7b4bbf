//! A job's own view of the mounts, for what Landlock alone cannot tell apart.
//!
//! Not every system allows one, so Landlock must keep a file's content safe without it.

use std::collections::BTreeMap;
use std::ffi::CString;
use std::os::fd::OwnedFd;
use std::path::Path;
use std::{env, fs, io};

use rustix::fs::CWD;
use rustix::mount::{
    MountFlags, MountPropagationFlags, MoveMountFlags, OpenTreeFlags, mount, mount_bind,
    mount_change, mount_remount, move_mount, open_tree,
};
use rustix::process::{getegid, geteuid};
use rustix::thread::{UnshareFlags, unshare_unsafe};

use super::own_tmp::{OwnTmp, TMP};
use super::policy::{Policy, create};

pub(super) const TERMINALS: &str = "/dev/pts";
const SHARED_MEMORY: &str = "/dev/shm";

/// Gives this process mounts in which only what it may write is not read-only, a [`TERMINALS`] that
/// holds none of the user's, its own `/tmp`, and nothing behind the policy's blank files. A failure leaves it half
/// changed, so it must then exit.
pub(super) fn make_private(policy: &Policy) -> io::Result<()> {
    let working_folder = env::current_dir()?;
    leave_shared_mounts()?;
    // Otherwise what is mounted here would appear for everyone.
    mount_change("/", MountPropagationFlags::DOWNSTREAM | MountPropagationFlags::REC)?;
    make_the_rest_read_only(policy)?;
    policy.own_tmp.iter().try_for_each(replace_tmp)?;
    let flags = MountFlags::NOSUID | MountFlags::NOEXEC;
    mount("devpts", TERMINALS, "devpts", flags, c"newinstance,ptmxmode=666,mode=600")?;
    policy.blank.iter().try_for_each(|file| mount_bind(Path::new("/dev/null"), file))?;
    // The process still stands in the mount that is now covered.
    env::set_current_dir(working_folder)
}

/// Landlock has no say over `chmod`, `chown`, times and extended attributes. A mount has.
fn make_the_rest_read_only(policy: &Policy) -> io::Result<()> {
    let rules = &policy.write;
    let ruled = rules.allowed.iter().chain(&rules.denied).map(AsRef::as_ref);
    let differs_from_its_folder = |path: &&Path| {
        rules.allows(path) != path.parent().is_some_and(|folder| rules.allows(folder))
    };
    let mut borders: Vec<&Path> = ruled.filter(differs_from_its_folder).collect();
    borders.push(SHARED_MEMORY.as_ref());
    // Devices and sockets work on a read-only mount too.
    borders.retain(|path| path.symlink_metadata().is_ok_and(|it| it.is_dir() || it.is_file()));
    // A folder sorts before what is in it, so the longest match ends up on top.
    borders.sort();
    borders.dedup();

    let copies = borders.iter().map(|path| copy_of_mounts(path)).collect::<io::Result<Vec<_>>>()?;
    if !rules.allows("/".as_ref()) {
        set_read_only("/".as_ref())?;
    }
    for (path, copy) in borders.into_iter().zip(copies) {
        move_mount(copy, "", CWD, path, MoveMountFlags::MOVE_MOUNT_F_EMPTY_PATH)?;
        if rules.denied.contains(path) {
            set_read_only(path)?;
        }
    }
    Ok(())
}

fn copy_of_mounts(path: &Path) -> io::Result<OwnedFd> {
    let flags = OpenTreeFlags::OPEN_TREE_CLONE
        | OpenTreeFlags::OPEN_TREE_CLOEXEC
        | OpenTreeFlags::AT_RECURSIVE;
    Ok(open_tree(CWD, path, flags)?)
}

/// Applies to the mount at `path` and to all that are below it.
fn set_read_only(path: &Path) -> io::Result<()> {
    let path = CString::new(path.as_os_str().as_encoded_bytes())?;
    let change = libc::mount_attr {
        attr_set: libc::MOUNT_ATTR_RDONLY,
        attr_clr: 0,
        propagation: 0,
        userns_fd: 0,
    };
    // SAFETY: the kernel only reads the two pointers, and both outlive the call.
    #[allow(unsafe_code, reason = "neither std nor rustix has `mount_setattr`")]
    let status = unsafe {
        libc::syscall(
            libc::SYS_mount_setattr,
            libc::AT_FDCWD,
            path.as_ptr(),
            libc::AT_RECURSIVE,
            &raw const change,
            size_of_val(&change),
        )
    };
    if status == 0 { Ok(()) } else { Err(io::Error::last_os_error()) }
}

/// The job's rights in its own folder extend to all that is mounted in there. What it may not write
/// is read-only by now, and what it may not read is covered here.
fn replace_tmp(OwnTmp { folder, shown, covered }: &OwnTmp) -> io::Result<()> {
    let mut steps = BTreeMap::new();
    for path in shown.iter().chain(covered) {
        let Some(found) = path.symlink_metadata().ok().filter(|it| !it.is_symlink()) else {
            continue;
        };
        let copy = (!covered.contains(path)).then(|| copy_of_mounts(path)).transpose()?;
        steps.insert(path, (found.is_dir(), copy));
    }
    mount_bind(folder, TMP)?;
    // A folder sorts before what is in it.
    for (path, (is_folder, copy)) in &steps {
        make_mount_point(path, *is_folder)?;
        match copy {
            Some(copy) => {
                move_mount(copy, "", CWD, *path, MoveMountFlags::MOVE_MOUNT_F_EMPTY_PATH)?
            }
            None if *is_folder => mount("tmpfs", *path, "tmpfs", MountFlags::empty(), None)?,
            None => mount_bind(Path::new("/dev/null"), *path)?,
        }
    }
    // Where devices are off, even root is refused /dev/null.
    let closed = MountFlags::BIND | MountFlags::RDONLY | MountFlags::NODEV | MountFlags::NOSUID;
    let mut covers = steps.iter().filter(|(_, (_, copy))| copy.is_none());
    Ok(covers.try_for_each(|(path, _)| mount_remount(*path, closed, ""))?)
}

fn make_mount_point(path: &Path, is_folder: bool) -> io::Result<()> {
    match path.symlink_metadata() {
        // An earlier command of the job has left it there.
        Ok(found) if found.is_symlink() => Err(io::ErrorKind::AlreadyExists.into()),
        Ok(_) => Ok(()),
        Err(_) => create(path, !is_folder),
    }
}

/// For kernels whose Landlock has no say over connecting to a socket.
pub(super) fn cover_socket(socket: &Path) -> io::Result<()> {
    Ok(mount_bind(Path::new("/dev/null"), socket)?)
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
