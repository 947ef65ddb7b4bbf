//! Enforces a policy with Landlock.
//!
//! Landlock only grants. To deny a path within an allowed folder, each of its siblings is granted
//! instead, at every level between the two. Links are never granted: the kernel judges by where a
//! path leads.

use std::ffi::OsStr;
use std::os::fd::AsFd;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{fs, io};

use landlock::{
    ABI, Access, AccessFs, BitFlags, CompatLevel, Compatible, PathBeneath, Ruleset, RulesetAttr,
    RulesetCreated, RulesetCreatedAttr, RulesetError, Scope, make_bitflags,
};
use rustix::fs::{FileType, Mode, OFlags};
use rustix::thread::CapabilitySet;

use super::policy::{Policy, Rules};
use super::{Support, mounts};
use crate::real_path;

/// The newest version whose rights are accounted for here. Older kernels enforce what they know of
/// it.
const NEWEST: ABI = ABI::V9;

const READ: BitFlags<AccessFs> = make_bitflags!(AccessFs::{ReadFile | Execute});
const MAKE_DEVICE: BitFlags<AccessFs> = make_bitflags!(AccessFs::{MakeChar | MakeBlock});

/// The rest of `/dev` is closed, above all disks and the user's terminals in `/dev/pts`.
#[rustfmt::skip]
const DEVICES: &[&str] = &[
    "/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom", "/dev/tty", "/dev/ptmx", "/dev/shm",
];

/// Sockets for looking up names and users, for logging, and of local databases. Others, such as
/// Docker's or the session bus, would run commands outside the confinement.
#[rustfmt::skip]
const SOCKETS: &[&str] = &[
    "/run/nscd", "/run/systemd/resolve", "/run/systemd/userdb", "/run/systemd/journal", "/run/avahi-daemon",
    "/var/lib/sss/pipes", "/run/postgresql", "/run/mysqld", "/nix/var/nix/daemon-socket",
];

/// A ruleset that is ready to be enforced between fork and exec.
pub(crate) struct Restriction {
    ruleset: RulesetCreated,
    /// `Some` if the job is to have mounts of its own, with the policy that shapes them.
    own_mounts: Option<Policy>,
}

impl Restriction {
    /// Ways to enforce `policy`, the most complete first.
    pub fn ways(policy: &Policy) -> impl Iterator<Item = Result<Self, String>> {
        let choices = [Some(policy.clone()), None].into_iter();
        choices.map(|own_mounts| Ok(Self { own_mounts, ..Self::prepare(policy)? }))
    }

    fn prepare(policy: &Policy) -> Result<Self, String> {
        if !handles(AccessFs::Refer) {
            // Before version 2 no file can move between folders, which every build tool does.
            return Err("this needs Linux 5.19 or later with Landlock enabled, also in any container around it".into());
        }
        Self::build(policy).map_err(|error| format!("Landlock refused the rules ({error})"))
    }

    fn build(policy: &Policy) -> Result<Self, RulesetError> {
        let ruleset = Ruleset::default()
            .handle_access(AccessFs::from_all(NEWEST))?
            .scope(Scope::from_all(NEWEST))?;
        let mut this = Self { ruleset: ruleset.create()?, own_mounts: None };
        let write = write_access();
        // Names stay visible everywhere; otherwise the home folder itself could not be listed.
        this.grant(Path::new("/"), AccessFs::ReadDir.into())?;
        let mut read = policy.read.clone();
        read.denied.insert("/dev".into());
        this.grant_all(&read, READ)?;
        let allowed = &policy.write.allowed - &policy.caches;
        this.grant_all(&Rules { allowed, denied: policy.write.denied.clone() }, write)?;
        // A file cannot be linked to where it would gain a right. Without this idle one, package
        // managers copy their files, so that an edit in the workspace cannot change a cache.
        let caches = Rules { allowed: policy.caches.clone(), denied: policy.write.denied.clone() };
        this.grant_all(&caches, write & !AccessFs::IoctlDev)?;
        let devices = DEVICES.iter().map(|device| real_path(Path::new(device))).collect();
        this.grant_all(&Rules { allowed: devices, denied: policy.write.denied.clone() }, write)?;
        for socket in SOCKETS {
            this.grant(Path::new(socket), AccessFs::ResolveUnix.into())?;
        }
        Ok(this)
    }

