//! Confinement by the kernel: Landlock on Linux, `sandbox-exec` on macOS.

mod danger;
mod denial;
mod home;
#[cfg(target_os = "linux")]
mod landlock;
#[cfg(target_os = "linux")]
mod mounts;
mod own_tmp;
mod places;
mod policy;
#[cfg(any(test, not(target_os = "linux")))]
#[cfg_attr(target_os = "linux", allow(dead_code, reason = "here only its tests run"))]
mod seatbelt;

#[cfg(target_os = "linux")]
use self::landlock as system;
pub use denial::{Denial, Remedy};
pub use home::{JobHome, JobHomes, Occupant};
pub use places::PACKAGE_FOLDERS;
pub use policy::{Access, Policy, PolicyBuilder};
#[cfg(not(target_os = "linux"))]
use seatbelt as system;
pub(crate) use system::Restriction;

use crate::{Ending, Environment, Error, Spec};

/// What confines jobs on this system.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Support {
    pub mechanism: &'static str,
    /// What a newer system would also stop, in words for the user.
    pub gaps: Vec<&'static str>,
}

/// Proves that confinement works here: a confined command must run, and must be refused a write.
pub fn probe() -> Result<Support, Error> {
    const RETRIES: usize = 3;
    // A trial that someone killed says nothing about confinement.
    let mut trials = std::iter::repeat_with(try_confinement).take(RETRIES);
    trials
        .find(|trial| !matches!(trial, Err(Error::SupervisorLost)))
        .unwrap_or_else(try_confinement)
}

fn try_confinement() -> Result<Support, Error> {
    let scratch = crate::Scratch::new()?;
    let policy =
        Policy::builder(&Environment::default()).workspace(scratch.path(), Access::Read).build();
    let trial =
        Spec::shell("(: > written); echo ran").cwd(scratch.path()).confine(policy).capture(1024)?;
    if trial.ending == Ending::SupervisorLost {
        return Err(Error::SupervisorLost);
    }
    if trial.stdout != "ran\n" {
        return Err(Error::Confinement(format!(
            "a confined shell {}: {}",
            trial.ending,
            trial.stderr.trim()
        )));
    }
    if scratch.path().join("written").exists() {
        return Err(Error::Confinement("a forbidden write went through".into()));
    }
    Ok(system::support())
}
