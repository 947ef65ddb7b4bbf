//! A project's pool of workspaces, which outlive tasks and runs so that their builds stay warm.
//!
//! The [`Pool`] reserves a workspace for a job. The job opens its [`Reservation`], and works
//! through the [`Lease`] that it gets. An Implementer's files are always pinned before a reset.

mod copies;
mod idle;
mod lease;
mod leftovers;
mod neighbours;
mod opened;
mod pool;
mod record;

pub use idle::IdleWorkspace;
pub use lease::Lease;
pub use leftovers::{IGNORED_PIN, STASH_PIN, SUBMODULE_PIN};
pub use opened::{OpenedFolder, TaskFolders};
pub use pool::{Pool, Reservation, workspace_folders};
pub use record::SetUp;