    fn grant_all(&mut self, rules: &Rules, access: BitFlags<AccessFs>) -> Result<(), RulesetError> {
        let denied: Vec<&PathBuf> = rules.denied.iter().collect();
        rules.allowed.iter().try_for_each(|root| self.grant_around(root, &denied, access))
    }

    fn grant_around(
        &mut self,
        path: &Path,
        denied: &[&PathBuf],
        access: BitFlags<AccessFs>,
    ) -> Result<(), RulesetError> {
        let within: Vec<_> =
            denied.iter().copied().filter(|denied| denied.starts_with(path)).collect();
        if within.is_empty() {
            return self.grant(path, access);
        }
        if within.iter().any(|denied| *denied == path) {
            return Ok(());
        }
        let mut entries = fs::read_dir(path).into_iter().flatten().flatten();
        entries.try_for_each(|entry| self.grant_around(&entry.path(), &within, access))
    }

    /// A path that is missing or is a link is passed over.
    fn grant(&mut self, path: &Path, access: BitFlags<AccessFs>) -> Result<(), RulesetError> {
        let flags = OFlags::PATH | OFlags::NOFOLLOW | OFlags::CLOEXEC;
        let Ok(handle) = rustix::fs::open(path, flags, Mode::empty()) else { return Ok(()) };
        let access =
            match rustix::fs::fstat(&handle).map(|stat| FileType::from_raw_mode(stat.st_mode)) {
                Ok(FileType::Directory) => access,
                Ok(FileType::Symlink) | Err(_) => return Ok(()),
                Ok(_) => access & AccessFs::from_file(NEWEST),
            };
        (&mut self.ruleset).add_rule(PathBeneath::new(handle.as_fd(), access)).map(drop)
    }

    pub fn command(&self, program: &OsStr) -> Command {
        Command::new(program)
    }

    pub fn enforce(mut self) -> io::Result<()> {
        if let Some(policy) = self.own_mounts.take() {
            mounts::make_private(&policy)?;
            self.grant(Path::new(mounts::TERMINALS), write_access()).map_err(io::Error::other)?;
            if !handles(AccessFs::ResolveUnix) {
                policy.closed_sockets.iter().try_for_each(|socket| mounts::cover_socket(socket))?;
            }
        }
        self.ruleset.restrict_self().map_err(io::Error::other)?;
        drop_root_powers()
    }
}

fn write_access() -> BitFlags<AccessFs> {
    (AccessFs::from_write(NEWEST) & !MAKE_DEVICE) | AccessFs::ReadFile
}

/// Root keeps what ordinary work as root needs, and loses what reaches around Landlock: other
/// processes' memory, kernel modules, raw devices. Landlock has set `no_new_privs`, so no `exec`
/// brings them back.
fn drop_root_powers() -> io::Result<()> {
    let ordinary = CapabilitySet::CHOWN
        | CapabilitySet::DAC_OVERRIDE
        | CapabilitySet::FOWNER
        | CapabilitySet::FSETID
        | CapabilitySet::KILL
        | CapabilitySet::SETUID
        | CapabilitySet::SETGID
        | CapabilitySet::NET_BIND_SERVICE;
    let mut held = rustix::thread::capabilities(None)?;
    held.effective &= ordinary;
    held.permitted &= ordinary;
    held.inheritable &= ordinary;
    Ok(rustix::thread::set_capabilities(None, held)?)
}

fn strict() -> Ruleset {
    Ruleset::default().set_compatibility(CompatLevel::HardRequirement)
}

fn handles(access: AccessFs) -> bool {
    strict().handle_access(access).is_ok()
}

/// Landlock cannot open a folder to new entries alone.
pub(super) fn temporary_folders() -> Rules {
    Rules::default()
}

pub(super) fn support() -> Support {
    let features = [
        (handles(AccessFs::Truncate), "jobs can truncate files that they cannot write"),
        (strict().scope(Scope::Signal).is_ok(), "jobs can signal your other processes"),
        (handles(AccessFs::ResolveUnix), "jobs can connect to some of your local sockets"),
    ];
    let gaps = features.into_iter().filter(|(present, _)| !present).map(|(_, gap)| gap).collect();
    Support { mechanism: "Landlock", gaps }
}
