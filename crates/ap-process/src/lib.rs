//! Supervised, confined child processes, and everything else that differs between platforms.
//!
//! ```text
//! runner ── control socket ── supervisor ── job ── whatever the job starts
//! ```
//!
//! A [`Spec`] describes a job and starts it as a [`Child`]. The supervisor between the two is this
//! same executable, so `main` must call [`supervise_if_asked`] first; a test binary says
//! [`supervisor_in_tests!`] once instead.
//!
//! ```text
//! let scratch = Scratch::new()?;
//! let env = Environment::inherited().for_job(&scratch, &Scrub::default())?;
//! let policy = Policy::builder(&env).workspace(dir, Access::Write).scratch(&scratch).build();
//! let mut child = Spec::shell("cargo test").cwd(dir).env(env).confine(policy).spawn()?;
//! while let Some(line) = child.next_line() { ... }
//! let ending = child.wait();
//! ```

mod cancel;
mod child;
mod clock;
mod confine;
mod desktop;
mod detach;
mod disk;
mod environment;
mod error;
mod follow;
mod input;
mod lock;
mod log;
mod output;
mod paths;
mod protocol;
mod registries;
mod schedule;
mod scratch;
mod spec;
mod supervisor;
mod terminal;
mod tree;

pub use cancel::{Cancel, Subscription};
pub use child::{Child, Ending};
pub use confine::{
    Access, Denial, JobHome, JobHomes, Occupant, PACKAGE_FOLDERS, Policy, PolicyBuilder, Remedy,
    Support, probe,
};
pub use desktop::{KeepAwake, notify};
pub use detach::{Detached, detach};
pub use disk::free_space;
pub use environment::{Environment, Scrub, looks_secret, matches_any};
pub use error::Error;
pub use follow::LogFollower;
pub use input::Input;
pub use lock::Lock;
pub use log::{BoundedLog, Excerpt};
pub use output::{Chunk, Line, Stream};
pub use paths::{normal_path, real_path};
pub use schedule::{Schedule, Scheduler};
pub use scratch::{Scratch, remove_folder};
pub use spec::{Captured, Spec, Stdin, own_executable};
pub use supervisor::supervise_if_asked;
pub use terminal::try_pseudo_terminal;
